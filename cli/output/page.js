"use strict";
const table = document.getElementById("kernels");
const body = table.tBodies[0];
const headers = [...table.tHead.rows[0].cells];

// A first click puts the greatest numbers, or the first names, on top.
function sortBy(header) {
  const numeric = header.classList.contains("number");
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : numeric;
  for (const other of headers) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const entries = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: numeric ? Number(cell.dataset.value) : cell.textContent };
  });
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  entries.sort((a, b) => (descending ? compare(b.key, a.key) : compare(a.key, b.key)));
  body.replaceChildren();
  for (const { row } of entries) body.append(row);
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));

document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of body.rows) {
    row.hidden = !(row.cells[0].title + " " + row.textContent).toLowerCase().includes(wanted);
    const link = row.querySelector("a");
    if (link) document.getElementById(link.hash.slice(1)).hidden = row.hidden;
  }
});

function openView(hash) {
  const view = document.getElementById(hash.slice(1));
  if (view) view.open = true;
}

body.addEventListener("click", (event) => event.target.hash && openView(event.target.hash));
openView(location.hash);
