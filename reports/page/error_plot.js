// Error against input magnitude, with the bound drawn in. A bin is {from, to, error, bound}.

const PLOT = {width: 460, height: 220, left: 52, right: 446, top: 14, bottom: 178};
const EXPONENT_TICKS = [0, 128, 16, 1024, 64, 8, 32, 4, 256, 2, 12].flatMap((tick) => distinct([tick, -tick || 0]));
const DECADE_TICKS = [0, 3, -1, 1, 2, 6, 9, -2, -3, 15, 30, 100, 300, 4, 5, 12, 20, 50];

const binsOf = (record) => record.errors.map(([from, to, error, bound]) => ({from, to, error, bound}));
const isBeyond = (bin) => bin.wrong === undefined ? bin.error > bin.bound : bin.wrong > 0;

// Even near 0 and compressed beyond `knee`, so that 1e300 leaves room for the figures near 1.
function compressedScale(low, high, start, end, knee) {
  const warp = (value) => Math.asinh(value / knee);
  const scale = (value) => {
    const clamped = Math.min(Math.max(value, low), high);
    return start + (end - start) * (warp(clamped) - warp(low)) / (warp(high) - warp(low));
  };
  return Object.assign(scale, {low, high});
}

// Plots that share these axes can be compared by eye.
function plotAxes(bins) {
  const decades = bins.flatMap((bin) => [bin.error, bin.bound]).filter((ulps) => ulps > 0).map(Math.log10);
  const lowest = Math.max(Math.floor(smallest([-1, ...decades])), -3);
  const highest = Math.ceil(largest([0.5, ...decades]) + 0.05);
  const from = smallest([-2, ...bins.map((bin) => bin.from)]);
  const to = largest([2, ...bins.map((bin) => bin.to)]);
  return {
    x: compressedScale(from, to, PLOT.left, PLOT.right, 12),
    y: compressedScale(lowest, highest, PLOT.bottom, PLOT.top, 3),
  };
}

// Takes candidates in order of preference, as long as they stay `gap` apart.
function ticksOf(scale, candidates, gap) {
  const ticks = [];
  for (const tick of [...candidates, scale.low, scale.high]) {
    const fits = ticks.every((other) => Math.abs(scale(other) - scale(tick)) >= gap);
    if (fits && tick >= scale.low && tick <= scale.high) ticks.push(tick);
  }
  return ticks;
}

const signed = (exponent) => String(exponent).replace("-", "−");
const power = (base, exponent) => [base, drawn("tspan", {dy: -4, class: "exponent"}, signed(exponent))];
const binRange = ({from, to}) =>
  ["2", element("sup", {}, signed(from)), " to 2", element("sup", {}, signed(to))];

function plotGrid({x, y}, across) {
  const {left, right, top, bottom} = PLOT;
  const label = (at, anchor, text) => drawn("text", {...at, "text-anchor": anchor}, text);
  return [
    ticksOf(y, DECADE_TICKS, 17).map((decade) => [
      drawn("path", {class: "rule", d: `M${left} ${y(decade)}H${right}`}),
      label({x: left - 6, y: y(decade) + 4}, "end", Math.abs(decade) < 3 ? figure(10 ** decade) : power("10", decade)),
    ]),
    ticksOf(x, EXPONENT_TICKS, 36).map((exponent) => [
      drawn("path", {class: "axis", d: `M${x(exponent)} ${bottom}v4`}),
      label({x: x(exponent), y: bottom + 18}, "middle", exponent === 0 ? "1" : power("2", exponent)),
    ]),
    drawn("path", {class: "axis", d: `M${left} ${bottom}H${right}`}),
    label({x: (left + right) / 2, y: PLOT.height - 5}, "middle", across),
    label({transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`}, "middle", "error in ULPs"),
  ];
}

// One path per layer, since a sweep of float64 has thousands of bins.
function plotMarks(bins, {x, y}) {
  const height = (ulps) => Math.min(y(Math.log10(ulps)), PLOT.bottom - 1.5);
  const column = (bin, top, bottom) => {
    const gap = bins.length < 60 ? 0.6 : 0;
    const start = x(bin.from) + gap;
    return `M${start} ${bottom}V${top}H${Math.max(x(bin.to) - gap, start + 0.8)}V${bottom}z`;
  };
  const inexact = bins.filter((bin) => bin.error > 0);
  const beyond = bins.filter(isBeyond);
  const step = (bin, i) =>
    `${inexact[i - 1]?.to === bin.from ? "L" : "M"}${x(bin.from)} ${height(bin.bound)}H${x(bin.to)}`;
  const pointer = (bin) => `M${(x(bin.from) + x(bin.to)) / 2} ${height(bin.error) - 3}l-3 -5h6z`;
  const layer = (name, parts) => parts.length > 0 && drawn("path", {class: name, d: parts.join("")});
  return [
    layer("exact", bins.filter((bin) => bin.error === 0).map((bin) => column(bin, PLOT.bottom - 2, PLOT.bottom))),
    layer("within", inexact.map((bin) => column(bin, height(bin.error), PLOT.bottom))),
    layer("beyond", beyond.map((bin) => column(bin, height(bin.error), height(bin.bound)) + pointer(bin))),
    layer("bound", inexact.map(step)),
  ];
}

function binText(bin) {
  const error = bin.error > 0 && `${figure(bin.error)} ULP, bound ${figure(bin.bound)}`;
  const wrong = bin.wrong > 0 && `${grouped(bin.wrong)} of ${counted(bin.inputs, "input")} beyond it`;
  return [error, wrong].filter(Boolean).join("; ") || "exact";
}

function plotLegend(bins) {
  const entry = (style, text) => element("span", {}, element("i", {class: `key ${style}`}), text);
  return [
    entry("within", "error"),
    entry("bound", "strict bound"),
    bins.some(isBeyond) && entry("beyond", "beyond it"),
    bins.some((bin) => bin.error === 0) && entry("exact", "exact"),
  ];
}

// What lies beyond the bound is red, unless the status of the results excuses it.
const excessStyle = (status) => ["relaxed", "known"].includes(status) ? status : "failing";

function errorPlot(title, unsorted, status, axes = plotAxes(unsorted), across = "magnitude of the input") {
  const bins = [...unsorted].sort((a, b) => a.from - b.from);
  const legend = plotLegend(bins);
  const readout = element("div", {class: "readout"}, legend);
  const point = (event) => {
    const box = picture.getBoundingClientRect();
    const at = (event.clientX - box.left) * PLOT.width / box.width;
    const bin = bins.find(({from, to}) => axes.x(from) <= at && at <= axes.x(to));
    fill(readout, bin ? element("span", {}, binRange(bin), `: ${binText(bin)}`) : legend);
  };
  const picture = drawn("svg", {
    "class": "plot", "viewBox": `0 0 ${PLOT.width} ${PLOT.height}`, "role": "img",
    "aria-label": `Error by magnitude: beyond the strict bound in ${bins.filter(isBeyond).length} of ${counted(bins.length, "range")}`,
    "onpointermove": point, "onpointerleave": () => fill(readout, legend),
  }, plotGrid(axes, across), plotMarks(bins, axes));
  const asTable = () =>
    table(["magnitude", "error"], bins, (bin) => [binRange(bin), [isBeyond(bin) && "▼ ", binText(bin)]], 50);
  return element("figure", {class: excessStyle(status)},
    element("figcaption", {}, title), picture, readout, disclosure("As a table", asTable));
}

const cellPlot = ({record, status}) =>
  record?.errors.length > 0 && errorPlot("Error by input magnitude", binsOf(record), status);
