// What a report and a sweep share: navigation, theme, and the heading with the verdict.

function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const setDark = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    control.textContent = dark ? "Light" : "Dark";
    control.setAttribute("aria-label", `${control.textContent} theme`);
  };
  const control = button("", () => setDark(root.dataset.theme !== "dark"));
  control.id = "theme";
  system.addEventListener("change", () => setDark(system.matches));
  setDark(system.matches);
  return control;
}

// Each section is an id, a title and its contents. The first brings its own heading.
function showSections(run, sections) {
  document.title = `opconform: ${run.conclusion}`;
  fill(document.querySelector("nav"),
    element("strong", {}, "opconform"),
    element("div", {class: "links"}, sections.map(([id, title]) => element("a", {href: `#${id}`}, title))),
    themeButton());
  fill(document.querySelector("main"), sections.map(([id, title, contents], i) =>
    element("section", {id, "aria-label": title}, i > 0 && element("h2", {}, title), contents)));
}

function runHeading(run, headline, facts) {
  const common = [`seed ${run.seed}`, run.strict && "strict", durationText(run.seconds)];
  return element("header", {},
    element("h1", {}, badge(conclusionStatus(run.conclusion), run.conclusion), " ", headline),
    note(separated([...facts, ...common], " · ")));
}

const callout = (status, ...children) =>
  element("div", {class: "callout"}, mark(status), element("div", {}, children));

// What keeps a reader from taking the run for a whole one.
function partialRunCallouts(run) {
  return [
    !run.complete && callout("unverified", "The run was cut short, so these results are incomplete."),
    run.shards && callout("not-run", `This is ${shardsText(run.shards)}. Only all shards together give a verdict.`),
  ];
}
