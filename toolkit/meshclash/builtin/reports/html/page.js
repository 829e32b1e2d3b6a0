"use strict";

const PAGE = 200; // Rows shown at a time. Laying out thousands would stall each keystroke.
const form = document.querySelector("#filters");
const search = form.querySelector("[type=search]");
const menu = form.querySelector("select");
const more = document.querySelector("#more");
const body = document.querySelector("tbody");
const dialog = document.querySelector("dialog");
const names = new Intl.Collator("en", { numeric: true });
const worstFirst = [...body.rows].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
  choice: element.querySelector(".menu")?.textContent,
}));
let rows = worstFirst;

function show(most = PAGE) {
  const labels = new Set([...form.querySelectorAll("input:checked")].map((box) => box.value));
  const words = search.value.toLowerCase().split(/\s+/);
  const matching = rows.filter(
    (row) =>
      labels.has(row.element.dataset.label) &&
      (!menu?.value || row.choice === menu.value) &&
      words.every((word) => row.text.includes(word)),
  );
  const shown = new Set(matching.slice(0, most));
  for (const row of rows) row.element.hidden = !shown.has(row);
  more.hidden = matching.length <= most;
  more.onclick = () => show(most + PAGE);
  form.querySelector("output").value = `${matching.length} of ${rows.length}`;
}

function sortBy(header) {
  const { order } = header.dataset;
  const cell = (row) => row.element.cells[header.cellIndex];
  const value = (row) => Number(cell(row).dataset.value ?? 0);
  const compare = ["number", "ranked"].includes(order)
    ? (a, b) => value(a) - value(b)
    : (a, b) => names.compare(cell(a).textContent, cell(b).textContent);
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : order === "number";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  rows = [...worstFirst].sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  for (const row of rows) body.append(row.element);
  show();
}

function enlarge(picture) {
  dialog.querySelector("img").src = picture.src;
  dialog.querySelector("p").textContent = picture.closest("tr").querySelector("p").textContent;
  dialog.showModal();
}

for (const choice of [...new Set(rows.map((row) => row.choice))].filter(Boolean).sort()) {
  menu.add(new Option(choice));
}
for (const header of document.querySelectorAll("th[data-order]")) {
  header.onclick = () => sortBy(header);
}
for (const button of body.querySelectorAll("button")) {
  button.onclick = () => enlarge(button.querySelector("img"));
}
dialog.onclick = () => dialog.close();
form.oninput = () => show();
form.onsubmit = (event) => event.preventDefault();
show();
