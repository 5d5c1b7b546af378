// One finding: its sentence and its picture, and under them its counts, rows and measures.

const SHARES = /^(baseline_|saved_)?(support|confidence)(_low|_high)?$/;

const numberOf = (finding, name) => finding.numbers?.[finding.section.numbers.indexOf(name)];

// A share is never rounded up to 100%.
function written(name, value) {
  if (value === null) return "–";
  if (typeof value === "string") return value.replace("inf", "infinite");
  if (value === 0 && /p_value|fisher_p/.test(name)) return "under 1e-300";
  if (SHARES.test(name)) return `${value > 0.999 && value < 1 ? 99.9 : Number((100 * value).toPrecision(3))}%`;
  if (value && Math.abs(value) < 0.001) return value.toExponential(1);
  return value.toLocaleString("en", Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
}

function counts(finding) {
  const lines = finding.section.counts.map((meaning, i) => [
    finding.numbers[i],
    meaning.replace(/\{(\w+)\}/g, (_, name) => finding.named[name]),
  ]);
  const nAlike = numberOf(finding, "stands_for") - 1;
  if (nAlike > 0 && finding.section.kind !== "outliers") {
    const are = nAlike > 1 ? "findings are" : "finding is";
    lines.push([nAlike, `more ${are} about nearly the same ${page.rows}, and not listed`]);
  }
  const known = lines.filter(([count]) => count !== null);
  const pairs = known.flatMap(([count, meaning]) => [make("dt", {}, whole(count)), make("dd", {}, meaning)]);
  return pairs.length && make("dl", { class: "counts" }, ...pairs);
}

function measures({ section, numbers = [] }) {
  const pairs = section.numbers
    .map((name, i) => make("div", {}, make("dt", {}, name.replaceAll("_", " ")), make("dd", {}, written(name, numbers[i]))))
    .slice(section.counts.length);
  const list = make("dl", { class: "measures" }, ...pairs);
  return pairs.length && make("details", { class: "more" }, make("summary", {}, "Statistical measures"), list);
}

// Many systems hide scroll bars, and a table would seem to end where it is cut.
const overflows = new ResizeObserver((changes) => {
  for (const { target } of changes) target.nextSibling.hidden = target.scrollWidth <= target.clientWidth;
});

function sourceRows(finding) {
  const { sample, section } = finding;
  if (!sample) {
    const why = `Source rows are in this page for only the first ${whole(page.sampled)} findings of a kind.`;
    return page.sampled && make("p", { class: "quiet" }, why);
  }
  const { total, header, rows, more_columns: more, n_own: nOwn } = sample;
  if (!total) return make("h3", {}, `${section.rowsTitle}: none`);
  let title = section.rowsTitle;
  if (total > 1) title += total > rows.length ? `: ${rows.length} of ${whole(total)}` : `: all ${total}`;
  if (more) title += `; ${whole(more)} more columns are omitted`;
  const cell = (text, i) => {
    const classes = [text.length > 40 && "long", i && i <= nOwn && "own"].filter(Boolean);
    return make("td", { "data-name": header[i], class: classes.join(" ") }, text);
  };
  const table = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, ...header.map((name) => make("th", { scope: "col" }, name)))),
    make("tbody", {}, ...rows.map((row) => make("tr", {}, ...row.map(cell)))),
  );
  const region = make("div", { class: "rows", role: "region", tabindex: 0, "aria-label": title }, table);
  overflows.observe(region);
  const save = button("Download these", () => downloadRows([finding]), { class: "link" });
  const hint = make("p", { class: "quiet hint", hidden: "" }, "There are more columns to the right: scroll the table.");
  return make("div", {}, make("h3", {}, title, " ", save), region, hint);
}

// The counts in brackets are set back, so that the words stand out.
function sentence(text) {
  const parts = text.split(/(\([\d,]+ of [\d,]+(?: \w+)?\))/);
  return parts.map((part, i) => (i % 2 ? make("span", { class: "tally" }, part) : part));
}

// Details are made when they are first opened.
function setOpen(finding, open) {
  const details = finding.node.querySelector("details");
  if (open && details.children.length === 1) {
    details.append(make("div", { class: "detail" }, counts(finding), sourceRows(finding), measures(finding)));
  }
  details.open = open;
}

function entry(finding) {
  if (finding.node) return finding.node;
  const { id, number, mark, remarks, reasons, picture, sample } = finding;
  const details = make("details", {}, make("summary", {}, sample ? `The ${page.rows} and the numbers` : "The numbers"));
  details.addEventListener("toggle", () => setOpen(finding, details.open));
  const said = make(
    "div",
    { class: "said" },
    make("p", { class: "sentence" }, ...sentence(finding.text)),
    reasons && make("ul", { class: "reasons" }, ...reasons.map((reason) => make("li", {}, reason))),
    make(
      "p",
      { class: "remarks" },
      make("b", { class: "sorted" }),
      mark && mark !== "significant" && make("span", { class: `mark ${mark.split(" ")[0]}` }, mark),
      remarks && make("span", {}, remarks.join("; ")),
    ),
  );
  const link = make("a", { class: "rank", href: `#${id}`, "aria-label": `Link to finding ${number}` }, whole(number));
  finding.node = make("li", { id }, link, said, picture && figure(picture), details);
  return finding.node;
}
