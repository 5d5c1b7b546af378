// Save findings and their rows as CSV. A file that is not whole says so, in its name and in a column.

// What a spreadsheet would run gets an apostrophe in front, as in offbeat's own CSV files.
const FORMULA = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|')/;

function csvCell(value) {
  const text = unwrapped(String(value ?? ""));
  if (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text)) return text;
  return `"${text.replace(FORMULA, "'$1").replaceAll('"', '""')}"`;
}

// A part is some lines under their own names. One that lacks a name has empty cells there.
function download(what, parts) {
  const names = [...new Set(parts.flatMap((part) => part.names))];
  const rows = parts.flatMap((part) => {
    const places = names.map((name) => part.names.indexOf(name));
    return part.rows.map((row) => places.map((place) => row[place]));
  });
  const lines = [names, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Excel needs the byte order mark to see that it is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  make("a", { href, download: `${unwrapped(page.name)} ${what}.csv` }).click();
}

function downloadFindings(findings) {
  const part = (finding) => {
    const pairs = [
      ["finding", finding.number],
      ["id", finding.id],
      ["kind", finding.section.kind],
      ["text", [finding.text, ...(finding.reasons ?? [])].join(" ")],
      ["verdict", finding.mark],
      ["remarks", finding.remarks?.join("; ")],
      ...finding.section.numbers.map((name, i) => [name, finding.numbers[i]]),
    ];
    if (page.nUnlisted) pairs.unshift(["incomplete", `the page lacks ${whole(page.nUnlisted)} findings`]);
    return { names: pairs.map(([name]) => name), rows: [pairs.map(([, value]) => value)] };
  };
  download(page.nUnlisted ? "findings (incomplete)" : "findings", findings.map(part));
}

// Say how many of these findings' rows the page holds, and what else a download of them would lack.
function held(findings) {
  const samples = findings.map((finding) => finding.sample).filter(Boolean);
  const sum = (count) => samples.reduce((total, sample) => total + count(sample), 0);
  const [nHeld, total, nBare] = [sum((one) => one.lines.length), sum((one) => one.total), findings.length - samples.length];
  const stores = [...new Set(samples.map((sample) => page.stores[sample.store]))];
  const noun = stores.length === 1 ? stores[0].noun : "row";
  const narrowed = stores.filter(({ columns, width }) => columns.length < width);
  const lacks = [
    nHeld < total && `only ${whole(nHeld)} of ${whole(total)} ${noun}s`,
    nBare && `no ${noun}s for ${whole(nBare)} of ${whole(findings.length)} findings`,
    ...narrowed.map(({ columns, width }) => `only ${whole(columns.length)} of ${whole(width)} columns`),
    samples.some(hasCutCells) && "very long cells are cut",
  ];
  return { total, lacks: lacks.filter(Boolean).join("; ") };
}

function heldNote(findings) {
  const { total, lacks } = held(findings);
  return make("span", { class: lacks ? "held partial" : "held" }, lacks || (total > 1 ? `all ${whole(total)}` : ""));
}

function downloadRows(findings, what) {
  const { lacks } = held(findings);
  // The source's columns keep their names, even one that is named as one of ours.
  const taken = new Set(page.stores.flatMap((store) => store.columns.map(({ name }) => name)));
  const free = (name) => (taken.has(name) ? free(`${name}_`) : name);
  const part = (finding) => {
    const { sample, number, section } = finding;
    const first = { ...(lacks && { incomplete: held([finding]).lacks }), finding: number, kind: section.kind };
    const fields = [
      ...Object.entries(first).map(([name, value]) => ({ name, isOurs: true, cell: () => value })),
      ...(sample?.lines.length ? savedFields(sample) : []),
    ];
    // A finding none of whose rows the page holds gets a line that says so.
    const length = sample?.total === 0 ? 0 : sample?.lines.length || 1;
    return {
      names: fields.map(({ name, isOurs }) => (isOurs ? free(name) : name)),
      rows: Array.from({ length }, (_, i) => fields.map(({ cell }) => cell(i))),
    };
  };
  download(lacks ? `${what} (incomplete)` : what, findings.map(part));
}
