function copyable(command) {
  const code = element("code", {}, command);
  const copy = (event) => {
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) event.target.textContent = "Copied";
  };
  return element("div", {class: "spread"}, code, element("button", {class: "control", onclick: copy}, "Copy"));
}

function findingBadge(finding) {
  if (finding.verdict === "error") return badge("unverified", "harness error");
  return badge(finding.verdict === "known" ? "known" : "failing", finding.kind);
}

function findingDetails(finding) {
  return definitions([
    ["smallest case", element("code", {}, finding.case)],
    ["what went wrong", element("pre", {}, finding.message)],
    ["diagnosis", finding.diagnosis],
    ["plugin printed", finding.output && element("pre", {}, finding.output)],
    ["replay", copyable(finding.replay)],
  ]);
}

function cellFinding(finding, open) {
  const summary = [
    element("span", {}, `${finding.dtype} ${finding.direction} ${finding.mode}`),
    element("span", {class: "muted"}, counted(finding.cases, "case")),
  ];
  return disclosure(summary, () => findingDetails(finding), open);
}

// One bug usually shows in several dtypes and modes, so those are listed together.
function findingGroups(findings, openCount) {
  const groups = groupBy(findings, (finding) => [finding.device, finding.op, finding.verdict, finding.kind]);
  return [...groups.values()].map((group, index) => {
    const [first] = group;
    const cases = total(group.map((finding) => finding.cases));
    const summary = [
      findingBadge(first),
      element("strong", {}, first.op),
      element("span", {}, first.device),
      element("span", {class: "muted"}, `${counted(cases, "case")} in ${counted(group.length, "cell")}`),
      element("code", {class: "muted"}, first.message.split("\n")[0].slice(0, 100)),
    ];
    return disclosure(summary, () => group.map((finding, i) => cellFinding(finding, i === 0)), index < openCount);
  });
}

function findingsSection(report) {
  const findings = report.findings.filter((finding) => finding.verdict !== "known");
  return [
    element("h2", {}, "Findings"),
    findings.length === 0 ? element("p", {class: "muted"}, "No new failures.") : findingGroups(findings, 2),
  ];
}

function knownSection(report) {
  const findings = report.findings.filter((finding) => finding.verdict === "known");
  const idle = report.known_failures.filter((entry) => ["stale", "expired"].includes(entry.status));
  if (findings.length + idle.length === 0) return [];
  return [
    element("h2", {}, "Known failures"),
    findingGroups(findings, 0),
    idle.map((entry) =>
      element("p", {}, badge("unverified", entry.status), ` ${entry.op} in ${entry.file}: ${entry.reason}`)),
  ];
}
