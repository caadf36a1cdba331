// The report, indexed, with a status for every cell that could exist.

const DIRECTIONS = ["forward", "backward"];
const MODES = ["eager", "graph"];
const SHAPE_CLASSES = new Map([["scalar", "0-D"], ["empty", "empty"], ["strided", "strided"], ["large", "large"]]);

const cellKey = (cell) => keyOf(cell.device, cell.op, cell.dtype, cell.direction, cell.mode);
const dtypesOf = (op, direction) => direction === "forward" ? op.dtypes : op.backward;

function shownStatus(cell, run) {
  const nothingRan = total(Object.values(cell.counts)) === cell.counts.skipped;
  if (!run.complete && nothingRan) return "not-run";
  // Another shard may hold the cases that verify the cell.
  if (run.shards && ["unverified", "partial"].includes(cell.status) && cell.counts.error === 0) return "not-run";
  return cell.status;
}

function* claimsOf(device) {
  for (const [op, directions] of Object.entries(device.claims)) {
    for (const [direction, modes] of Object.entries(directions)) {
      for (const [mode, dtypes] of Object.entries(modes)) {
        for (const dtype of dtypes) yield {device: device.name, op, dtype, direction, mode};
      }
    }
  }
}

const isExtension = (name) => name.includes(".");

// A cell here is the five parts of its key, its `status`, and the report's `record` if it has one.
class Results {
  #cells = new Map();
  #byDevice;
  #findings;

  constructor(report) {
    this.report = report;
    this.catalogue = report.catalogue;
    this.plainOps = this.catalogue.filter((op) => !isExtension(op.name));
    this.extensions = this.catalogue.filter((op) => isExtension(op.name));
    this.ops = new Map(this.catalogue.map((op) => [op.name, op]));
    const rank = (device) => severity(conclusionStatus(device.conclusion));
    const worstFirst = [...report.devices].sort((a, b) => rank(b) - rank(a));
    this.devices = new Map(worstFirst.map((device) => [device.name, device]));
    this.available = worstFirst.filter((device) => device.available);
    for (const device of report.devices) {
      for (const claim of claimsOf(device)) this.#cells.set(cellKey(claim), {...claim, status: "not-run"});
    }
    for (const record of report.cells) {
      const {device, op, dtype, direction, mode} = record;
      const status = shownStatus(record, report.run);
      this.#cells.set(cellKey(record), {device, op, dtype, direction, mode, status, record});
    }
    this.#byDevice = groupBy(this.#cells.values(), (cell) => cell.device);
    this.#findings = groupBy(report.findings, cellKey);
  }

  claimedBy(device) {
    return this.#byDevice.get(device) ?? [];
  }

  selectedOn(device) {
    return this.claimedBy(device).filter((cell) => cell.record);
  }

  findingsOf(cell) {
    return this.#findings.get(cellKey(cell)) ?? [];
  }

  cell(key) {
    return this.#cells.get(cellKey(key)) ??
      {...key, status: this.devices.get(key.device)?.available ? "not-claimed" : "not-run"};
  }

  // The claimed ones among these modes, or else one cell without a mode that stands for them all.
  inModes(device, op, dtype, direction, modes = MODES) {
    const claimed = modes.map((mode) => this.#cells.get(keyOf(device, op, dtype, direction, mode))).filter(Boolean);
    return claimed.length > 0 ? claimed : [this.cell({device, op, dtype, direction, mode: ""})];
  }

  // Each dtype and direction of an op, as the worst of its modes.
  signatures(device, op) {
    return DIRECTIONS.flatMap((direction) => inDtypeOrder(dtypesOf(op, direction)).map((dtype) =>
      worstOf(this.inModes(device, op.name, dtype, direction))));
  }
}
