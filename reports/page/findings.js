// What went wrong, in the report's order, which is worst first.

const findingBadge = ({verdict, kind}) => badge(verdictStatus(verdict), spaced(kind));

function findingFacts(finding) {
  const {worst} = finding;
  const saysMore = worst && (worst.error > 0 || finding.kind === "special_value") &&
    !finding.message.startsWith(worst.message);
  return definitions([
    ["what went wrong", element("pre", {}, finding.message)],
    ["harm", worst?.summary],
    ["worst element", saysMore && element("pre", {}, `${worst.message}\nin ${worst.case}`)],
    ["module", lines((finding.modules ?? []).map(code))],
    ["diagnosis", finding.diagnosis],
    ["smallest case", code(finding.case)],
    ["graph", finding.graph?.length > 0 && element("pre", {}, finding.graph.join("\n"))],
    ["plugin printed", finding.output && element("pre", {}, finding.output)],
    ["replay", finding.replay && copyable(finding.replay)],
  ]);
}

const pictures = (...figures) => figures.flat().some(Boolean) && element("div", {class: "pictures"}, figures);

function findingInCell(finding, results) {
  const cell = results.cell(finding);
  const {record} = cell;
  const among = record ? ` of ${grouped(total(Object.values(record.counts)))}` : "";
  return [
    findingFacts(finding),
    pictures(graphPicture(finding.graph), finding.map && errorMap(finding.map),
      finding.kind === "value" && cellPlot(cell)),
    note(`${counted(finding.cases, "case")}${among} in `, cellLink(finding, `the cell ${finding.op} ${cellText(finding)}`)),
  ];
}

// One bug usually shows in several dtypes and modes, so those are listed together.
const findingGroups = (findings) =>
  groupsOf(findings, ({device, op, verdict, kind}) => keyOf(device, op, verdict, kind));

function findingGroup(group, results, open) {
  const [first] = group;
  const cases = total(group.map((finding) => finding.cases));
  const gist = first.verdict === "known" ? first.diagnosis.replace(/^known: /, "") : code(firstLine(first.message));
  const summary = [
    element("span", {class: "kind"}, findingBadge(first)),
    element("span", {class: "subject"}, element("strong", {}, first.op), muted(" on "), first.device),
    element("span", {class: "gist"}, gist),
    muted(`${counted(cases, "case")} in ${counted(group.length, "cell")}`),
  ];
  return disclosure(summary, () => switcher(group, cellText, (finding) => findingInCell(finding, results)), open);
}

function findingList(findings, results, {shownCount, openCount}) {
  const list = element("div", {});
  const draw = (search) => {
    const groups = findingGroups(findings.filter((finding) => matchesSearch(search,
      finding.device, finding.op, cellText(finding), finding.kind, finding.message, finding.diagnosis,
      finding.modules.join(" "))));
    fill(list, groups.length === 0
      ? note("No finding matches.")
      : longList(groups, shownCount, (group, i) => findingGroup(group, results, i < openCount)));
  };
  draw("");
  const search = searchBox("Search findings", () => draw(search.value));
  return [findingGroups(findings).length > 5 && element("div", {class: "toolbar"}, search), list];
}

function missingCells(results) {
  const groups = groupsOf(results.report.missing, ({device, op}) => keyOf(device, op));
  const entry = (key) => {
    if (!results.devices.has(key.device)) return element("span", {class: "chip"}, `${cellText(key)}: device absent`);
    const cell = worstOf(results.inModes(key.device, key.op, key.dtype, key.direction, key.mode ? [key.mode] : MODES));
    return element("a", {class: "chip", href: cellAddress(key)}, mark(cell.status), `${cellText(key)}: ${statusName(cell.status)}`);
  };
  return groups.length > 0 && [
    heading(`${counted(results.report.missing.length, "cell")} required but not verified`),
    panel(table(["op", "device", "cells"], groups, (keys) =>
      [keys[0].op, keys[0].device, element("div", {class: "chips"}, keys.map(entry))], 10)),
  ];
}

function sharedCauses({report}) {
  return report.shared_causes.length > 0 && [
    heading("Findings with one cause"),
    panel(table(["device", "findings", "ops", "would be cleared by"], report.shared_causes, (shared) =>
      [shared.device, `${grouped(shared.findings)} ${shared.cause}`, shared.ops.join(", "), code(shared.declaration)], 10)),
  ];
}

function findingsSection(results) {
  const {findings, totals} = results.report;
  const fresh = findings.filter((finding) => finding.verdict !== "known");
  const accepted = totals.known > 0 &&
    [" ", element("a", {href: "#caveats"}, `Known failures account for ${counted(totals.known, "case")}`), "."];
  return [
    fresh.length === 0
      ? note("No new failures.", accepted)
      : [note("Worst first. Cells of one op that go wrong in the same way are listed together.", accepted),
        findingList(fresh, results, {shownCount: 20, openCount: 1})],
    sharedCauses(results),
    missingCells(results),
  ];
}
