function conclusionBadge(word) {
  const status = {"conforms": "verified", "fails": "failing", "no verdict": "unverified"}[word];
  return badge(status ?? "unclaimed", word);
}

function runHeader(report) {
  const {run} = report;
  const facts = [
    `${counted(total(Object.values(report.totals)), "case")} in ${counted(report.cells.length, "cell")}`,
    `${run.tier} tier`,
    `seed ${run.seed}`,
    run.strict && "strict",
    `${run.seconds.toFixed(1)} s`,
    `opconform ${run.opconform}`,
  ];
  return [
    element("h1", {}, "Op conformance ", conclusionBadge(run.conclusion)),
    element("p", {class: "muted"}, facts.filter(Boolean).join(" · ")),
    run.reasons.map((reason) => element("p", {}, reason)),
    run.replaced_specs.length > 0 &&
      element("p", {}, `Built-in specs that were replaced: ${run.replaced_specs.join(", ")}`),
  ];
}

function deviceCard(device, report) {
  const cells = report.cells.filter((cell) => cell.device === device.name);
  const ops = new Set(cells.map((cell) => cell.op)).size;
  const checksOff = [...new Set(cells.flatMap((cell) => cell.checks_off))];
  const notes = [
    cells.length > 0 && `${ops} of ${counted(report.ops.length, "op")}, ${counted(cells.length, "cell")}`,
    [device.version, device.libraries, device.instruction_set].filter(Boolean).join(" · "),
    device.relaxations.length > 0 && `Declares ${device.relaxations.join(", ")}`,
    checksOff.length > 0 && `Checks that were off: ${checksOff.join(", ")}`,
  ];
  return element("article", {},
    element("div", {class: "spread"}, element("h3", {}, device.name), conclusionBadge(device.conclusion)),
    element("p", {}, countsText(device.totals)),
    device.reasons.map((reason) => element("p", {}, reason)),
    notes.filter(Boolean).map((note) => element("p", {class: "muted"}, note)));
}
