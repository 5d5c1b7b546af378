// The cells of a finding's rows, from the stores of stores.py: short for the page, and whole for a file.
// A field has a name, and gives the cell of the finding's i-th row.

// The most that a reader can take in:
const VALUES = 12; // of one basket
const [EVENTS, LETTERS] = [30, 60]; // of one sequence
const CHARACTERS = 300; // of one cell

const joined = (cell) => (Array.isArray(cell) ? cell.join(", ") : (cell ?? ""));
const clipped = (text) => (text.length > CHARACTERS ? `${text.slice(0, CHARACTERS)}...` : text);

function hasCutCells(sample) {
  const columns = page.stores[sample.store].columns.filter(({ cut }) => Object.keys(cut).length);
  return columns.some(({ cut }) => sample.lines.some((line) => cut[line]));
}

// A number is saved as one, unless the finding is about how it was written.
function wholeCell({ name, cells, numbers, cut }, line, { miswritten }) {
  const [skipped, lacking] = cut[line] ?? [];
  const gap = (n) => (n ? [`[${whole(n)} more]`] : []);
  return (name === miswritten ? null : numbers[line]) ?? [...gap(skipped), joined(cells[line]), ...gap(lacking)].join(" ");
}

// A sequence is shown from a little before the position that matters.
function excerpt({ cells, cut }, line, position) {
  const [cell, [skipped, lacking]] = [cells[line] ?? "", cut[line] ?? [0, 0]];
  const most = Array.isArray(cell) ? EVENTS : LETTERS;
  let start = Math.max(Math.min(position - skipped - most / 3, cell.length - most), 0);
  // Events with long names must not push that position out of sight.
  const at = position - skipped - 1;
  while (start < at && joined(cell.slice(start, at + 1)).length > CHARACTERS) start++;
  const text = joined(cell.slice(start, start + most));
  const isCut = lacking || start + most < cell.length || text.length > CHARACTERS;
  return (start + skipped ? "..." : "") + text.slice(0, CHARACTERS) + (isCut ? "..." : "");
}

// A basket leads with the finding's own items. Columns that run beside the items keep in step.
function shortCell(column, line, sample) {
  const { columns, positions } = page.stores[sample.store];
  const cell = column.cells[line];
  if (column.isOrdered) return excerpt(column, line, positions[line] ?? 0);
  if (!Array.isArray(cell)) return clipped(cell ?? "");
  const beside = columns.map(({ cells }) => cells[line]).filter((one) => Array.isArray(one) && one.length === cell.length);
  const isOwn = cell.map((_, i) => beside.some((values) => sample.own.includes(values[i])));
  const values = [true, false].flatMap((wanted) => cell.filter((_, i) => isOwn[i] === wanted));
  const nMore = cell.length + (column.cut[line]?.[1] ?? 0) - VALUES;
  return clipped(joined(values.slice(0, VALUES))) + (nMore > 0 ? ` and ${whole(nMore)} more` : "");
}

function ourFields({ store, lines, added }) {
  const { noun, numbers, places, files } = page.stores[store];
  const ours = (name, cell) => ({ name, cell, isOurs: true });
  const place = (name, line) => (name === "file" ? files[places.file[line]] : places[name][line]);
  return {
    number: ours(noun, (i) => numbers[lines[i]]),
    added: Object.entries(added).map(([name, cells]) => ours(name, (i) => cells[i] ?? "")),
    places: Object.keys(places).map((name) => ours(name, (i) => place(name, lines[i]))),
  };
}

function savedFields(sample) {
  const { number, added, places } = ourFields(sample);
  const field = (column) => ({ name: column.name, cell: (i) => wholeCell(column, sample.lines[i], sample) });
  return [number, ...places, ...page.stores[sample.store].columns.map(field), ...added];
}

// As origins.said writes it: "line 632 of may.csv".
function foundAt(places, i) {
  const known = places.filter(({ cell }) => cell(i) !== null);
  const [file, place] = [true, false].map((wanted) => known.find(({ name }) => (name === "file") === wanted));
  return place ? `${place.name} ${place.cell(i)}${file ? ` of ${file.cell(i)}` : ""}` : "";
}

function shownFields(sample) {
  const { header, nOwn, lines, store } = sample;
  const { number, added, places } = ourFields(sample);
  const fields = header.slice(1).map((name, place) => {
    const column = page.stores[store].columns.find((one) => one.name === name);
    return { name, isOwn: place < nOwn, cell: (i) => shortCell(column, lines[i], sample) };
  });
  const short = added.map(({ name, cell }) => ({ name: name.replace("_", " "), cell: (i) => clipped(cell(i)) }));
  const origin = places.length ? [{ name: "found at", cell: (i) => foundAt(places, i) }] : [];
  return [number, ...fields.slice(0, nOwn), ...short, ...fields.slice(nOwn), ...origin];
}
