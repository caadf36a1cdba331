// Whether each device runs each model, and what stands in the way.

// Each status of a call, and the status of a cell whose symbol and colour it has.
const CALL_STATUSES = new Map([
  ["verified", "verified"], ["relaxed", "relaxed"], ["known", "known"],
  ["failing", "failing"], ["not_claimed", "declined"], ["not_judged", "unverified"],
]);

const callBadge = (status) => element("span", {class: `badge ${CALL_STATUSES.get(status)}`},
  element("span", {"aria-hidden": true}, status === "not_claimed" ? "·" : STATUSES.get(CALL_STATUSES.get(status)).symbol),
  spaced(status));

// Only all is 100%, and only nothing is 0%.
function exactShare(part, whole) {
  if (part <= 0 || part >= whole) return part <= 0 ? "0%" : "100%";
  const percent = 100 * part / whole;
  return percent > 99.9 ? ">99.9%" : percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

function amountBar(answer, measure) {
  const present = [...CALL_STATUSES].filter(([status]) => answer.amounts[status][measure] > 0);
  return element("div", {"class": "bar", "aria-hidden": true}, present.map(([status, style]) =>
    element("span", {class: style, style: `flex-grow: ${1000 * answer.amounts[status][measure] / answer.total[measure]}`})));
}

function modulesCell(modules) {
  return modules.length > 2
    ? disclosure(`${modules.length} modules`, () => lines(modules.map(code)))
    : lines(modules.map(code));
}

function callTable(workload, answer) {
  const urgency = (status) => ["failing", "not_claimed", "not_judged", "known", "relaxed", "verified"].indexOf(status);
  const calls = workload.calls.map((call, i) => ({...call, status: answer.statuses[i]}))
    .sort((a, b) => urgency(a.status) - urgency(b.status) || b.count * b.arithmetic - a.count * a.arithmetic);
  return table(["status", "framework's op", "case", "times", "module"], calls, (call) => [
    callBadge(call.status),
    [call.source, call.part && muted(" (a part)")],
    call.case ? code(call.case) : call.reason,
    grouped(call.count),
    modulesCell(call.modules),
  ], 30);
}

function answerPanel(workload, answer) {
  const shown = [...CALL_STATUSES.keys()].filter((status) => status === "verified" || answer.amounts[status].calls > 0);
  const shares = (measure) => shown.map((status) => exactShare(answer.amounts[status][measure], answer.total[measure]));
  return panel(
    heading(workload.name, muted(" on "), answer.device),
    table(["share of", "", ...shown.map(callBadge)], ["calls", "arithmetic"], (measure) =>
      [measure, element("div", {class: "share-bar"}, amountBar(answer, measure)), ...shares(measure)]),
    disclosure(`${counted(answer.total.calls, "call")}, ${grouped(workload.calls.length)} of them distinct`,
      () => callTable(workload, answer)));
}

function workloadsSection({report}) {
  const panels = report.workloads.flatMap((workload) => workload.answers.map((answer) => answerPanel(workload, answer)));
  const inParts = distinct(report.workloads.flatMap(({calls}) => calls.filter((call) => call.part).map((call) => call.source)));
  return panels.length === 0 ? note("No device was available.") : [
    element("div", {class: "stack"}, panels),
    inParts.length > 0 && note(`Judged as several ops each, so a kernel that does it all at once did not run: ${inParts.join(", ")}.`),
  ];
}

// What more models need comes first, and then what has the larger share of them.
function rankedObstacles(report, device) {
  const all = report.workloads.flatMap((workload) => workload.answers.filter((answer) => answer.device === device)
    .flatMap((answer) => answer.next.map((obstacle) => ({...obstacle, workload, whole: answer.total}))));
  const rank = (group) => [...CALL_STATUSES.keys()].indexOf(group[0].status);
  const share = (group) => total(group.map(({calls, arithmetic, whole}) =>
    calls / whole.calls + arithmetic / Math.max(whole.arithmetic, 1)));
  return groupsOf(all, ({status, subject}) => keyOf(status, subject))
    .sort((a, b) => rank(a) - rank(b) || b.length - a.length || share(b) - share(a));
}

function obstacleTable(report, device) {
  const groups = rankedObstacles(report, device);
  const need = ({workload, calls, arithmetic, whole}) =>
    `${workload.name}: ${counted(calls, "call")}, ${exactShare(arithmetic, whole.arithmetic)} of the arithmetic`;
  return groups.length === 0 ? note("Nothing is missing: it runs every call that was judged.")
    : table(["status", "op", "needed by", "for example", "module"], groups, (group) => [
      callBadge(group[0].status),
      group[0].subject,
      lines(group.map(need)),
      lines([group[0].case && code(group[0].case), group[0].reason].filter(Boolean)),
      modulesCell(distinct(group.flatMap(({modules}) => modules))),
    ], 20);
}

function obstaclesSection({report, available}) {
  return [
    note("Repairs come first, then the calls that the device does not claim. Within each, what more of these " +
      "models need comes first, and then what has the larger share of their calls and arithmetic."),
    panel(switcher(available.map((device) => device.name), (name) => name, (name) => obstacleTable(report, name))),
  ];
}
