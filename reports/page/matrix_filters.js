// The controls above the matrix. They are mirrored in the address, so that a view can be shared.

class MatrixFilters {
  #fields;
  #statuses = new Map();
  #wholeCatalogue;

  constructor(results, redraw) {
    const changed = () => {
      replaceAddress(this.#address());
      redraw();
    };
    const any = (name, values) => [name, menu(name, [["", `Any ${name}`], ...values], changed)];
    this.#fields = new Map([
      ["search", searchBox("Search ops  /", changed)],
      any("device", results.devices.keys()),
      any("dtype", inDtypeOrder(results.catalogue.flatMap((op) => op.dtypes))),
      any("direction", DIRECTIONS),
      any("mode", MODES),
    ]);
    this.#fields.get("search").setAttribute("aria-label", "Search ops and families");
    this.#wholeCatalogue = element("input", {type: "checkbox", name: "catalogue", onchange: changed});

    const chips = [...STATUSES].map(([status, {name, meaning}]) => {
      const box = element("input", {type: "checkbox", name: status, onchange: changed});
      const count = muted();
      this.#statuses.set(status, {box, count});
      return element("label", {class: "chip", title: meaning}, box, mark(status), name, count);
    });
    const reset = () => {
      this.read(new URLSearchParams());
      changed();
    };
    this.nodes = [
      element("div", {class: "toolbar"}, [...this.#fields.values()],
        results.report.ops.length < results.catalogue.length &&
          element("label", {}, this.#wholeCatalogue, " Also ops that were not selected"),
        button("Reset", reset)),
      element("div", {"class": "chips", "role": "group", "aria-label": "Show only these statuses"}, chips),
    ];
  }

  get values() {
    return {
      ...Object.fromEntries([...this.#fields].map(([name, field]) => [name, field.value])),
      statuses: [...this.#statuses].filter(([, {box}]) => box.checked).map(([status]) => status),
      wholeCatalogue: this.#wholeCatalogue.checked,
    };
  }

  read(parameters) {
    for (const [name, field] of this.#fields) {
      field.value = parameters.get(name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    const statuses = parameters.get("status")?.split(" ") ?? [];
    for (const [status, {box}] of this.#statuses) box.checked = statuses.includes(status);
    this.#wholeCatalogue.checked = parameters.has("catalogue");
  }

  showCounts(cells) {
    const counts = new Map(statusCounts(cells));
    for (const [status, {count}] of this.#statuses) fill(count, counts.has(status) && grouped(counts.get(status)));
  }

  focusSearch() {
    this.#fields.get("search").focus();
  }

  #address() {
    const {statuses, wholeCatalogue, ...fields} = this.values;
    return address("matrix", {...fields, status: statuses.join(" "), catalogue: wholeCatalogue && "all"});
  }
}
