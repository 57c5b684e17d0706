// The doubtful moments and the summary. Either may run to many thousands, so they are shown a page at a time.
const PAGE = 25;
const KINDS = {
  contact: ["Contacts", ([one, other]) => `${one} and ${other} touch`],
  hidden: ["Hidden", ([id]) => `${id} is hidden, so its place is a guess`],
  unsure: ["Low confidence", ([id]) => `low confidence in the heading of ${id}`],
  turn: ["Sudden turns", ([id]) => `${id} turns right round`],
  break: ["Breaks", ([one, other]) => `${other} begins where ${one} ended`],
  brief: ["Brief tracks", ([id]) => `${id} is seen only briefly`],
};
const percent = (share) => `${Math.round(100 * share)}%`;
const COLUMNS = [
  ["id", "Id", String],
  ["arena", "Arena", String],
  ["label", "Label", String],
  ["first", "First frame", whole],
  ["last", "Last frame", whole],
  ["rows", "Rows", whole],
  ["distance", `Distance, ${data.unit}`, figure],
  ["speed", `Mean speed, ${data.unit}/s`, figure],
  ["length", `Length, ${data.unit}`, figure],
  ["heading", "Mean heading", (degrees) => `${Math.round(degrees) % 360}°`],
  ["headed", "With a heading", percent],
  ["merged", "Touching or hidden", percent],
].filter(([key]) => key === "id" || tracks.some((track) => track[key] != null));

const doubts = data.doubts.map(([first, last, kind, ids, remedy]) => ({ first, last, kind, ids, remedy }));
const ticked = new Set();

function button(text, act) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, onclick: act });
}

// Returns a function that shows items in `list` from the page with the item at `place`.
function paged(id, list, render) {
  const [previous, label, next] = element(id).children;
  return function show(items, place = 0) {
    const start = place - (place % PAGE);
    list.replaceChildren(...items.slice(start, start + PAGE).map(render));
    list.scrollTop = 0;
    label.textContent = `${whole(start + 1)} to ${whole(Math.min(start + PAGE, items.length))} of ${whole(items.length)}`;
    element(id).hidden = items.length <= PAGE;
    for (const [control, to] of [[previous, start - PAGE], [next, start + PAGE]]) {
      const possible = to >= 0 && to < items.length;
      control.setAttribute("aria-disabled", !possible); // a button that is really disabled would lose the focus
      control.onclick = () => possible && show(items, to);
    }
  };
}

// Fills a command's box. Its button copies the command, or leaves it selected where the browser won't allow that.
function offer(box, remedies) {
  const [code, copy] = box.children;
  const label = (copy.dataset.label ??= copy.textContent);
  code.textContent = [data.command, ...remedies].join(" ");
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
    setTimeout(() => (copy.textContent = label), 1500);
  };
}

function doubtItem(doubt, visit) {
  const item = element("doubt").content.firstElementChild.cloneNode(true);
  const [tick, seek, command] = item.children;
  const frameRange = doubt.last > doubt.first ? `frames ${doubt.first}–${doubt.last}` : `frame ${doubt.first}`;
  seek.children[0].textContent = clock(doubt.first);
  seek.children[1].textContent = `${KINDS[doubt.kind][1](doubt.ids)}, ${frameRange}`;
  seek.onclick = () => {
    for (const other of item.parentElement.children) other.classList.toggle("now", other === item);
    visit(doubt);
  };
  tick.ariaLabel = `Add ${doubt.remedy} to the command for all`;
  tick.checked = ticked.has(doubt);
  tick.onchange = () => {
    ticked[tick.checked ? "add" : "delete"](doubt);
    offer(element("together"), [...ticked].map(({ remedy }) => remedy));
    element("together").hidden = !ticked.size;
  };
  offer(command, [doubt.remedy]);
  return item;
}

// Returns a function that lists the doubts about one track or all, of the kind chosen, from a frame on.
function doubtList(visit) {
  const show = paged("doubt-pages", element("doubts"), (doubt) => doubtItem(doubt, visit));
  for (const [kind, [name]] of Object.entries(KINDS)) {
    const count = doubts.filter((doubt) => doubt.kind === kind).length;
    if (count) element("kind").add(new Option(`${name} (${whole(count)})`, kind));
  }
  return (track, frame) => {
    const kind = element("kind").value;
    const listed = doubts.filter((doubt) => (!kind || doubt.kind === kind) && (!track || doubt.ids.includes(track.id)));
    show(listed, clamp(search(listed.map(({ first }) => first), frame), 0, Math.max(listed.length - 1, 0)));
  };
}

function summaryRow(track, follow) {
  const row = document.createElement("tr");
  row.style.setProperty("--swatch", track.colour);
  row.insertCell().append(button(track.id, () => follow(track)));
  for (const [key, , spell] of COLUMNS.slice(1)) row.insertCell().textContent = track[key] == null ? "" : spell(track[key]);
  return row;
}

function showSummary(follow) {
  const { tHead, tBodies } = element("summary");
  const show = paged("track-pages", tBodies[0], (track) => summaryRow(track, follow));
  for (const [key, name] of COLUMNS) {
    const cell = tHead.rows[0].appendChild(document.createElement("th"));
    const sort = () => {
      const sign = cell.ariaSort === "descending" ? 1 : -1;
      for (const other of tHead.rows[0].cells) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      show(tracks.toSorted((one, other) => sign * ((one[key] > other[key]) - (one[key] < other[key]))));
    };
    cell.append(button(name, sort));
  }
  show(tracks);
}
