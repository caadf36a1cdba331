// How much of the whole catalogue each device has been shown to do.

function shareCell(items, count) {
  return items.length > 0 && element("div", {class: "gauge"},
    statusBar(items), element("span", {}, grouped(count), muted(`/${grouped(items.length)}`)));
}

// `signatures` has a list for each available device, and `partOf` sorts one into its row.
function coverageTable(results, title, rows, signatures, partOf) {
  const parts = signatures.map((own) => groupBy(own, partOf));
  return table([title, ...results.available.map((device) => device.name)], rows, (row) => [
    title === "family" ? spaced(row) : row,
    ...parts.map((part) => part.get(row) ?? []).map((items) => shareCell(items, items.filter(conforms).length)),
  ]);
}

function shapeTable(results) {
  const conforming = results.available.map((device) => results.selectedOn(device.name).filter(conforms));
  return table(["shape class", ...results.available.map((device) => device.name)], [...SHAPE_CLASSES], ([shape, name]) => [
    name,
    ...conforming.map((cells) => {
      const seen = cells.map(({record}) => ({status: record.shapes[shape] > 0 ? "verified" : "not-run"}));
      return shareCell(seen, seen.filter(conforms).length);
    }),
  ]);
}

// The extensions that some device claims. They are no part of the other figures.
function extensionPanel(results) {
  const claimed = new Set(results.available.flatMap((device) => results.claimedBy(device.name).map((cell) => cell.op)));
  const shown = results.extensions.filter((op) => claimed.has(op.name));
  const signatures = results.available.map((device) => shown.flatMap((op) => results.signatures(device.name, op)));
  return shown.length > 0 && panel(
    coverageTable(results, "extension", shown.map((op) => op.name), signatures, (cell) => cell.op),
    note(`These devices claim ${shown.length} of ${counted(results.extensions.length, "extension")}, which the other figures leave out.`));
}

function coverageSection(results) {
  if (results.available.length === 0) return note("No device was available.");
  const signatures = results.available.map((device) =>
    results.plainOps.flatMap((op) => results.signatures(device.name, op)));
  const by = (title, rows, partOf) => coverageTable(results, title, rows, signatures, partOf);
  const families = distinct(results.plainOps.map((op) => op.family)).sort();
  const dtypes = inDtypeOrder(results.plainOps.flatMap((op) => op.dtypes));
  const key = ([status]) => element("span", {}, element("span", {class: "bar"}, element("span", {class: status})), statusName(status));
  return [
    note(`The catalogue has ${counted(results.plainOps.length, "op")} in ${grouped(signatures[0].length)} ` +
      "combinations of op, dtype and direction. The figures count those that conform, " +
      "relaxed and known failures included, in every mode that ran."),
    element("div", {class: "bar-legend"}, statusCounts(signatures.flat()).map(key)),
    element("div", {class: results.available.length > 3 ? "stack" : "columns"},
      element("div", {class: "stack"},
        panel(by("catalogue", ["everything"], () => "everything")),
        panel(by("family", families, (cell) => results.ops.get(cell.op).family))),
      element("div", {class: "stack"},
        panel(by("dtype", dtypes, (cell) => cell.dtype)),
        panel(shapeTable(results),
          note("Conforming cells that saw a case of the class. Not every op has such cases, and large ones are rare in the smoke tier.")))),
    extensionPanel(results),
  ];
}
