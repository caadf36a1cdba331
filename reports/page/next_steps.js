// What a device should implement next.

// For each op and direction, the shipped workloads that call it, with its share of each.
const NEEDS = new Map(Object.entries(SHIPPED_NEEDS.ops));
const needOf = (op, direction) => Object.values(NEEDS.get(op.name)?.[direction] ?? {});
const modelsCalling = (op) => distinct(Object.values(NEEDS.get(op.name) ?? {}).flatMap(Object.keys));

// Ops that more workloads need come first, then those with more of their calls.
const byNeed = (direction) => (a, b) =>
  needOf(b.op, direction).length - needOf(a.op, direction).length ||
  total(needOf(b.op, direction)) - total(needOf(a.op, direction));

// For each op of the catalogue, what the device has of it and what it lacks. It need have no extension.
function gapsOf(results, device) {
  const claimedDtypes = new Set(results.claimedBy(device).map((cell) => cell.dtype));
  const required = new Set(results.report.missing.filter((key) => key.device === device).map((key) => key.op));
  return results.catalogue.map((op) => {
    const signatures = results.signatures(device, op);
    const open = signatures.filter((cell) => cell.status === "not-claimed");
    const has = (dtype) => !open.some((cell) => cell.dtype === dtype && cell.direction === "forward");
    const isAbsent = open.length === signatures.length;
    return {
      op,
      isAbsent,
      isRequired: required.has(op.name),
      isBroken: signatures.some((cell) => ["failing", "unverified", "declined", "partial"].includes(cell.status)),
      isKnown: signatures.some((cell) => cell.status === "known"),
      gradients: open.filter((cell) => cell.direction === "backward" && has(cell.dtype)),
      dtypes: isAbsent ? [] : open.filter((cell) => cell.direction === "forward" && claimedDtypes.has(cell.dtype)),
    };
  }).filter((gap) => !isExtension(gap.op.name) || !gap.isAbsent || gap.isRequired || NEEDS.has(gap.op.name))
    .sort(byNeed("forward"));
}

// Each step has a title, and entries of an op, a remark and the cell to link to.
function rankedSteps(gaps) {
  const isCommon = ({op}) => NEEDS.has(op.name);
  const trains = ({op}) => needOf(op, "backward").length > 0;
  const whole = ({op}) => ({op});
  const lacking = (op, cells) => ({op, cell: cells[0], remark: cells.map((cell) => shortDtype(cell.dtype)).join(" ")});
  const gradients = (some) => some.filter((gap) => gap.gradients.length > 0).map((gap) => lacking(gap.op, gap.gradients));

  const families = groupBy(gaps, ({op}) => op.family);
  const absentIn = ({op}) => families.get(op.family).filter((gap) => gap.isAbsent).length;
  const isNearlyDone = (gap) => 2 * absentIn(gap) <= families.get(gap.op.family).length;
  const absent = gaps.filter((gap) => gap.isAbsent && !gap.isRequired);
  const rare = absent.filter((gap) => !isCommon(gap))
    .sort((a, b) => absentIn(a) - absentIn(b) || a.op.family.localeCompare(b.op.family));
  const inModels = ({op}) => ({op, remark: counted(modelsCalling(op).length, "model")});
  const inFamily = ({op}) => ({op, remark: spaced(op.family)});
  return [
    ["Repair what it claims", gaps.filter((gap) => gap.isBroken).map(whole)],
    ["Meet the requirements", gaps.filter((gap) => gap.isRequired && !gap.isBroken).map(whole)],
    ["Add ops that common models need", absent.filter(isCommon).map(inModels)],
    ["Add the gradients that train those models", gradients(gaps.filter(trains).sort(byNeed("backward")))],
    ["Finish families that are at least half done", rare.filter(isNearlyDone).map(inFamily)],
    ["Extend its ops to dtypes that it has elsewhere", gaps.filter((gap) => gap.dtypes.length > 0).map((gap) => lacking(gap.op, gap.dtypes))],
    ["Add the other gradients of its ops", gradients(gaps.filter((gap) => !trains(gap)))],
    ["Work off its known failures", gaps.filter((gap) => gap.isKnown && !gap.isBroken).map(whole)],
    ["Add the rest of the catalogue", rare.filter((gap) => !isNearlyDone(gap)).map(whole)],
  ].filter(([, entries]) => entries.length > 0);
}

function nextSteps(results, device) {
  const gaps = gapsOf(results, device);
  const steps = rankedSteps(gaps);
  const readiness = SHIPPED_NEEDS.workloads.map((workload) => {
    const needed = gaps.filter(({op}) => modelsCalling(op).includes(workload));
    return needed.length > 0 && `${needed.filter((gap) => !gap.isAbsent).length} of ${needed.length} for ${workload}`;
  });
  const claimedDtypes = distinct(results.claimedBy(device).map((cell) => cell.dtype));
  const newDtypes = inDtypeOrder(results.catalogue.flatMap((op) => op.dtypes)).filter((dtype) => !claimedDtypes.includes(dtype));
  const chip = ({op, remark, cell}) =>
    element("a", {class: "chip", href: cellAddress(cell ?? {device, op: op.name})}, op.name, remark && muted(remark));
  return [
    readiness.some(Boolean) && element("p", {}, `Of the ops that the shipped workloads call, ${device} claims `, separated(readiness, ", "), "."),
    steps.length === 0
      ? note("It has every op, with gradients, in each dtype that it supports.")
      : element("ol", {class: "steps"}, steps.map(([title, entries]) => element("li", {},
        element("strong", {}, title), muted(` ${counted(entries.length, "op")}`), longList(entries, 12, chip, "chips")))),
    newDtypes.length > 0 && note(`Not ranked, since they may need other hardware: it claims nothing in ${newDtypes.join(", ")}.`),
  ];
}

function nextStepsSection(results) {
  if (results.available.length === 0) return note("No device was available.");
  if (results.report.workloads.length > 0) return obstaclesSection(results);
  return [
    note("A wrong op does more harm than a missing one, so repairs come first. Next is what lets the shipped " +
      "workloads run and train, then what is cheap because the device has something like it. " +
      "Within a step, ops that more workloads call come first, and so do families with fewer ops left."),
    panel(switcher(results.available.map((device) => device.name), (name) => name, (name) => nextSteps(results, name))),
  ];
}
