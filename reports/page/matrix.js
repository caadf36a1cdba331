const DTYPE_LABELS = {
  float64: "f64", float32: "f32", bfloat16: "bf16", float16: "f16",
  float8_e5m2: "e5m2", float8_e4m3fn: "e4m3",
  int64: "i64", int32: "i32", int16: "i16", int8: "i8", uint8: "u8", bool: "bool",
};

function worstStatus(cells) {
  const order = Object.keys(STATUSES);
  return order[Math.max(...cells.map((cell) => order.indexOf(cell.status)))] ?? "unclaimed";
}

function cellDetails(cell, report) {
  const findings = report.findings.filter((finding) =>
    ["device", "op", "dtype", "direction", "mode"].every((key) => finding[key] === cell[key]));
  const share = cell.bound_used <= 1 ? `${Math.round(100 * cell.bound_used)}% of` : `${cell.bound_used.toPrecision(3)} times`;
  const accuracy = `${cell.worst_ulp.toPrecision(3)} ULP at worst, ${share} the strict bound`;
  return [
    element("h3", {}, `${cell.direction}, ${cell.mode} `, badge(cell.status, STATUSES[cell.status].meaning)),
    definitions([
      ["cases", countsText(cell.counts) || "none ran"],
      ["numeric gradients", cell.direction === "backward" && counted(cell.numeric_gradient_cases, "case")],
      ["error", cell.worst_ulp > 0 && accuracy],
      ["implementations", countsText(cell.implementations)],
      ["relaxations used", countsText(cell.relaxations)],
      ["declined", Object.keys(cell.declined).join("; ")],
      ["checks off", cell.checks_off.join(", ")],
      ...findings.map((finding) => [findingBadge(finding), findingDetails(finding)]),
    ]),
  ];
}

function showCells(cells, report) {
  const dialog = document.getElementById("cell");
  const [{device, op, dtype}] = cells;
  const forwardFirst = [...cells].sort((a, b) => b.direction.localeCompare(a.direction));
  fill(dialog,
    element("div", {class: "spread"},
      element("h2", {}, `${op} · ${device} · ${dtype}`),
      element("button", {class: "control", onclick: () => dialog.close()}, "Close")),
    forwardFirst.map((cell) => cellDetails(cell, report)));
  dialog.showModal();
}

const mark = (status) => element("span", {class: status}, STATUSES[status].symbol);

// Forward on the left and backward on the right, each the worst of its modes.
function square(cells, report) {
  if (cells.length === 0) return element("div", {class: "square", title: STATUSES.unclaimed.meaning}, mark("unclaimed"));
  const halves = ["forward", "backward"]
    .map((direction) => [direction, worstStatus(cells.filter((cell) => cell.direction === direction))])
    .filter(([direction, status]) => direction === "forward" || status !== "unclaimed");
  const [{device, op, dtype}] = cells;
  const label = `${op} ${device} ${dtype}: ` +
    halves.map(([direction, status]) => `${direction} ${STATUSES[status].meaning}`).join(", ");
  return element("button", {"class": "square", "title": label, "aria-label": label, "onclick": () => showCells(cells, report)},
    halves.map(([, status]) => mark(status)));
}

// A device gets a column for each dtype that it claims for any op.
function matrixColumns(report) {
  return report.devices.flatMap((device) => {
    const claimed = new Set(report.cells.filter((cell) => cell.device === device.name).map((cell) => cell.dtype));
    const dtypes = Object.keys(DTYPE_LABELS).filter((dtype) => claimed.has(dtype));
    return dtypes.map((dtype, i) => ({device: device.name, dtype, span: dtypes.length, style: i === 0 ? "first" : ""}));
  });
}

function matrixTable(report, ops) {
  const columns = matrixColumns(report);
  const cellsAt = groupBy(report.cells, (cell) => [cell.op, cell.device, cell.dtype]);
  const row = (op) => element("tr", {}, element("th", {scope: "row"}, op.name), columns.map(({device, dtype, style}) =>
    element("td", {class: style},
      op.dtypes.includes(dtype) && square(cellsAt.get(JSON.stringify([op.name, device, dtype])) ?? [], report))));
  const families = [...groupBy(ops, (op) => op.family).values()].sort((a, b) => a[0].family.localeCompare(b[0].family));
  return element("table", {},
    element("thead", {},
      element("tr", {}, element("td", {}), columns.filter(({style}) => style).map(({device, span}) =>
        element("th", {class: "first", colspan: span, scope: "colgroup"}, device))),
      element("tr", {}, element("td", {}), columns.map(({dtype, style}) =>
        element("th", {class: `dtype ${style}`, scope: "col", title: dtype}, DTYPE_LABELS[dtype])))),
    families.map((family) => element("tbody", {},
      element("tr", {}, element("th", {class: "family", scope: "rowgroup"}, family[0].family.replaceAll("_", " "))),
      family.map(row))));
}

function matrixSection(report) {
  const scroller = element("div", {class: "scroller"});
  const search = element("input", {"class": "control", "type": "search", "placeholder": "Op or family", "aria-label": "Op or family"});
  const troubledOnly = element("input", {type: "checkbox"});
  const troubled = new Set(report.cells.filter((cell) => !["verified", "relaxed"].includes(cell.status)).map((cell) => cell.op));
  const draw = () => {
    const text = search.value.trim().toLowerCase();
    const ops = report.ops.filter((op) =>
      `${op.name} ${op.family}`.toLowerCase().includes(text) && (!troubledOnly.checked || troubled.has(op.name)));
    fill(scroller, ops.length > 0 ? matrixTable(report, ops) : element("p", {class: "muted"}, "No op matches."));
  };
  for (const input of [search, troubledOnly]) input.addEventListener("input", draw);
  draw();
  return [
    element("h2", {}, "Ops by device and dtype"),
    element("p", {class: "muted"}, "A split square shows forward on the left and backward on the right. " +
      "Choose one for its details. Blank means that the op does not take the dtype."),
    element("div", {class: "toolbar"}, search, element("label", {}, troubledOnly, " Only ops with problems")),
    element("div", {class: "toolbar"}, Object.entries(STATUSES).map(([status, {symbol, meaning}]) =>
      element("span", {}, badge(status, symbol), ` ${meaning}`))),
    scroller,
  ];
}
