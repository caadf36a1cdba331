// The view of `opconform sweep`: every input of a unary op, by binade.

function sweepStatus({counts}) {
  if (counts.fail + counts.crash + counts.timeout > 0) return "failing";
  if (counts.error > 0) return "unverified";
  if (counts.known > 0) return "known";
  if (counts.relaxed > 0) return "relaxed";
  if (counts.pass > 0) return "verified";
  if (counts.unsupported > 0) return "declined";
  return counts.unconstrained > 0 ? "unverified" : "not-run";
}

const sweepVariant = (sweep) => [sweep.dtype, sweep.mode, sweep.attributes].filter(Boolean).join(" ");

function binadePlots({binades, status}) {
  const axes = plotAxes(binades);
  return pictures([["Negative inputs", true], ["Positive inputs", false]].map(([title, negative]) => {
    const side = binades.filter((binade) => binade.negative === negative);
    return side.length > 0 && errorPlot(title, side, status, axes, "magnitude of the input, by binade");
  }));
}

function sweepFailure(failure) {
  return element("div", {class: "finding"},
    element("p", {}, findingBadge(failure), muted(` ${counted(failure.inputs, "input")}`)),
    findingFacts(failure));
}

function sweepDetails(sweep) {
  const {worst, specials} = sweep;
  return [
    definitions([
      ["inputs", `${grouped(sweep.inputs)}, ${sweep.exhaustive ? "every bit pattern" : "not every bit pattern"}`],
      ["verdicts", countsText(sweep.counts)],
      ["implementations", sweep.implementations.join(", ")],
      ["worst error", worst && [`${figure(worst.ulp)} ULP at `, code(`x = ${worst.x}: got ${worst.got}, want ${worst.want}`)]],
      ["strict bound used", worst && shareText(sweep.bound_used)],
      ["replay the worst", worst?.replay && copyable(worst.replay)],
    ]),
    binadePlots(sweep),
    sweep.failures.map(sweepFailure),
    specials.length > 0 && disclosure(counted(specials.length, "special value"),
      () => table(["x", "got", "want", "verdict"], specials, ({x, got, want, verdict}) =>
        [code(x), code(got), code(want), badge(verdictStatus(verdict), verdict)]),
      specials.some(({verdict}) => verdict !== "pass")),
  ];
}

function sweepEntry(sweep, open) {
  const accuracy = sweep.worst
    ? `${figure(sweep.worst.ulp)} ULP at worst, ${shareText(sweep.bound_used)}${sweep.bound_used > 1 ? "" : " of"} the bound`
    : "no error measured";
  return disclosure([
    element("span", {class: "kind"}, badge(sweep.status)),
    element("span", {class: "subject"}, element("strong", {}, sweep.op), muted(" on "), sweep.device),
    element("span", {class: "gist"}, sweepVariant(sweep)),
    muted(accuracy),
  ], () => sweepDetails(sweep), open);
}

function sweepsSection(sweeps) {
  const list = element("div", {});
  const draw = (search) => {
    const found = sweeps.filter((sweep) =>
      matchesSearch(search, sweep.device, sweep.op, sweepVariant(sweep), statusName(sweep.status)));
    fill(list, found.length === 0 ? note("No sweep matches.") : longList(found, 50, (sweep, i) => sweepEntry(sweep, i === 0)));
  };
  draw("");
  const search = searchBox("Search sweeps", () => draw(search.value));
  onSlash(() => search.focus());
  return [
    note("Worst first. Each bar is the input of its binade that used most of its strict bound. " +
      "The axes are compressed far from 1."),
    sweeps.length > 1 && element("div", {class: "toolbar"}, search),
    list,
  ];
}

function sweepHeadline(sweeps) {
  const [first] = sweeps;
  const failing = sweeps.filter((sweep) => sweep.status === "failing").length;
  if (sweeps.length === 1) return `Sweep of ${first.op} in ${first.dtype} on ${first.device}`;
  if (failing > 0) return `${failing} of ${counted(sweeps.length, "sweep")} ${failing === 1 ? "fails" : "fail"}`;
  return `${counted(sweeps.length, "sweep")} of ${counted(distinct(sweeps.map((sweep) => sweep.op)).length, "op")}`;
}

function showSweeps({run, sweeps: unsorted}) {
  const sweeps = unsorted.map((sweep) => ({...sweep, status: sweepStatus(sweep)}))
    .sort((a, b) => severity(b.status) - severity(a.status) || b.bound_used - a.bound_used);
  const inputs = total(sweeps.map((sweep) => sweep.inputs));
  showSections(run, [
    ["verdict", "Verdict", [
      runHeading(run, sweepHeadline(sweeps), [counted(inputs, "input"), `opconform ${run.opconform}`]),
      run.reasons.map((reason) => callout(conclusionStatus(run.conclusion), reason)),
      partialRunCallouts(run),
      sweeps.length > 1 && [statusBar(sweeps), element("div", {class: "tally"}, statusCounts(sweeps).map(([status, count]) =>
        element("span", {}, mark(status), `${grouped(count)} ${statusName(status)}`)))],
    ]],
    ["sweeps", "Sweeps", sweepsSection(sweeps)],
  ]);
}
