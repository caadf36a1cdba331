// Text from specs and plugins only ever becomes text nodes, never markup.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

// Children may be nested lists, and those that are empty or false are left out.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function definitions(rows) {
  const given = rows.filter(([, value]) => value);
  return element("dl", {}, given.map(([term, value]) =>
    [element("dt", {}, term), element("dd", {}, value)]));
}

// Builds its contents when it is first opened, so that a report with many findings loads quickly.
function disclosure(summary, contents, open = false) {
  const node = element("details", {}, element("summary", {}, summary));
  const build = () => node.children.length === 1 && node.append(...[contents()].flat());
  node.addEventListener("toggle", build);
  node.open = open;
  if (open) build();
  return node;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function countsText(counts) {
  const occurring = Object.entries(counts).filter(([, count]) => count > 0);
  return occurring.map(([name, count]) => `${grouped(count)} ${name}`).join(", ");
}

// From best to worst. Each has a symbol, so that nothing depends on colour.
const STATUSES = {
  verified: {symbol: "✓", meaning: "verified"},
  relaxed: {symbol: "≈", meaning: "needs a relaxation"},
  known: {symbol: "K", meaning: "known failure"},
  declined: {symbol: "–", meaning: "declined"},
  unverified: {symbol: "?", meaning: "claimed but unverified"},
  failing: {symbol: "✗", meaning: "failing"},
  unclaimed: {symbol: "·", meaning: "not claimed or not run"},
};

const badge = (status, text) => element("span", {class: `badge ${status}`}, text);
