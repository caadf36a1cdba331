// Names come from plugins and may be "__proto__", so they key Maps and never objects.

const keyOf = (...parts) => JSON.stringify(parts);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const distinct = (items) => [...new Set(items)];

function groupBy(items, keyFor) {
  const groups = new Map();
  for (const item of items) {
    const key = keyFor(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const groupsOf = (items, keyFor) => [...groupBy(items, keyFor).values()];

// Whether every word of a search occurs in one of the texts.
function matchesSearch(search, ...texts) {
  const haystack = texts.join(" ").toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => haystack.includes(word));
}
