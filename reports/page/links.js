// Addresses within the page, as in #cell?device=cpu&op=exp or #matrix?status=failing.

function address(place, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `#${place}?${query}` : `#${place}`;
}

const cellAddress = ({device, op, dtype, direction, mode}) =>
  address("cell", {device, op, dtype, direction, mode});

const cellLink = (cell, ...children) => element("a", {href: cellAddress(cell)}, children);

function currentAddress() {
  const [place, query] = location.hash.slice(1).split("?");
  return {place, parameters: new URLSearchParams(query)};
}

// Calls `visit` now, and whenever the reader follows a link or goes back.
function followAddress(visit) {
  addEventListener("hashchange", () => visit(currentAddress()));
  visit(currentAddress());
}

// Changes the address without a step in the history, and without a visit.
const replaceAddress = (hash) => history.replaceState(null, "", hash || location.href.split("#")[0]);
