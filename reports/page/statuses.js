// The nine things that a cell can be. Each has a symbol, so that nothing depends on colour.

const STATUSES = new Map([
  ["verified", {symbol: "✓", name: "verified", meaning: "Conforms within the strict bound."}],
  ["relaxed", {symbol: "≈", name: "relaxed", meaning: "Conforms only thanks to a relaxation that the device declares."}],
  ["known", {symbol: "K", name: "known", meaning: "Wrong, but only as a known-failures file accepts."}],
  ["partial", {symbol: "½", name: "partial", meaning: "Nothing failed, but it passed under half of its cases, or none of an ordinary size."}],
  ["failing", {symbol: "✗", name: "failing", meaning: "A case failed, crashed or timed out, or a known failure matched too many cases."}],
  ["declined", {symbol: "D", name: "declined", meaning: "Claimed, but the device declined the cases that would verify it."}],
  ["unverified", {symbol: "?", name: "claimed but unverified", meaning: "Claimed, but no case proved anything, or only trivial ones did, or the harness failed."}],
  ["not-run", {symbol: "○", name: "not run", meaning: "Left out of this run, or on a device that was unavailable."}],
  ["not-claimed", {symbol: "·", name: "not claimed", meaning: "The device does not offer it."}],
]);

const WORST_FIRST = ["failing", "unverified", "declined", "partial", "known", "relaxed", "verified", "not-run", "not-claimed"];
const severity = (status) => WORST_FIRST.length - WORST_FIRST.indexOf(status);
const worstOf = (items) => items.reduce((a, b) => severity(b.status) > severity(a.status) ? b : a);
const conforms = ({status}) => ["verified", "relaxed", "known"].includes(status);
const statusName = (status) => STATUSES.get(status).name;

const mark = (status) =>
  element("span", {"class": `mark ${status}`, "aria-hidden": true}, STATUSES.get(status).symbol);

function badge(status, text = statusName(status)) {
  return element("span", {class: `badge ${status}`},
    element("span", {"aria-hidden": true}, STATUSES.get(status).symbol), text);
}

const CONCLUSIONS = new Map([["conforms", "verified"], ["fails", "failing"], ["no verdict", "unverified"]]);
const conclusionStatus = (word) => CONCLUSIONS.get(word) ?? "not-run";

const VERDICTS = new Map([
  ["pass", "verified"], ["relaxed", "relaxed"], ["known", "known"],
  ["fail", "failing"], ["crash", "failing"], ["timeout", "failing"],
  ["unsupported", "declined"], ["skipped", "not-run"],
]);
const verdictStatus = (verdict) => VERDICTS.get(verdict) ?? "unverified";

// Pairs of a status and how many items have it, for the statuses that occur.
function statusCounts(items) {
  const groups = groupBy(items, (item) => item.status);
  return [...STATUSES.keys()].filter((status) => groups.has(status))
    .map((status) => [status, groups.get(status).length]);
}

function statusBar(items) {
  const counts = statusCounts(items);
  const label = counts.map(([status, count]) => `${grouped(count)} ${statusName(status)}`).join(", ");
  return element("div", {"class": "bar", "role": "img", "title": label, "aria-label": label},
    counts.map(([status, count]) => element("span", {class: status, style: `flex-grow: ${count}`})));
}
