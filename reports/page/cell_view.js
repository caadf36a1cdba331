// The dialog for one op on one device: its cells by dtype, direction and mode, and one in full.

function cellChooser(results, device, op) {
  const claimedModes = MODES.filter((mode) => results.claimedBy(device).some((cell) => cell.mode === mode));
  const modes = claimedModes.length > 0 ? claimedModes : MODES;
  const columns = DIRECTIONS.filter((direction) => dtypesOf(op, direction).length > 0)
    .flatMap((direction) => modes.map((mode) => ({direction, mode})));
  const choice = (dtype, {direction, mode}) => {
    const cell = results.cell({device, op: op.name, dtype, direction, mode});
    const label = `${cellText(cell)}: ${statusName(cell.status)}`;
    return element("a", {"class": "square", "href": cellAddress(cell), "tabindex": -1, "title": label, "aria-label": label},
      element("span", {class: cell.status}, STATUSES.get(cell.status).symbol));
  };
  return withArrowKeys(element("table", {"class": "chooser", "aria-label": "Cells of this op"},
    element("tr", {}, element("td", {}), columns.map(({direction, mode}) =>
      element("th", {scope: "col"}, lines([direction, mode])))),
    inDtypeOrder(op.dtypes).map((dtype) => element("tr", {},
      element("th", {scope: "row"}, dtype),
      columns.map((column) => element("td", {}, dtypesOf(op, column.direction).includes(dtype) && choice(dtype, column)))))));
}

function shapeClasses(record) {
  const seen = new Map(Object.entries(record.shapes));
  return element("div", {class: "chips"}, [...SHAPE_CLASSES].map(([shape, name]) => seen.get(shape) > 0
    ? element("span", {class: "chip"}, mark("verified"), name, muted(grouped(seen.get(shape))))
    : element("span", {class: "chip muted"}, mark("not-run"), `no ${name}`)));
}

// As in "12 of 40 cases (20 declined, 8 known)".
function passedText({counts, coverage}) {
  const leftOut = countsText({
    "failed": counts.fail + counts.crash + counts.timeout,
    "outside its limits": coverage.offered - total(Object.values(counts)),
    "declined": counts.unsupported,
    "skipped": counts.skipped,
    "known": counts.known - coverage.known_unverified,
    "known and unverified": coverage.known_unverified,
    "unconstrained": counts.unconstrained,
    "not judged": counts.error,
  });
  const lacks = ({offered, verified}) => coverage.passed > 0 && offered > 0 && verified === 0;
  return `${grouped(coverage.passed)} of ${counted(coverage.offered, "case")}${leftOut && ` (${leftOut})`}` +
    (lacks(coverage.nontrivial) ? ", and only trivial ones" : lacks(coverage.ordinary) ? ", and none of an ordinary size" : "");
}

const limitsText = ({coverage}) =>
  coverage.limits.join(", or ") + (coverage.shuts_out_ordinary_sizes ? ", which shut out all ordinary sizes" : "");

const declaredText = ({unit, declared}) => unit === "ulp" ? `${declared} ULP` : `${declared} absolute`;

function sizeText({elements, multiply_adds: work}) {
  return counted(elements, "element") + (work > 0 ? `, ${counted(work, "multiply-add")}` : "");
}

function caughtText(share) {
  if (share === 0) return "any";
  if (share >= 1) return "none below 100%";
  return share < 1e-4 ? `${figure(share)} of a result` : `${figure(100 * share)}% of a result`;
}

