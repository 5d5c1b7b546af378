// Back and Forward. Each entry of the browser's history holds the whole state of the lists, and
// opening a finding or following a link starts a new one. The browser itself restores the scroll.

const snapshot = () => ({
  controls: controls(),
  shown: page.lists.map((list) => list.shown),
  isAllOpen: isAllOpen(),
  open: everything.filter(isOpen).map((finding) => finding.anchor),
});

const remember = () => history.replaceState(snapshot(), "");

function restore(state) {
  const open = new Set(state.open);
  $("open").ariaPressed = state.isAllOpen;
  choose(state.controls);
  page.lists.forEach((list, i) => {
    list.shown = state.shown[i] ?? FIRST;
    show(list);
  });
  for (const finding of everything) if (finding.node) setOpen(finding, open.has(finding.anchor));
}

// Make a change within the present entry, or in a new one.
const staying = (change) => () => {
  change();
  remember();
};

function going(change) {
  history.pushState(null, "");
  staying(change)();
}

function toggle(finding) {
  if (isOpen(finding)) return staying(() => setOpen(finding, false))();
  going(() => setOpen(finding, true));
  // Under findings that stand side by side, it may open below what another has opened.
  const detail = finding.node.querySelector(".detail");
  if (detail.getBoundingClientRect().top > innerHeight) detail.scrollIntoView({ block: "nearest" });
}

// A link leads to its finding, even one that is filtered out or far down its list.
function reveal() {
  const finding = everything.find(({ anchor }) => `#${anchor}` === location.hash);
  if (!finding) return;
  const { list } = finding;
  if (!list.matching.includes(finding)) choose({});
  list.shown = Math.max(list.shown, list.matching.indexOf(finding) + 1);
  show(list);
  setOpen(finding, true);
  finding.node.scrollIntoView();
}

function showFindingsOf(subject) {
  going(() => choose({ filter: subject }));
  unfold(true);
  $("filter").focus();
  $("tools").scrollIntoView();
}

// An entry that has no state yet was made by a link. Another report may have had this address.
const arrive = () => (history.state?.controls ? restore(history.state) : staying(reveal)());

if (page.usual) $("usual").append(figure(page.usual, showFindingsOf));
choose({});
arrive();
addEventListener("popstate", arrive);
$("tools").addEventListener("input", staying(update));
$("clear").addEventListener("click", staying(() => choose({})));
$("open").addEventListener("click", staying(openAll));
// A link to the present address starts no new entry.
addEventListener("click", ({ target }) => target.matches(".rank") && target.hash === location.hash && staying(reveal)());
