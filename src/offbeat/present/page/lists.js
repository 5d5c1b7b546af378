// The lists of findings, and the controls that narrow and sort them.

const FIRST = 25; // findings shown in a list at first
const MORE = 100;
const CONTROLS = ["search", "filter", "side", "kind", "verdict", "sort"];
// The words, the field, its direction, and what a line says of its value.
const SORTS = [
  [`Number of ${page.rows}, most first`, "size", -1, (value) => `${value} ${page.rows}`],
  [`Number of ${page.rows}, fewest first`, "size", 1, (value) => `${value} ${page.rows}`],
  ["Confidence, highest first", "confidence", -1, (value) => `holds ${value} of the time`],
  ["Lift, highest first", "lift", -1, (value) => `${value} times what chance gives`],
  ["P-value, lowest first", "p_value", 1, (value) => `p-value ${value}`],
  ["Value, highest first", "value", -1, (value) => `value ${value}`],
];

const everything = page.lists.flatMap((list, i) => {
  const before = page.isOneList && i ? page.lists[0].members.length : 0;
  list.node = $(`list-${i}`);
  list.findings = list.members.map(([owner, place], turn) => {
    const [section, number] = [page.sections[owner], before + turn + 1];
    const anchor = page.isOneList || page.lists.length === 1 ? `finding-${number}` : `finding-${i + 1}-${number}`;
    return Object.assign(section.findings[place], { section, list, number, anchor });
  });
  return list.findings;
});

// Accents, quotation marks and the commas in numbers make no difference to a search.
const IGNORED = /\p{M}|["“”]|(?<=\d),(?=\d{3})/gu;
const folded = (text) => unwrapped(text).normalize("NFKD").replace(IGNORED, "").toLowerCase();
const wordsOf = (one) => (one.words ??= folded([one.text, ...(one.reasons ?? []), ...(one.remarks ?? [])].join(" ")));

// "ham" does not find "hamburger". A word that is nowhere whole, as while typing, is found inside others.
function searchFor(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, "u");
  const hasWhole = (finding) => pattern.test(wordsOf(finding));
  return everything.some(hasWhole) ? hasWhole : (finding) => wordsOf(finding).includes(word);
}

function tests({ search, filter, side, kind, verdict }) {
  const sides = side ? [side] : ["conditions", "outcomes"];
  const isAbout = (one) => (!side || one.section.hasSides) && sides.some((name) => one[name].includes(Number(filter)));
  return [
    ...folded(search).split(/\s+/).filter(Boolean).map(searchFor),
    filter && isAbout,
    kind && ((finding) => finding.section.kind === kind),
    verdict && ((finding) => finding.mark === verdict),
  ].filter(Boolean);
}

const sortValue = (finding, field) => numberOf(finding, field === "size" ? finding.section.size : field);
const isSortable = (finding, field) => Number.isFinite(sortValue(finding, field));

const isAllOpen = () => $("open").ariaPressed === "true";

function show(list) {
  const { matching, shown, node } = list;
  const [, field, , say] = SORTS[$("sort").value] ?? [];
  const visible = matching.slice(0, shown);
  node.querySelector(".findings").replaceChildren(...visible.map(entry));
  node.querySelector(".findings").classList.toggle("led", list === page.lists[0] && visible.length >= 3);
  for (const finding of visible) {
    const value = field && isSortable(finding, field) && written(field, sortValue(finding, field));
    finding.node.querySelector(".sorted").textContent = value ? say(value) : "";
    if (isAllOpen()) setOpen(finding, true);
  }
  const rest = node.querySelector(".rest");
  rest.replaceChildren(matching.length ? "" : list.empty);
  if (shown >= matching.length) return;
  const more = () => {
    list.shown += MORE;
    show(list);
    remember();
    matching[shown].node.querySelector("a").focus();
  };
  rest.append(`Showing ${whole(shown)} of ${whole(matching.length)}.`, button("Show more", more));
}

const matches = () => page.lists.flatMap((list) => list.matching);

const controls = () => Object.fromEntries(CONTROLS.map((id) => [id, $(id).value]));

function update() {
  const state = controls();
  const wanted = tests(state);
  const [, field, sign] = SORTS[state.sort] ?? [];
  const order = (finding) => (isSortable(finding, field) ? sign * sortValue(finding, field) : Infinity);
  for (const list of page.lists) {
    list.matching = list.findings.filter((finding) => wanted.every((test) => test(finding)));
    if (field) list.matching.sort((a, b) => order(a) - order(b) || a.number - b.number);
    list.shown = FIRST;
    list.node.hidden = wanted.length > 0 && !list.matching.length;
    show(list);
  }
  // A printout has no controls, so this says what they were set to.
  const chosen = CONTROLS.filter((id) => state[id] && id !== "sort" && (id !== "side" || state.filter));
  const words = chosen.map((id) => $(id).selectedOptions?.[0].text ?? `“${state[id]}”`).join("; ");
  $("status").textContent = wanted.length
    ? `${whole(matches().length)} of ${whole(everything.length)} findings match: ${words}.`
    : "";
  $("rows-held").replaceChildren(heldNote(matches()));
  $("each").hidden = matches().filter((finding) => finding.sample?.total).length < 2;
  $("download-rows").disabled = !matches().some((finding) => finding.sample?.lines.length);
}

function choose(state) {
  for (const id of CONTROLS) $(id).value = state?.[id] ?? "";
  update();
}

function fillControls() {
  const option = (value, label) => make("option", { value }, label);
  const offer = (id, options, fewest) => {
    for (const one of options) $(id).append(one);
    $(id).parentNode.hidden = options.length < fewest;
  };
  const byName = new Intl.Collator("en", { numeric: true });
  const subjects = page.subjects.map(([label, isColumn], i) => ({ label, isColumn, i }));
  subjects.sort((a, b) => byName.compare(a.label, b.label));
  const groups = [true, false].map((wanted) => {
    const group = make("optgroup", { label: wanted ? "Columns" : "Values and items" });
    for (const { label, isColumn, i } of subjects) if (isColumn === wanted) group.append(option(i, label));
    return group;
  });
  offer("filter", groups.filter((group) => group.children.length), 1);
  $("side").parentNode.hidden = !everything.some((finding) => finding.outcomes.length);
  const kinds = new Map(everything.map(({ section }) => [section.kind, `${section.title}: ${section.tells}`]));
  offer("kind", [...kinds].map((kind) => option(...kind)), 2);
  const marks = new Set(everything.map((finding) => finding.mark));
  offer("verdict", [...marks].filter(Boolean).sort().map((mark) => option(mark, mark)), marks.size > 1 ? 1 : 2);
  const sorts = SORTS.map(([label, field], i) => everything.some((one) => isSortable(one, field)) && option(i, label));
  offer("sort", sorts.filter(Boolean), 1);
  $("list-rows").hidden = !everything.some((finding) => finding.sample?.total);
  $("tools").hidden = $("unfold").hidden = !everything.length;
}

function openAll() {
  const open = !isAllOpen();
  $("open").ariaPressed = open;
  for (const finding of everything) if (finding.node?.isConnected || (finding.node && !open)) setOpen(finding, open);
}

// On a phone the controls are folded away, to leave the first screen to the findings.
const unfold = (open) => ($("unfold").ariaExpanded = open);

fillControls();
$("unfold").addEventListener("click", () => unfold($("unfold").ariaExpanded !== "true"));
$("download").addEventListener("click", () => downloadFindings(matches()));
$("download-rows").addEventListener("click", () => downloadRows(matches(), page.rows));
