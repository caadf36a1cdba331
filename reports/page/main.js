function render(report) {
  const section = (id, contents) => fill(document.getElementById(id), contents);
  document.title = `opconform: ${report.run.conclusion}`;
  section("verdict", runHeader(report));
  section("devices", report.devices.map((device) => deviceCard(device, report)));
  section("findings", findingsSection(report));
  section("matrix", matrixSection(report));
  section("known", knownSection(report));
}

render(JSON.parse(document.getElementById("report").textContent));
