// The matrix is one stop for the Tab key, and arrows move within it.

function neighbour(square, key) {
  const row = square.closest("tr");
  const inRow = [...row.querySelectorAll("a")];
  const inColumn = () => {
    const {cellIndex} = square.parentElement;
    return [...row.closest("table").rows].map((other) => other.cells[cellIndex]?.querySelector("a")).filter(Boolean);
  };
  const moved = (line, steps) => line[Math.min(Math.max(line.indexOf(square) + steps, 0), line.length - 1)];
  switch (key) {
    case "ArrowLeft": return moved(inRow, -1);
    case "ArrowRight": return moved(inRow, 1);
    case "Home": return inRow[0];
    case "End": return inRow.at(-1);
    case "ArrowUp": return moved(inColumn(), -1);
    case "ArrowDown": return moved(inColumn(), 1);
    case "PageUp": return moved(inColumn(), -15);
    case "PageDown": return moved(inColumn(), 15);
    default: return null;
  }
}

function withArrowKeys(grid) {
  let stop = grid.querySelector("a");
  if (stop) stop.tabIndex = 0;
  grid.addEventListener("focusin", ({target}) => {
    if (!target.matches("a")) return;
    stop.tabIndex = -1;
    stop = target;
    stop.tabIndex = 0;
  });
  grid.addEventListener("keydown", (event) => {
    const next = !event.altKey && !event.metaKey && event.target.matches("a") && neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return grid;
}

function onSlash(action) {
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select, dialog")) return;
    event.preventDefault();
    action();
  });
}
