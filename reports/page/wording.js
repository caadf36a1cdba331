// Numbers and names as text.

const NUMBER_FORMAT = new Intl.NumberFormat("en-US");
const grouped = (number) => NUMBER_FORMAT.format(number);
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ");
const firstLine = (text) => text.split("\n", 1)[0];
const cellText = ({dtype, direction, mode}) => `${dtype} ${direction} ${mode}`.trim();

// Three digits, over the whole range of a double.
function figure(number) {
  const rounded = Number(number.toPrecision(3));
  const isPlain = rounded === 0 || (rounded >= 0.001 && rounded < 1e5);
  if (isPlain) return rounded < 1000 ? String(rounded) : grouped(rounded);
  return rounded.toExponential().replace("e+", "e");
}

function shareText(share) {
  if (share > 1) return share < 1.01 ? "over 1×" : `${figure(share)}×`;
  return share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

function durationText(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const occurring = (counts) => Object.entries(counts).filter(([, count]) => count > 0);
const countsText = (counts) =>
  occurring(counts).map(([name, count]) => `${grouped(count)} ${name}`).join(", ");

// As in "op atan, exp; dtype float32".
const patternsText = (patterns) =>
  Object.entries(patterns).map(([key, values]) => `${key} ${values.join(", ")}`).join("; ");

function shardsText({count, indices}) {
  return `${indices.length === 1 ? "shard" : "shards"} ${indices.join(", ")} of ${count}`;
}
