"use strict";
// Users' text enters the page only as text nodes, never as markup.

const $ = (id) => document.getElementById(id);
const page = JSON.parse($("contents").textContent);
const FIRST = 25; // findings shown in a section at first
const MORE = 100;
const SORTS = [
  ["rank", "Best first", (finding) => finding.rank],
  ["most", "Most rows", (finding) => -finding.keys?.size],
  ["fewest", "Fewest rows", (finding) => finding.keys?.size],
  ["confidence", "Highest confidence", (finding) => -finding.keys?.confidence],
  ["lift", "Highest lift", (finding) => -finding.keys?.lift],
  ["score", "Highest score", (finding) => -finding.keys?.score],
  ["value", "Highest value", (finding) => -finding.keys?.value],
  ["p_value", "Lowest p-value", (finding) => finding.keys?.p_value],
];

function make(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child || child === ""));
  return node;
}

const whole = (number) => number.toLocaleString("en");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const pause = () => new Promise((resume) => setTimeout(resume));

// Pictures

async function unpackPlotly() {
  const packed = atob($("plotly").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  document.head.append(make("script", {}, await new Response(stream).text()));
}

// One picture at a time, after the text is on the screen, so that the page answers meanwhile.
let drawing;
function later(draw) {
  drawing ??= new Promise(requestAnimationFrame).then(pause).then(unpackPlotly);
  drawing = drawing.then(pause).then(draw).catch(console.error);
}

const widths = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    const width = Math.round(contentRect.width);
    if (!width || width === target.drawnWidth || matchMedia("print").matches) continue;
    target.drawnWidth = width;
    target.style.setProperty("--drawn", `${width}px`);
    later(target.draw);
  }
});

function figure(picture, onPoint) {
  const chart = make("div", { class: "chart", role: "img", "aria-label": picture.caption });
  chart.style.height = `${picture.layout.height}px`;
  chart.draw = async () => {
    const layout = { ...structuredClone(picture.layout), width: chart.drawnWidth };
    const staticPlot = picture.data.every((trace) => trace.hoverinfo === "skip");
    await Plotly.newPlot(chart, picture.data, layout, { displayModeBar: false, staticPlot });
    if (onPoint) chart.on("plotly_click", ({ points }) => onPoint(points[0].customdata));
  };
  widths.observe(chart);
  return make("figure", {}, make("figcaption", {}, picture.caption), chart);
}

// Findings

function numbers(section, finding) {
  const values = finding.numbers ?? [];
  const counts = section.counts.flatMap((label, i) => [
    make("dt", {}, values[i]),
    make("dd", {}, label),
  ]);
  const measures = section.measures.map((label, i) =>
    make("div", {}, make("dt", {}, label), make("dd", {}, values[counts.length / 2 + i])),
  );
  const list = (some) => make("dl", { class: "measures" }, ...some);
  const more = measures.slice(section.main);
  return make(
    "div",
    {},
    counts.length && make("h3", {}, "Counts"),
    counts.length && make("dl", { class: "counts" }, ...counts),
    list(measures.slice(0, section.main)),
    more.length && make("details", { class: "more" }, make("summary", {}, "More measures"), list(more)),
  );
}

function sourceRows(section, { total, header, rows, more_columns: more }) {
  if (!total) return make("h3", {}, `${section.rowsTitle}: none`);
  let title = section.rowsTitle;
  if (total > 1) title += total > rows.length ? `: ${rows.length} of ${whole(total)}` : `: all ${total}`;
  if (more) title += `; ${whole(more)} more columns are omitted`;
  const cell = (text) => make("td", text.length > 40 ? { class: "long" } : {}, text);
  const table = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, ...header.map((name) => make("th", { scope: "col" }, name)))),
    make("tbody", {}, ...rows.map((row) => make("tr", {}, ...row.map(cell)))),
  );
  const region = { class: header.length > 10 ? "rows many" : "rows", role: "region", tabindex: 0, "aria-label": title };
  return make("div", {}, make("h3", {}, title), make("div", region, table));
}

function detail(section, finding) {
  const reasons = finding.reasons?.map((reason) => make("li", {}, reason));
  const picture = finding.picture && figure(finding.picture);
  return make(
    "div",
    { class: "detail" },
    reasons && make("ul", { class: "reasons" }, ...reasons),
    make("div", section.counts.length ? { class: "pair" } : {}, picture, numbers(section, finding)),
    finding.sample && sourceRows(section, finding.sample),
  );
}

// The counts in brackets are set back, so that the words stand out.
function sentence(text) {
  const parts = text.split(/(\([\d,]+ of [\d,]+\))/);
  return parts.map((part, i) => (i % 2 ? make("span", { class: "tally" }, part) : part));
}

