function readData() {
  const text = document.getElementById("report").textContent;
  const data = JSON.parse(text);
  // JSON.parse rounds a seed above 2^53. The run comes first, so this is its seed.
  data.run.seed = text.match(/"seed":\s*(\d+)/)[1];
  return data;
}

function showReport(report) {
  const results = new Results(report);
  showSections(report.run, [
    ["verdict", "Verdict", verdictSection(results)],
    ...report.workloads.length > 0 ? [["models", "Models", workloadsSection(results)]] : [],
    ["findings", "Findings", findingsSection(results)],
    ["matrix", "Matrix", matrixSection(results)],
    ["coverage", "Coverage", coverageSection(results)],
    ["next", "What to implement next", nextStepsSection(results)],
    ["accuracy", "Accuracy", accuracySection(results)],
    ["caveats", "Caveats", caveatsSection(results)],
    ["run", "Run", runSection(results)],
  ]);
  serveCellView(results);
}

const data = readData();
if (data.format === "opconform-sweep") showSweeps(data);
else showReport(data);
