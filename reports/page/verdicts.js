// The top of a report: the verdict of the run and of each device.

function reportHeadline({run, devices}) {
  const concluding = (word) => devices.filter((device) => device.conclusion === word);
  const [failing, conforming] = [concluding("fails"), concluding("conforms")];
  if (failing.length === 1) return `${failing[0].name} fails`;
  if (failing.length > 1) return `${failing.length} of ${devices.length} devices fail`;
  if (run.conclusion === "fails") return "Required cells are missing";
  if (run.conclusion !== "conforms") return "This run cannot say whether its devices conform";
  if (conforming.length === 0) return "Nothing failed";
  const idle = devices.length - conforming.length;
  return (conforming.length === 1 ? `${conforming[0].name} conforms` : `${conforming.length} devices conform`) +
    (idle > 0 ? `, ${idle} did not run` : "");
}

function budgetCallout(budget) {
  return callout("not-run", `${budget.summary[0].toUpperCase()}${budget.summary.slice(1)}. To run the same cases again:`,
    budget.replay.map((command) => copyable(command)));
}

function runCallouts({run, devices, budget}) {
  const isOnACard = (reason) => devices.some((device) => device.reasons.some((own) =>
    [`${device.name}: ${own}`, `${device.name} is unavailable: ${own}`].includes(reason)));
  const reasons = distinct([...run.problems, ...run.reasons.filter((reason) => !isOnACard(reason))]);
  const {workload, ...narrowing} = run.selection;
  const selection = patternsText(narrowing);
  return [
    reasons.map((reason) => callout("unverified", reason)),
    partialRunCallouts(run),
    workload && callout("not-run", `Only the calls of ${counted(workload.length, "model")} were judged.`),
    selection && callout("not-run", "Only part of the suite was selected: ", code(selection)),
    budget && budgetCallout(budget),
    run.replaced_specs.length > 0 &&
      callout("unverified", `Built-in specs were replaced: ${run.replaced_specs.join(", ")}`),
  ];
}

function deviceCard(device, results) {
  const cells = results.selectedOn(device.name);
  const claimed = distinct(results.claimedBy(device.name).map((cell) => cell.op));
  const extensions = claimed.filter(isExtension).length;
  const checksOff = distinct(cells.flatMap((cell) => cell.record.checks_off));
  const limited = cells.filter((cell) => cell.record.coverage.limits.length > 0);
  const statusLink = ([status, count]) =>
    element("a", {href: address("matrix", {device: device.name, status})},
      mark(status), `${grouped(count)} ${statusName(status)}`);
  return element("article", {class: `card is-${conclusionStatus(device.conclusion)}`},
    element("div", {class: "spread"},
      element("h2", {}, device.name), badge(conclusionStatus(device.conclusion), device.conclusion)),
    device.available && note(`Claims ${claimed.length - extensions} of ${counted(results.plainOps.length, "op")}` +
      (extensions > 0 ? ` and ${counted(extensions, "extension")}` : "") + ` · ${counted(cells.length, "cell")}`),
    cells.length > 0 && [statusBar(cells), element("div", {class: "tally"}, statusCounts(cells).map(statusLink))],
    device.reasons.map((reason) => element("p", {}, reason)),
    device.relaxations.length > 0 && note(`Declares ${device.relaxations.join(", ")}`),
    limited.length > 0 && note(element("a", {href: "#caveats"}, `Limits narrow ${counted(limited.length, "cell")}`)),
    checksOff.length > 0 && note(`Checks off: ${checksOff.join(", ")}`));
}

function verdictSection(results) {
  const {report} = results;
  const cases = total(Object.values(report.totals));
  return [
    runHeading(report.run, reportHeadline(report),
      [`${counted(cases, "case")} in ${counted(report.cells.length, "cell")}`, `${report.run.tier} tier`]),
    runCallouts(report),
    element("div", {class: "cards"}, [...results.devices.values()].map((device) => deviceCard(device, results))),
  ];
}
