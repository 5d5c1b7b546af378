// Save what is shown as CSV.

// What a spreadsheet would run gets an apostrophe in front, as in offbeat's own CSV files.
const FORMULA = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|')/;

function csvCell(value) {
  const text = unwrapped(String(value ?? ""));
  if (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text)) return text;
  return `"${text.replace(FORMULA, "'$1").replaceAll('"', '""')}"`;
}

// Each record is a list of names and values. One that lacks a name has an empty cell there.
function download(what, records) {
  const names = [...new Set(records.flatMap((record) => record.map(([name]) => name)))];
  const rows = records.map((record) => new Map(record)).map((cells) => names.map((name) => cells.get(name)));
  const text = [names, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
  // Excel needs the byte order mark to see that it is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  make("a", { href, download: `${unwrapped(page.name)} ${what}.csv` }).click();
}

const identity = (finding) => [
  ["finding", finding.number],
  ["kind", finding.section.kind],
];

function downloadFindings(findings) {
  const record = (finding) => [
    ...identity(finding),
    ["text", [finding.text, ...(finding.reasons ?? [])].join(" ")],
    ["verdict", finding.mark],
    ["remarks", finding.remarks?.join("; ")],
    ...finding.section.numbers.map((name, i) => [name, finding.numbers[i]]),
  ];
  download("findings", findings.map(record));
}

function downloadRows(findings) {
  const records = (finding) => {
    const { header = [], rows = [] } = finding.sample ?? {};
    // The source may have a column that is named as one of ours.
    const names = identity(finding).map(([name]) => name);
    for (let name of header) {
      while (names.includes(name)) name += "_";
      names.push(name);
    }
    const first = identity(finding).map(([, value]) => value);
    return rows.map((row) => [...first, ...row].map((value, i) => [names[i], value]));
  };
  download("rows", findings.flatMap(records));
}