function entry(section, finding) {
  if (finding.node) return finding.node;
  const { mark, remarks } = finding;
  const said = make(
    "span",
    {},
    make("span", { class: "sentence" }, ...sentence(finding.text)),
    " ",
    mark && make("span", { class: `mark ${mark.split(" ")[0]}` }, mark),
    " ",
    remarks && make("span", { class: "remarks" }, remarks.join("; ")),
  );
  const rank = make("span", { class: "rank" }, whole(finding.rank + 1));
  const details = make("details", {}, make("summary", {}, rank, said));
  details.addEventListener("toggle", () => details.append(detail(section, finding)), { once: true });
  details.open = finding.rank === 0;
  finding.node = make("li", {}, details);
  return finding.node;
}

// Search, filter and sort

const filters = [];
const columnsOf = (finding) => [finding.column, ...(finding.items ?? []).map((i) => page.items[i][1])];

function matcher() {
  const words = folded($("search").value).split(/\s+/).filter(Boolean);
  const chosen = filters[$("filter").value];
  const strong = $("strong").checked;
  if (!words.length && !chosen && !strong) return null;
  return (finding) => {
    finding.words ??= folded([finding.text, finding.mark, ...(finding.reasons ?? [])].join(" "));
    if (strong && finding.mark === "weak evidence") return false;
    return words.every((word) => finding.words.includes(word)) && (!chosen || chosen(finding));
  };
}

function show(section) {
  const { matching, shown, node } = section;
  const entries = matching.slice(0, shown).map((finding) => entry(section, finding));
  node.querySelector(".findings").replaceChildren(...entries);
  const rest = node.querySelector(".rest");
  rest.replaceChildren(matching.length ? "" : section.empty);
  if (shown >= matching.length) return;
  const button = make("button", { type: "button" }, "Show more");
  button.addEventListener("click", () => {
    section.shown += MORE;
    show(section);
    matching[shown].node.querySelector("summary").focus();
  });
  rest.append(`Showing ${whole(shown)} of ${whole(matching.length)}.`, button);
}

function update() {
  const matches = matcher();
  const key = SORTS.find(([name]) => name === $("sort").value)[2];
  const order = (finding) => (Number.isFinite(key(finding)) ? key(finding) : Infinity);
  let count = 0;
  for (const section of page.sections) {
    section.matching = section.findings.filter(matches ?? (() => true));
    section.matching.sort((a, b) => order(a) - order(b) || a.rank - b.rank);
    section.shown = FIRST;
    section.node.hidden = Boolean(matches) && !section.matching.length;
    section.node.querySelector(".overviews").hidden = Boolean(matches);
    count += section.matching.length;
    show(section);
  }
  $("status").textContent = matches ? `${whole(count)} of ${whole(everything.length)} findings match.` : "";
}

function reveal(section, rank) {
  const finding = section.findings[rank];
  if (!finding) return;
  section.shown = Math.max(section.shown, section.matching.indexOf(finding) + 1);
  show(section);
  finding.node.querySelector("details").open = true;
  finding.node.querySelector("summary").focus();
}

function fillTools() {
  const offer = (label, test) => make("option", { value: filters.push(test) - 1 }, label.slice(0, 80));
  const group = (label, options) => {
    const node = make("optgroup", { label });
    options.sort((a, b) => byName.compare(a.text, b.text)).forEach((option) => node.append(option));
    if (options.length) $("filter").append(node);
  };
  const byName = new Intl.Collator("en", { numeric: true });
  const columns = new Set(everything.flatMap(columnsOf).filter(Boolean));
  group("Columns", [...columns].map((name) => offer(name, (one) => columnsOf(one).includes(name))));
  group("Items", page.items.map(([label], i) => offer(label, (one) => one.items?.includes(i))));
  for (const [value, label, key] of SORTS) {
    const applies = value === "rank" || everything.some((finding) => Number.isFinite(key(finding)));
    if (applies) $("sort").append(make("option", { value }, label));
  }
  $("strong").parentNode.hidden = !everything.some((finding) => finding.mark === "weak evidence");
  $("tools").hidden = !everything.length;
  $("tools").addEventListener("input", update);
  $("open").addEventListener("click", () => {
    const open = $("open").textContent === "Open all";
    document.querySelectorAll(".findings > li > details").forEach((details) => (details.open = open));
    $("open").textContent = open ? "Close all" : "Open all";
  });
  // A link in the summary must not lead to a section that a search has hidden.
  $("summary")?.addEventListener("click", ({ target }) => {
    if (!target.hash || !$(target.hash.slice(1)).hidden) return;
    $("search").value = $("filter").value = "";
    $("strong").checked = false;
    update();
  });
}

const everything = page.sections.flatMap((section) => section.findings);
page.sections.forEach((section, i) => {
  section.node = $(`section-${i}`);
  section.findings.forEach((finding, rank) => (finding.rank = rank));
});
fillTools();
update();
// These wait a turn, so that the first findings' pictures are drawn before them.
pause().then(() => {
  for (const section of page.sections) {
    const pictures = section.overviews.map((one) => figure(one, (rank) => reveal(section, rank)));
    section.node.querySelector(".overviews").append(...pictures);
  }
  if (page.usual) $("usual").append(figure(page.usual));
});
