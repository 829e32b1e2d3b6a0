// Filters, sorts and pages the table. The whole view is kept in the URL's fragment, so that it can
// be linked to and Back restores it: #q=lid&rule=open-boundary&hide=note&sort=-size, or #row=ID.

const PAGE = 200; // Rows shown at a time. Laying out thousands would stall each keystroke.
const form = document.querySelector("#filters");
const search = form.querySelector("[type=search]");
const menu = form.querySelector("select");
const chips = [...form.querySelectorAll("[type=checkbox]")];
const reset = document.querySelector("#reset");
const more = document.querySelector("#more");
const headers = [...document.querySelectorAll("th[data-key]")];
const body = document.querySelector("tbody");
const names = new Intl.Collator("en", { numeric: true });
const worstFirst = [...body.rows].map((element) => ({
  element,
  id: element.dataset.row,
  label: element.dataset.label,
  choice: element.querySelector(".menu").textContent,
  text: element.textContent.toLowerCase(),
}));

let view = new URLSearchParams();
let limit = PAGE;
let rows = worstFirst;
let sortedBy = null;
let typing = false; // One search makes one entry in the history, however many keys it takes.

const isQuiet = (chip) => chip.parentElement.matches(".quiet");
const number = (count) => count.toLocaleString("en");

/** Quiet rows, such as clean files, start hidden unless they are looked for or are all there is. */
function isShownByDefault(chip) {
  const lookedFor = view.has("q") || (view.has(menu.name) && chip.value === view.get(menu.name));
  return !isQuiet(chip) || lookedFor || view.has("row") || chips.every(isQuiet);
}

function isShown(chip) {
  const listed = (key) => view.getAll(key).includes(chip.value);
  return listed("show") || (isShownByDefault(chip) && !listed("hide"));
}

function sortRows() {
  if (sortedBy === view.get("sort")) return;
  sortedBy = view.get("sort");
  const header = headers.find((each) => each.dataset.key === sortedBy?.replace(/^-/, ""));
  for (const each of headers) each.removeAttribute("aria-sort");
  rows = [...worstFirst];
  if (header) {
    const sign = sortedBy.startsWith("-") ? -1 : 1;
    const cell = (row) => row.element.cells[header.cellIndex];
    const value = (row) => Number(cell(row).dataset.value ?? -1);
    const compare = header.matches(".number, .label")
      ? (a, b) => value(a) - value(b)
      : (a, b) => names.compare(cell(a).textContent, cell(b).textContent);
    rows.sort((a, b) => sign * compare(a, b));
    header.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
  }
  for (const row of rows) body.append(row.element);
}

/** Unfolds the lists of a row that is linked to, and those that hold a word that is searched for. */
function unfold(row, words) {
  for (const details of row.element.querySelectorAll("details")) {
    const text = details.lastElementChild.textContent.toLowerCase();
    details.open = view.has("row") || words.some((word) => text.includes(word));
  }
}

function counterText(shown, matching) {
  if (view.has("row") && !rows.some((row) => row.id === view.get("row"))) {
    return "The row in the link is not in this report.";
  }
  const hidden = rows.length - matching;
  const text = `Showing ${number(shown)} of ${number(matching)} row${matching === 1 ? "" : "s"}.`;
  return hidden ? `${text} The filter hides ${number(hidden)} more.` : text;
}

function render(most = limit) {
  sortRows();
  const words = (view.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const found = rows.filter(
    (row) =>
      (!view.has("row") || row.id === view.get("row")) &&
      (!view.has(menu.name) || row.choice === view.get(menu.name)) &&
      words.every((word) => row.text.includes(word)),
  );
  for (const chip of chips) {
    chip.checked = isShown(chip);
    const own = found.filter((row) => row.label === chip.value);
    chip.nextElementSibling.textContent = number(own.length);
  }
  const labels = new Set(chips.filter((chip) => chip.checked).map((chip) => chip.value));
  const matching = found.filter((row) => labels.has(row.label));
  const shown = new Set(matching.slice(0, most));
  for (const row of rows) row.element.hidden = !shown.has(row);
  if (words.length || view.has("row")) for (const row of shown) unfold(row, words);
  if (search.value.trim() !== (view.get("q") ?? "")) search.value = view.get("q") ?? "";
  menu.value = view.get(menu.name) ?? "";
  more.hidden = shown.size === matching.length;
  reset.hidden = [...view.keys()].every((key) => key === "sort");
  document.querySelector("output").value = counterText(shown.size, matching.length);
}

/** Shows `view` as a new entry in the history, and keeps the reader's place in the one it leaves. */
function navigate({ replace = false } = {}) {
  const place = { limit, scroll: scrollY, row: document.activeElement.closest("tr")?.dataset.row };
  limit = PAGE;
  typing = false;
  render();
  if (!replace) history.replaceState(place, "");
  history[replace ? "replaceState" : "pushState"](null, "", `#${view}`);
}

function filterBy(key, value, options) {
  view.delete("row");
  if (value) view.set(key, value);
  else view.delete(key);
  navigate(options);
}

function restore() {
  const place = history.state;
  view = new URLSearchParams(location.hash.slice(1));
  limit = place?.limit ?? PAGE;
  typing = false;
  render();
  if (!place) return;
  rows.find((row) => row.id === place.row)?.element.querySelector(".link").focus();
  scrollTo(0, place.scroll);
}

for (const choice of [...new Set(rows.map((row) => row.choice))].filter(Boolean).sort()) {
  menu.add(new Option(choice));
}
menu.onchange = () => filterBy(menu.name, menu.value);
search.oninput = () => {
  filterBy("q", search.value.trim(), { replace: typing });
  typing = true;
};
search.onchange = () => (typing = false);
form.onsubmit = (event) => event.preventDefault();
for (const chip of chips) {
  chip.onchange = () => {
    view.delete("row");
    view.delete("show", chip.value);
    view.delete("hide", chip.value);
    if (chip.checked !== isShownByDefault(chip)) view.append(chip.checked ? "show" : "hide", chip.value);
    navigate();
  };
}
for (const header of headers) {
  header.onclick = () => {
    const before = header.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : header.matches(".number");
    view.set("sort", (descending ? "-" : "") + header.dataset.key);
    navigate();
  };
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  view = new URLSearchParams(link.hash.slice(1));
  navigate();
  if (link === reset) chips[0].focus();
});
more.onclick = () => {
  const firstNew = limit;
  limit += PAGE;
  render();
  body.querySelectorAll("tr:not([hidden]) .link")[firstNew].focus();
};
addEventListener("popstate", restore);
addEventListener("beforeprint", () => render(Infinity));
addEventListener("afterprint", () => render());
restore();
