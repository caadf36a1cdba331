// Builders of elements. Text from specs and plugins only ever becomes text nodes, never markup.

// Children may be nested lists, and those that are empty or false are left out.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

const element = (tag, attributes, ...children) =>
  furnish(document.createElement(tag), attributes, children);

const drawn = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const code = (text) => element("code", {}, text);
const muted = (...children) => element("span", {class: "muted"}, children);
const note = (...children) => element("p", {class: "note"}, children);
const heading = (...children) => element("h3", {}, children);
const panel = (...children) => element("div", {class: "panel"}, children);
const button = (label, onclick) => element("button", {class: "control", onclick}, label);
const lines = (items) => items.map((item) => element("div", {}, item));
const separated = (items, separator) =>
  items.filter(Boolean).map((item, i) => [i > 0 && separator, item]);

// Rows without a value are left out.
function definitions(rows) {
  const given = rows.filter(([, value]) => [value].flat().some(Boolean));
  return element("dl", {}, given.map(([term, value]) =>
    [element("dt", {}, term), element("dd", {}, value)]));
}

// Builds its contents when it is first opened, so that a long report loads quickly.
function disclosure(summary, contents, open = false) {
  const body = element("div", {class: "disclosed"});
  const build = () => body.hasChildNodes() || fill(body, contents());
  const node = element("details", {ontoggle: build}, element("summary", {}, summary), body);
  node.open = open;
  if (open) build();
  return node;
}

// Shows the first `count` items in `container`, and returns a button that adds more.
function inPortions(container, items, count, render) {
  let shown = 0;
  const show = (more) => {
    const nodes = items.slice(shown, shown + more).map((item, i) => render(item, shown + i));
    container.append(...nodes);
    shown += nodes.length;
    control.textContent = `Show more (${grouped(items.length - shown)} left)`;
    control.hidden = shown === items.length;
    return nodes;
  };
  const control = button("", () => {
    const [first] = show(200);
    (first.querySelector("summary, a, button") ?? first).focus();
  });
  control.classList.add("more");
  show(count);
  return control;
}

function longList(items, count, render, style = "list") {
  const list = element("div", {class: style});
  return [list, inPortions(list, items, count, render)];
}

// `cellsOf` gives an item's row, whose first entry is its header.
function table(columns, items, cellsOf, count = Infinity) {
  const body = element("tbody", {});
  const more = inPortions(body, items, count, (item) => element("tr", {},
    cellsOf(item).map((cell, i) => i === 0 ? element("th", {scope: "row"}, cell) : element("td", {}, cell))));
  const head = element("tr", {}, columns.map((column) => element("th", {scope: "col"}, column)));
  return [
    element("div", {class: "sideways"}, element("table", {class: "plain"}, element("thead", {}, head), body)),
    more,
  ];
}

// Each option is a value, or a value and its label.
function menu(name, options, onchange) {
  return element("select", {"class": "control", "name": name, "aria-label": name, onchange},
    options.map((option) => {
      const [value, label = value] = [option].flat();
      return element("option", {value}, label);
    }));
}

const searchBox = (label, oninput) => element("input",
  {"class": "control", "type": "search", "placeholder": label, "aria-label": label, oninput});

// A row of buttons, and below it what `render` makes of the chosen item.
function switcher(items, labelOf, render) {
  const body = element("div", {});
  const choose = (index) => {
    buttons.forEach((node, i) => node.setAttribute("aria-pressed", i === index));
    fill(body, render(items[index]));
  };
  const buttons = items.map((item, i) =>
    element("button", {class: "chip", onclick: () => choose(i)}, labelOf(item)));
  choose(0);
  return [element("div", {class: "chips"}, buttons), body];
}

function copyable(text) {
  const shown = code(text);
  const copy = async () => {
    getSelection().selectAllChildren(shown);
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A CI server that serves the page without TLS has no clipboard API.
      copied = document.execCommand("copy");
    }
    control.textContent = copied ? "Copied" : "Press Ctrl+C";
    setTimeout(() => fill(control, "Copy"), 2000);
  };
  const control = element("button", {"class": "control", "aria-live": "polite", "onclick": copy}, "Copy");
  return element("div", {class: "copyable"}, shown, control);
}
