// Where in a result the wrong elements lie.

// Names the stretch of an axis that holds all wrong elements, from which of its bands hold any.
// Empty if that is the whole axis.
function wrongStretch(noun, extent, bands) {
  const start = (band) => Math.ceil(band * extent / bands.length);
  const first = start(bands.indexOf(true));
  const last = start(bands.lastIndexOf(true) + 1) - 1;
  if (first === 0 && last === extent - 1) return "";
  if (first === last) return `${noun} ${grouped(first)}`;
  return `${noun}s ${grouped(first)} to ${grouped(last)}`;
}

function errorMap(map) {
  const grid = map.rows.map((row) => [...row].map(Number));
  const columns = map.shape.at(-1) ?? 1;
  const rows = map.shape.slice(0, -1).reduce((product, extent) => product * extent, 1);
  const stretches = [
    wrongStretch("row", rows, grid.map((row) => row.some(Boolean))),
    wrongStretch("column", columns, grid[0].map((_, column) => grid.some((row) => row[column] > 0))),
  ].filter(Boolean);
  const summary = stretches.length > 0
    ? `Wrong elements lie within ${stretches.join(" and ")}.`
    : "Wrong elements reach from end to end.";

  const width = Math.min(448 / grid[0].length, 22);
  const height = Math.min(Math.max(160 / grid.length, 10), 22);
  const size = {width: width * grid[0].length, height: height * grid.length};
  const square = (digit, row, column) => drawn("rect", {
    "x": column * width, "y": row * height, "width": width - 1, "height": height - 1,
    "class": digit > 0 ? "wrong" : "right", "fill-opacity": digit > 0 ? 0.35 + 0.65 * digit / 9 : 1,
  });
  const isCoarse = grid.length < rows || grid[0].length < columns;
  return element("figure", {},
    element("figcaption", {}, "Where ", code(map.result), `, of shape [${map.shape.join(", ")}], is wrong`),
    drawn("svg", {"class": "map", "width": size.width, "viewBox": `0 0 ${size.width} ${size.height}`, "role": "img", "aria-label": summary},
      grid.map((digits, row) => digits.map((digit, column) => square(digit, row, column)))),
    element("div", {class: "readout"},
      element("span", {}, element("i", {class: "key right"}), "right"),
      isCoarse && element("span", {}, element("i", {class: "key partly"}), "partly wrong"),
      element("span", {}, element("i", {class: "key wrong"}), "wrong")),
    note(`${counted(rows, "row")} of ${grouped(columns)} along the last axis. ${summary} From `, code(map.case)));
}
