// A finding's graph, as its text and as a picture. Values flow downwards.

const GRAPH_BOX = {height: 36, gap: 14, rowGap: 30, letter: 6.8, padding: 16};

// Reads lines such as "t1: float32 [2, 3] = softmax(x1, axis=0)" and "return t1".
function graphNodes(lines) {
  const nodes = [];
  const byName = new Map();
  for (const line of lines) {
    const [, results, op, list] = line.match(/^(.*?) = ([\w.]+)\((.*)\)$/) ?? [null, line];
    const values = [...results.matchAll(/(\w+): (\w+ \[[^\]]*\])/g)];
    const isReturn = line.startsWith("return ");
    if (values.length === 0 && !isReturn) continue;
    const words = isReturn ? line.slice("return ".length) : list ?? "";
    const sources = words.split(", ").filter((word) => byName.has(word)).map((name) => byName.get(name));
    const node = {
      line,
      sources,
      kind: isReturn ? "outputs" : op ? "step" : line.includes(", constant") ? "constant" : "input",
      title: isReturn ? "return" : op ?? values[0][1],
      detail: isReturn ? words : values.map(([, name, type]) => op ? `${name}: ${type}` : type).join("; "),
      row: Math.max(-1, ...sources.map((source) => source.row)) + 1,
    };
    for (const [, name] of values) byName.set(name, node);
    nodes.push(node);
  }
  return nodes;
}

// Gives each node its place, and returns the size of the picture.
function layOutGraph(nodes) {
  // An input sits just above its first reader, so that its arrow is short.
  for (const node of nodes.filter(({sources}) => sources.length === 0)) {
    const readers = nodes.filter(({sources}) => sources.includes(node));
    if (readers.length > 0) node.row = Math.min(...readers.map(({row}) => row)) - 1;
  }
  const rows = [...new Set(nodes.map(({row}) => row))].map((row) => nodes.filter((node) => node.row === row));
  let width = 0;
  for (const row of rows) {
    let x = 1;
    for (const node of row.sort((a, b) => (b.kind === "step") - (a.kind === "step"))) {
      node.width = GRAPH_BOX.padding + GRAPH_BOX.letter * Math.max(node.title.length, node.detail.length);
      node.x = x;
      node.y = 1 + node.row * (GRAPH_BOX.height + GRAPH_BOX.rowGap);
      x += node.width + GRAPH_BOX.gap;
    }
    width = Math.max(width, x);
  }
  return {width, height: Math.max(...nodes.map(({y}) => y)) + GRAPH_BOX.height + 1};
}

function graphArrow(source, node, index, detour) {
  const [fromX, fromY] = [source.x + source.width / 2, source.y + GRAPH_BOX.height];
  const [toX, toY] = [node.x + node.width * (index + 1) / (node.sources.length + 1), node.y];
  const half = GRAPH_BOX.rowGap / 2;
  // An arrow that skips a row goes round the left of it.
  const route = node.row - source.row > 1
    ? `V${fromY + half / 2}H${detour}V${toY - half}H${toX}V${toY}`
    : `C${fromX} ${fromY + half} ${toX} ${toY - half} ${toX} ${toY}`;
  return drawn("path", {class: "arrow", d: `M${fromX} ${fromY}${route}m-3 -5l3 5l3 -5`});
}

function graphPicture(lines) {
  const nodes = graphNodes(lines);
  if (nodes.length === 0) return null;
  const {width, height} = layOutGraph(nodes);
  let left = 0;
  const arrows = nodes.flatMap((node) => node.sources.map((source, i) =>
    graphArrow(source, node, i, node.row - source.row > 1 ? left -= 8 : 0)));
  const boxes = nodes.map(({x, y, width: own, kind, title, detail, line}) => drawn("g", {class: kind},
    drawn("title", {}, line),
    drawn("rect", {x, y, width: own, height: GRAPH_BOX.height, rx: kind === "step" ? 3 : 12}),
    drawn("text", {class: "name", x: x + own / 2, y: y + 15}, title),
    drawn("text", {x: x + own / 2, y: y + 29}, detail)));
  const box = `${left - 2} 0 ${width - left} ${height}`;
  return element("figure", {}, element("figcaption", {}, "The smallest graph that fails"),
    drawn("svg", {"class": "graph", "viewBox": box, "width": width - left, "role": "img", "aria-label": lines.join(". ")},
      arrows, boxes));
}