function recordFacts(record) {
  const exceeded = Object.entries(record.known_shares).filter(([, share]) => share.exceeded);
  const byName = (counts) => lines(occurring(counts).map(([name, cases]) => [name, muted(` ${counted(cases, "case")}`)]));
  return definitions([
    ["passed", passedText(record)],
    ["cases run", countsText(record.counts) || "none ran"],
    ["limits", limitsText(record)],
    ["fitted to the limits", record.coverage.fitted > 0 && counted(record.coverage.fitted, "case")],
    ["matched too many", lines(exceeded.map(([entry, {cases, ceiling}]) =>
      [code(entry), ` ${counted(cases, "case")}, and its max_share is ${ceiling}`]))],
    ["conforming shapes", shapeClasses(record)],
    ["largest case passed", record.largest && [code(record.largest.case), muted(` ${sizeText(record.largest)}`)]],
    ["smallest error caught there", record.largest && caughtText(record.largest.error_caught)],
    ["worst error", record.worst_ulp > 0 && `${figure(record.worst_ulp)} ULP`],
    ["strict bound used", record.worst_ulp > 0 && shareText(record.bound_used)],
    ["numeric gradients", record.direction === "backward" && counted(record.numeric_gradient_cases, "case")],
    ["invalid calls", record.invalid_calls > 0 && `${grouped(record.refused_calls)} of ${grouped(record.invalid_calls)} refused`],
    ["implementations", byName(record.implementations)],
    ["relaxations used", byName(record.relaxations)],
    ["declared accuracy", lines(record.declared_accuracy.map((one) =>
      `${one.function}: ${declaredText(one)}, measured ${figure(one.measured)}`))],
    ["declined", byName(record.declined)],
    ["checks off", record.checks_off.join(", ")],
  ]);
}

function statusExplanation(cell, results) {
  const {run} = results.report;
  const device = results.devices.get(cell.device);
  if (cell.status !== "not-run") return STATUSES.get(cell.status).meaning;
  if (!device.available) return `The device was unavailable: ${device.reason}`;
  if (!run.complete) return "Claimed, but the run was cut short or did not select it.";
  if (run.shards) return "Claimed, but its cases are in other shards or were not selected.";
  return "Claimed, but this run did not select it.";
}

function cellDetails(cell, results) {
  return [
    heading(cellText(cell), " ", badge(cell.status)),
    note(statusExplanation(cell, results)),
    cell.record && recordFacts(cell.record),
    results.findingsOf(cell).map((finding) => element("div", {class: "finding"},
      element("p", {}, findingBadge(finding), muted(` ${counted(finding.cases, "case")}`)),
      findingFacts(finding),
      finding.map && errorMap(finding.map))),
    cellPlot(cell),
    disclosure("Link to this cell", () => copyable(new URL(cellAddress(cell), location.href).href)),
  ];
}

// An address may leave out the dtype, direction or mode, and then means the worst cell that fits.
function addressedCell(results, parameters) {
  const [device, op] = [parameters.get("device"), results.ops.get(parameters.get("op"))];
  if (!results.devices.has(device) || !op) return null;
  const fitting = (name, values) => values.filter((value) => (parameters.get(name) ?? value) === value);
  const cells = fitting("direction", DIRECTIONS).flatMap((direction) =>
    fitting("dtype", inDtypeOrder(dtypesOf(op, direction))).flatMap((dtype) =>
      fitting("mode", MODES).map((mode) => results.cell({device, op: op.name, dtype, direction, mode}))));
  return cells.length > 0 ? worstOf(cells) : null;
}

function serveCellView(results) {
  const dialog = document.getElementById("cell-view");
  const details = element("div", {class: "cell-details"});
  let shownOp = "";
  let addressBefore = "";
  const titleBar = (...title) => element("div", {class: "spread"},
    element("h2", {id: "cell-title"}, title), button("Close", () => dialog.close()));

  const show = (cell) => {
    // The chooser stays while it is in use, so that it keeps the focus.
    if (shownOp !== keyOf(cell.device, cell.op)) {
      shownOp = keyOf(cell.device, cell.op);
      fill(dialog, titleBar(cell.op, muted(" on "), cell.device),
        element("div", {class: "cell-layout"}, cellChooser(results, cell.device, results.ops.get(cell.op)), details));
    }
    fill(details, cellDetails(cell, results));
    for (const link of dialog.querySelectorAll(".chooser a")) {
      link.setAttribute("aria-current", link.getAttribute("href") === cellAddress(cell));
    }
  };
  const showAbsence = () => {
    shownOp = "";
    fill(dialog, titleBar("No such cell"), note("The link names a cell that is not in this report."));
  };

  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    if (!dialog.open && currentAddress().place === "cell") replaceAddress(addressBefore);
  });
  addEventListener("hashchange", ({oldURL}) => {
    const {hash} = new URL(oldURL);
    if (!hash.startsWith("#cell")) addressBefore = hash;
  });
  followAddress(({place, parameters}) => {
    if (place !== "cell") return dialog.close();
    const cell = addressedCell(results, parameters);
    if (cell) show(cell);
    else showAbsence();
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("[aria-current=true]")?.focus();
  });
}
