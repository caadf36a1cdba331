// What a green verdict leaves out: partial cells, limits, known failures, relaxations, declined
// cases and checks that were off.

const CHECKS = new Map([
  ["shape_inference", "The device is told its output shapes, so it cannot get them wrong."],
  ["input_guards", "A write to or around an input would go unseen."],
  ["output_guards", "A write around an output would go unseen."],
  ["unwritten_outputs", "An output element that was never written may go unseen."],
]);

const ENTRY_STATUSES = new Map([
  ["expired", ["failing", "Past its date, so it accepts nothing."]],
  ["todo", ["failing", "Its reason is still TODO, so it accepts nothing."]],
  ["stale", ["unverified", "Matched nothing although all its cases ran: remove it."]],
  ["unmatched", ["not-run", "Matched nothing in these shards."]],
  ["matched", ["known", ""]],
  ["not run", ["not-run", "Not all of its cases ran."]],
]);

// A stored report may hold any text here, and only a web address may become a link.
function documentation(page) {
  const isAddress = /^https?:\/\//.test(page);
  return page && note("Documented at ", isAddress ? element("a", {href: page, rel: "noreferrer"}, page) : page);
}

function knownEntries(entries) {
  const order = [...ENTRY_STATUSES.keys()];
  const sorted = [...entries].sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  const statuses = groupsOf(sorted, (entry) => entry.status).map((group) => `${group.length} ${group[0].status}`);
  const contents = () => table(["op", "status", "cases", "reason", "entry"], sorted, (entry) => {
    const [status, meaning] = ENTRY_STATUSES.get(entry.status) ?? ["unverified", ""];
    return [entry.op, badge(status, entry.status), grouped(entry.cases),
      [entry.reason, documentation(entry.documented), meaning && note(meaning)],
      code(`${entry.file} /entries/${entry.entry}`)];
  }, 15);
  const needsAttention = entries.some((entry) => ["stale", "expired", "todo"].includes(entry.status));
  return disclosure(`Entries of the known-failures files: ${statuses.join(", ")}`, contents, needsAttention);
}

function knownFailures(results) {
  const {findings, known_failures: entries} = results.report;
  const known = findings.filter((finding) => finding.verdict === "known");
  return known.length + entries.length > 0 && [
    heading("Known failures"),
    known.length > 0 && findingList(known, results, {shownCount: 8, openCount: 0}),
    entries.length > 0 && knownEntries(entries),
  ];
}

// Rows of a device, a name and the cells that carry it. `declared` names may be carried by none.
function usesOf(results, namesIn, declared = () => []) {
  return results.report.devices.flatMap((device) => {
    const uses = results.selectedOn(device.name).flatMap((cell) => namesIn(cell.record).map((name) => ({name, cell})));
    const byName = groupBy(uses, (use) => use.name);
    return distinct([...declared(device), ...byName.keys()]).map((name) =>
      ({device: device.name, name, cells: (byName.get(name) ?? []).map((use) => use.cell)}));
  });
}

function opsOfUse({cells}) {
  const links = () => separated(groupsOf(cells, (cell) => cell.op).map(([cell]) => cellLink(cell, cell.op)), ", ");
  const count = distinct(cells.map((cell) => cell.op)).length;
  return count > 6 ? disclosure(counted(count, "op"), links) : links();
}

function usesTable(title, [noun, remark], uses, remarkOn) {
  return uses.length > 0 && [
    heading(title),
    panel(table(["device", noun, remark, "cells", "ops"], uses, (use) =>
      [use.device, code(use.name), remarkOn(use), grouped(use.cells.length), opsOfUse(use)], 15)),
  ];
}

function partialCells(results) {
  const cells = results.available.flatMap((device) => results.selectedOn(device.name))
    .filter((cell) => cell.status === "partial");
  return cells.length > 0 && [
    heading("Partial cells"),
    panel(table(["device", "cell", "passed"], cells, (cell) =>
      [cell.device, cellLink(cell, `${cell.op} ${cellText(cell)}`), passedText(cell.record)], 10)),
  ];
}

function declaredAccuracy({report}) {
  const rows = report.devices.flatMap((device) => device.declared_accuracy.map((one) => ({...one, device: device.name})));
  return rows.length > 0 && [
    heading("Declared accuracy"),
    panel(table(["device", "function", "declared", "measured"], rows, (one) =>
      [one.device, code(one.function), declaredText(one), one.measured > 0 ? figure(one.measured) : muted("never needed")], 15)),
  ];
}

function caveatsSection(results) {
  const casesOf = (field) => ({name, cells}) => total(cells.map((cell) => cell.record[field][name]));
  const unused = results.report.run.strict ? "ignored: the run was strict" : "declared, never needed";
  const parts = [
    partialCells(results),
    usesTable("Limits of claims", ["tested only within", "cases outside"],
      usesOf(results, (record) => record.coverage.limits.length > 0 ? [limitsText(record)] : []),
      (use) => grouped(total(use.cells.map((cell) => cell.record.coverage.outside_limits)))),
    knownFailures(results),
    declaredAccuracy(results),
    usesTable("Relaxations", ["relaxation", "cases"],
      usesOf(results, (record) => Object.keys(record.relaxations), (device) => device.relaxations),
      (use) => use.cells.length > 0 ? grouped(casesOf("relaxations")(use)) : muted(unused)),
    usesTable("Declined cases", ["reason", "cases"],
      usesOf(results, (record) => Object.keys(record.declined)), (use) => grouped(casesOf("declined")(use))),
    usesTable("Checks that were off", ["check", "consequence"],
      usesOf(results, (record) => record.checks_off), (use) => CHECKS.get(use.name)),
  ];
  return parts.some(Boolean) ? parts : note("No limits, known failures, relaxations or declined cases, and every check was on.");
}
