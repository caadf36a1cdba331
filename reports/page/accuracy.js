// The accuracy of devices side by side.

// The track ends at the strict bound, and a bar that would pass it is striped.
function accuracyGauge(cell) {
  const {bound_used: share, worst_ulp: ulps} = cell.record;
  if (ulps === 0) {
    return element("a", {class: "gauge", href: cellAddress(cell)},
      mark(cell.status), muted(cell.status === "verified" ? "exact" : "no figure"));
  }
  return element("a", {class: "gauge accuracy", href: cellAddress(cell)},
    mark(cell.status),
    element("span", {class: `track ${excessStyle(cell.status)}`},
      element("span", {class: share > 1 ? "beyond" : "within", style: `width: ${100 * Math.min(share, 1)}%`})),
    element("span", {class: "share"}, shareText(share)),
    muted(`${figure(ulps)} ULP`));
}

// For each op with an inexact result, each device's least accurate mode. Least accurate op first.
function accuracyRows(results, dtype, direction) {
  const share = (cell) => cell?.record.bound_used ?? 0;
  const measured = (device, op) => results.inModes(device.name, op.name, dtype, direction)
    .filter((cell) => cell.record && (cell.record.worst_ulp > 0 || cell.status !== "not-run"))
    .sort((a, b) => share(b) - share(a))[0];
  return results.catalogue
    .map((op) => ({op: op.name, cells: results.available.map((device) => measured(device, op))}))
    .filter(({cells}) => cells.some((cell) => cell?.record.worst_ulp > 0))
    .sort((a, b) => largest(b.cells.map(share)) - largest(a.cells.map(share)));
}

function comparedPlots({op, cells}) {
  const plotted = cells.filter((cell) => cell?.record.errors.length > 0);
  if (plotted.length === 0) return note(`${op} has no errors to plot by magnitude.`);
  const axes = plotAxes(plotted.flatMap((cell) => binsOf(cell.record)));
  return pictures(plotted.map((cell) =>
    errorPlot([`${op} on ${cell.device} `, badge(cell.status)], binsOf(cell.record), cell.status, axes)));
}

function accuracySection(results) {
  const inexact = results.report.cells.filter((cell) => cell.worst_ulp > 0);
  if (inexact.length === 0) return note("No rounding error was measured.");
  const [plots, ranking, opChoice] = [element("div", {}), element("div", {}), element("span", {})];
  let chosenOp = "";
  const draw = () => {
    const rows = accuracyRows(results, dtype.value, direction.value);
    if (rows.length === 0) {
      fill(opChoice);
      fill(ranking);
      fill(plots, note("No error was measured in this dtype and direction."));
      return;
    }
    const plot = (op) => {
      chosenOp = ops.value = op;
      fill(plots, comparedPlots(rows.find((row) => row.op === op)));
    };
    const ops = menu("op", rows.map((row) => row.op).sort(), () => plot(ops.value));
    const opButton = (op) => element("button", {class: "link", title: `Plot ${op}`, onclick: () => {
      plot(op);
      plots.scrollIntoView({block: "nearest"});
    }}, op);
    fill(opChoice, ops);
    fill(ranking, table(["op", ...results.available.map((device) => device.name)], rows, ({op, cells}) =>
      [opButton(op), ...cells.map((cell) => cell && accuracyGauge(cell))], 12));
    // The opening picture should be a comparison.
    const isShared = ({cells}) => cells.filter((cell) => cell?.record.errors.length > 0).length > 1;
    plot((rows.find((row) => row.op === chosenOp) ?? rows.find(isShared) ?? rows[0]).op);
  };
  const dtypes = inDtypeOrder(inexact.map((cell) => cell.dtype));
  const dtype = menu("dtype", dtypes, draw);
  const direction = menu("direction", DIRECTIONS.filter((own) => inexact.some((cell) => cell.direction === own)), draw);
  if (dtypes.includes("float32")) dtype.value = "float32";
  draw();
  return [
    note("Each bar of a plot is the element that used most of its strict bound among inputs of that magnitude. " +
      "The plots share their axes, which are compressed far from 1. The table gives the largest share of the bound " +
      "and the largest error, which need not be the same element: where terms cancel, many ULPs can be within the bound."),
    element("div", {class: "toolbar"}, opChoice, dtype, direction),
    panel(plots, ranking),
  ];
}
