// A finding's source rows, a page of them at a time.

const PAGE_SIZES = [5, 50, 500];

// Many systems hide scroll bars, and a table would seem to end where it is cut.
const overflows = new ResizeObserver((changes) => {
  for (const { target } of changes) target.nextSibling.hidden = target.scrollWidth <= target.clientWidth;
});

function limits() {
  const { findings, rows, megabytes } = page.limits;
  const text =
    `This page holds source rows for only the first ${whole(findings)} findings of a kind: ` +
    `up to ${whole(rows)} for each, and ${megabytes} MB in all.`;
  return make("p", { class: "quiet hint limits" }, text);
}

function sourceRows(finding) {
  const { sample, section, number } = finding;
  if (!sample) return page.stores.length && limits();
  const { total, lines, header } = sample;
  if (!lines.length) {
    return make("div", {}, make("h3", {}, `${section.rowsTitle}: ${total ? `0 of ${whole(total)}` : "none"}`), total && limits());
  }
  const [store, fields] = [page.stores[sample.store], shownFields(sample)];
  const [title, body] = [make("h3", { "aria-live": "polite" }), make("tbody", {})];
  const sizes = PAGE_SIZES.filter((_, i) => !i || PAGE_SIZES[i - 1] < lines.length);
  const size = make("select", { "aria-label": "Rows at a time" }, ...sizes.map((n) => make("option", { value: n }, `${n} at a time`)));
  const [previous, next] = [button("Previous", () => turn(-1)), button("Next", () => turn(1))];
  let start = 0;

  function turn(step) {
    const n = Number(size.value);
    start = (Math.floor(start / n) + step) * n;
    const end = Math.min(start + n, lines.length);
    const cell = ({ name, isOwn, cell }, i) => {
      const text = String(cell(i));
      return make("td", { "data-name": name, class: [text.length > 40 && "long", isOwn && "own"].filter(Boolean).join(" ") }, text);
    };
    const row = (_, i) => make("tr", {}, ...fields.map((field) => cell(field, start + i)));
    body.replaceChildren(...Array.from({ length: end - start }, row));
    const which = end - start === total ? `all ${whole(total)}` : `${whole(start + 1)} to ${whole(end)} of ${whole(total)}`;
    const nOmitted = store.width - header.length + 1;
    title.textContent =
      section.rowsTitle + (total > 1 ? `: ${which}` : "") + (nOmitted ? `; ${whole(nOmitted)} more columns are not shown` : "");
    [previous.disabled, next.disabled] = [!start, end === lines.length];
    // A button that is disabled would lose the keyboard's place.
    if (step && (step > 0 ? next : previous).disabled) (step > 0 ? previous : next).focus();
  }

  size.addEventListener("change", () => turn(0));
  turn(0);
  const save = button("Download (CSV)", () => downloadRows([finding], `${store.noun}s of ${finding.anchor.replace("-", " ")}`), { class: "link" });
  const pager = make("p", { class: "pager" }, ...(sizes.length > 1 ? [previous, next, size] : []), save, heldNote([finding]));
  const head = make("thead", {}, make("tr", {}, ...fields.map(({ name }) => make("th", { scope: "col" }, name))));
  const label = `${section.rowsTitle}, finding ${number}`;
  const region = make("div", { class: "rows", role: "region", tabindex: 0, "aria-label": label }, make("table", {}, head, body));
  overflows.observe(region);
  const hint = make("p", { class: "quiet hint", hidden: "" }, "There are more columns to the right: scroll the table.");
  return make("div", {}, title, pager, region, hint, lines.length < total && limits());
}
