#pragma once

#include <string_view>

// The fixed parts of the detection report.

namespace forgery::detection_page {

// The summary is written last, when the counts are known, and `order` moves it to the top.
inline constexpr std::string_view style = R"css(
main { display: flex; flex-direction: column; }
main > h1 { order: -2; }
#summary { order: -1; margin: 0 0 1rem; }
.verdict { padding: 0.1rem 0.6rem; border-radius: 1rem; white-space: nowrap; font-size: 0.9rem; font-weight: 600; }
.forged { background: #c4202f; color: #fff; }
.inconclusive { background: #f5c542; color: #332700; }
.no_evidence { background: var(--line); }
.failed { box-shadow: inset 0 0 0 1px var(--muted); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.35rem 1rem; margin: 0; }
dt { color: var(--muted); }
dd { margin: 0; min-width: 0; overflow-wrap: anywhere; }
#files { max-height: 26rem; overflow: auto; }
#files th { position: sticky; top: 0; background: var(--panel); white-space: nowrap; }
#files td:first-child, #files td:last-child { overflow-wrap: anywhere; min-width: 12rem; }
#files td:last-child { width: 42%; }
#files:not(.whole) tbody tr:nth-child(n + 1001) { display: none; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid var(--accent); }
th button::after { content: " \2195"; }
th[aria-sort="ascending"] button::after { content: " \2191"; }
th[aria-sort="descending"] button::after { content: " \2193"; }
.sides { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 1.25rem; }
@media (max-width: 50rem) { .sides { grid-template-columns: minmax(0, 1fr); } }
.sides h3 { margin: 1rem 0 0.25rem; font-size: 1rem; }
.compare { position: relative; width: min(100%, calc(36rem * var(--aspect))); margin: auto; }
.compare > * { display: block; width: 100%; }
.compare > :not(:first-child) { position: absolute; inset: 0; height: 100%; }
.heat { clip-path: inset(0 0 0 var(--split, 50%)); }
.compare rect { fill: none; stroke: #00e5ff; stroke-width: 1.5px; vector-effect: non-scaling-stroke; }
.compare text { fill: #00e5ff; stroke: #000; stroke-width: 0.2em; paint-order: stroke; font-weight: 700; }
.compare > .divider { left: var(--split, 50%); width: 2px; margin-left: -1px; background: #fff;
  box-shadow: 0 0 3px #000; }
figure label { display: flex; gap: 0.6rem; margin-top: 0.5rem; color: var(--muted); white-space: nowrap; }
figure input { flex: 1; min-width: 0; accent-color: var(--accent); }
.edges { display: block; width: 100%; height: 11rem; object-fit: contain; object-position: left; }
.scale { width: 9rem; height: 0.8rem; vertical-align: middle; }
)css";

inline constexpr std::string_view script = R"js(
const body = document.querySelector("#files tbody");
const cards = document.querySelector("#cards");
const rows = [...body.rows];
const cardOf = new Map([...cards.children].map(card => [card.id, card]));
const byName = new Intl.Collator(undefined, {numeric: true}).compare;

for (const row of rows.filter(row => cardOf.has(row.dataset.card))) {
  const link = document.createElement("a");
  link.href = "#" + row.dataset.card;
  link.append(...row.cells[0].childNodes);
  row.cells[0].append(link);
}

function sortBy(header) {
  const key = header.dataset.key;
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : key === "name";
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const compare = key === "name" ? byName : (a, b) => a - b;
  const entries = rows.map(row => [key === "name" ? row.cells[0].textContent : Number(row.dataset[key]), row]);
  const unread = ([value]) => Number.isNaN(value);  // last in either direction
  entries.sort((a, b) => unread(a) - unread(b) || (ascending ? 1 : -1) * compare(a[0], b[0]) || 0);
  body.replaceChildren();
  for (const [, row] of entries) {
    body.append(row);
    if (cardOf.has(row.dataset.card)) cards.append(cardOf.get(row.dataset.card));
  }
}

for (const header of document.querySelectorAll("th[data-key]")) header.onclick = () => sortBy(header);
sortBy(document.querySelector("th[data-key=score]"));

const showAll = document.querySelector("#show-all");
showAll.hidden = rows.length <= 1000;
showAll.onclick = () => {
  showAll.hidden = true;
  document.querySelector("#files").classList.add("whole");
};

cards.oninput = ({target}) => target.closest("figure").style.setProperty("--split", target.value + "%");
)js";

inline constexpr std::string_view table_start = R"html(<section class="card">
<div id="files"><table>
<thead><tr><th data-key="name"><button>File</button></th><th>Verdict</th>
<th data-key="score" class="number"><button>Score</button></th>
<th data-key="area" class="number"><button>Marked area</button></th><th>SHA-256</th></tr></thead>
<tbody>
)html";

inline constexpr std::string_view table_end = R"html(</tbody></table></div>
<button id="show-all" hidden>The first 1,000 rows are shown. Show all</button>
</section>
)html";

inline constexpr std::string_view limits = R"html(<p>The score ranks photos by the traces that one neural network
sees in their pixels. It is not the chance that a photo is fake, and it says nothing about who changed a photo or why.
Harmless edits and heavy compression can raise it. Shrinking a photo, saving it again or taking a screenshot can hide
real tampering. Treat each result as a lead for a person to check, never as proof.</p>
)html";

}  // namespace forgery::detection_page
