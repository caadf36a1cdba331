// What it takes to repeat the run.

function runSection({report}) {
  const {run} = report;
  const digest = (text) => text && code(text);
  return element("div", {class: "stack"},
    panel(definitions([
      ["opconform", run.opconform],
      ["seed", code(run.seed)],
      ["tier", run.tier],
      ["bounds", run.strict ? "strict: relaxations were ignored" : "declared relaxations apply"],
      ["selection", patternsText(run.selection) || "everything"],
      ["shards", run.shards && shardsText(run.shards)],
      ["requirements", lines(run.requirements.map((patterns) => patternsText(patterns) || "everything"))],
      ["cases", countsText(report.totals) || "none ran"],
      ["time", durationText(run.seconds) + (run.complete ? "" : ", cut short")],
      ["exit code", String(run.exit_code)],
      ["digest of specs", digest(run.specs)],
      ["digest of known failures", digest(run.known)],
    ])),
    panel(table(["device", "version", "libraries", "instruction set", "build", "cases"], report.devices, (device) => [
      device.name, device.version, device.libraries, device.instruction_set, digest(device.build),
      countsText(device.totals) || muted(device.conclusion),
    ])));
}
