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

// The counts in brackets are set back, so that the words stand out.
function sentence(text) {
  const parts = text.split(/(\([\d,]+ of [\d,]+(?: \w+)?\))/);
  return parts.map((part, i) => (i % 2 ? make("span", { class: "tally" }, part) : part));
}

const isOpen = (finding) => finding.node?.querySelector("details").open;

// What opens stands beside its <details>, so that it can take the page's width. It is made when first opened.
function setOpen(finding, open) {
  const details = finding.node.querySelector("details");
  if (open && !details.nextSibling) {
    const { number, morePictures = [], id } = finding;
    const parts = [
      morePictures.length && make("div", { class: "pictures" }, ...morePictures.map((picture) => figure(picture))),
      counts(finding),
      sourceRows(finding),
      measures(finding),
      make("p", { class: "quiet id" }, "Its id: ", make("code", {}, id)),
    ];
    details.after(make("div", { class: "detail", "data-number": number }, ...parts));
  }
  details.open = open;
}

function entry(finding) {
  if (finding.node) return finding.node;
  const { anchor, number, mark, remarks, reasons, picture, sample } = finding;
  const rows = sample && `${page.stores[sample.store].noun}s`;
  const summary = make("summary", {}, sample ? `The ${rows} and the numbers` : "The numbers");
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    toggle(finding);
  });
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
  const link = make("a", { class: "rank", href: `#${anchor}`, "aria-label": `Link to finding ${number}` }, whole(number));
  finding.node = make("li", { id: anchor }, link, said, picture && figure(picture), make("details", {}, summary));
  return finding.node;
}
