// Ops by device and dtype.

const ROWS_IN_SIGHT = 40;

// A device gets a column for each dtype of `ops` that it claims anywhere, or else a single one.
function matrixColumns(results, ops, filters) {
  const taken = inDtypeOrder(ops.flatMap((op) => op.dtypes));
  const names = filters.device ? [filters.device] : [...results.devices.keys()];
  return names.flatMap((device) => {
    const claimed = taken.filter((dtype) => results.claimedBy(device).some((cell) => cell.dtype === dtype));
    const dtypes = filters.dtype ? [filters.dtype] : claimed.length > 0 ? claimed : [""];
    return dtypes.map((dtype, i) => ({device, dtype, span: i === 0 ? dtypes.length : 0}));
  });
}

// The cells behind a square: a list for each direction.
function squareCells(results, op, {device, dtype}, filters) {
  const modes = filters.mode ? [filters.mode] : MODES;
  return (filters.direction ? [filters.direction] : DIRECTIONS)
    .filter((direction) => dtypesOf(op, direction).some((own) => !dtype || own === dtype))
    .map((direction) => results.inModes(device, op.name, dtype, direction, modes));
}

const isWanted = (cell, {statuses}) => statuses.length === 0 || statuses.includes(cell.status);

function square(halves, filters) {
  const cells = halves.flat();
  const wanted = cells.filter((cell) => isWanted(cell, filters));
  const shown = halves.map((half) => {
    const own = half.filter((cell) => wanted.includes(cell));
    return worstOf(own.length > 0 ? own : half).status;
  });
  const {device, op, dtype} = cells[0];
  const label = `${op} ${device} ${dtype}`.trim() + ": " +
    cells.map((cell) => `${cell.direction} ${cell.mode}`.trim() + ` ${statusName(cell.status)}`).join(", ");
  const isBlank = cells.every((cell) => !cell.mode);
  return element("a", {
    "class": wanted.length > 0 ? "square" : "square faded", "tabindex": -1, "title": label, "aria-label": label,
    "href": cellAddress(worstOf(wanted.length > 0 ? wanted : cells)),
  }, (isBlank ? shown.slice(0, 1) : shown).map((status) => element("span", {class: status}, STATUSES.get(status).symbol)));
}

function matrixTable(columns, rows, filters) {
  const edge = ({span}) => span > 0 ? {class: "first"} : {};
  const opRow = ({op, squares}) => element("tr", {},
    element("th", {scope: "row"}, op.name),
    squares.map((halves, i) => element("td", edge(columns[i]), halves.length > 0 && square(halves, filters))));
  const families = groupsOf(rows, ({op}) => op.family).sort(([a], [b]) => a.op.family.localeCompare(b.op.family));
  const familyRows = (family) => element("tbody", {},
    element("tr", {class: "family"},
      element("th", {scope: "rowgroup"}, spaced(family[0].op.family)), element("td", {colspan: columns.length})),
    family.map(opRow));
  const grid = element("table", {"class": "matrix", "aria-label": "Ops by device and dtype"},
    element("thead", {},
      element("tr", {}, element("td", {}), columns.filter(({span}) => span > 0).map(({device, span}) =>
        element("th", {class: "first", colspan: span, scope: "colgroup"}, device))),
      element("tr", {class: "dtypes"}, element("td", {}), columns.map((column) =>
        element("th", {...edge(column), scope: "col", title: column.dtype}, column.dtype ? shortDtype(column.dtype) : "any")))));

  // Rows out of sight wait until the page has been painted, as they are most of its cost.
  while (families.length > 0 && grid.rows.length < ROWS_IN_SIGHT) grid.append(familyRows(families.shift()));
  requestAnimationFrame(() => setTimeout(() => grid.isConnected && grid.append(...families.map(familyRows))));
  return grid;
}

function matrixSection(results) {
  const scroller = element("div", {class: "scroller"});
  const tally = element("span", {role: "status"});
  const selected = new Set(results.report.ops.map((op) => op.name));
  const draw = () => {
    const filters = controls.values;
    const ops = results.catalogue.filter((op) => filters.wholeCatalogue || selected.has(op.name));
    const named = ops.filter((op) => matchesSearch(filters.search, op.name, op.family, spaced(op.family)));
    const columns = matrixColumns(results, named, filters);
    const found = named.map((op) => ({op, squares: columns.map((column) => squareCells(results, op, column, filters))}));
    const isNarrowed = filters.dtype || filters.direction || filters.statuses.length > 0;
    const rows = found.filter(({squares}) => !isNarrowed || squares.flat(2).some((cell) => isWanted(cell, filters)));
    controls.showCounts(found.flatMap(({squares}) => squares.flat(2)).filter((cell) => cell.mode));
    fill(tally, `Showing ${rows.length} of ${counted(ops.length, "op")}.`);
    fill(scroller, rows.length > 0 ? withArrowKeys(matrixTable(columns, rows, filters)) : note("No op matches."));
  };
  const controls = new MatrixFilters(results, draw);
  onSlash(() => controls.focusSearch());
  followAddress(({place, parameters}) => {
    const hasFilters = place === "matrix" && parameters.toString() !== "";
    if (hasFilters) controls.read(parameters);
    if (hasFilters || !scroller.hasChildNodes()) draw();
    // The browser finds no anchor for an address with a query, and the section may not be in the page yet.
    if (hasFilters) requestAnimationFrame(() => document.getElementById("matrix").scrollIntoView());
  });
  const meanings = () => definitions([...STATUSES].map(([status, {meaning}]) => [badge(status), meaning]));
  return [
    note("A split square is forward on the left and backward on the right, each the worst of the modes that ran. " +
      "Blank means that the op does not take the dtype. Open a square for its cells; arrow keys move between squares."),
    controls.nodes,
    scroller,
    note(tally, " A device has no column for a dtype that it never claims."),
    disclosure("What the statuses mean", meanings),
  ];
}
