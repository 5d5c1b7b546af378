// Draw the pictures of findings/pictures.py. Every place is a percentage, so that a picture fits
// any screen or paper without being drawn again.

const share = (value, low, high) => 100 * ((value / 2 - low / 2) / (high / 2 - low / 2)); // halved, as a span can overflow

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

// A stretch of a track, from one percentage to another.
const stretch = (name, from, to) =>
  styled(make("i", { class: name }), { left: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%` });

const labelled = (figure, label) => make("div", { class: "label" }, make("b", {}, figure), " ", label);

function drawBars({ bars, span: [low, high], shares }, onSubject) {
  const at = (value) => share(value, low, high);
  return bars.flatMap(({ label = "", figure, length, odd, interval, subject }) => [
    labelled(figure, Number.isInteger(subject) ? button(label, () => onSubject(subject), { class: "link" }) : label),
    make(
      "div",
      { class: shares && high === 1 ? "track full" : "track" },
      length && stretch(odd ? "bar odd" : "bar", at(0), at(length)),
      interval && stretch("interval", ...interval.map(at)),
      low < 0 && stretch("zero", at(0), at(0)),
    ),
  ]);
}

const key = (name, label) => label && make("span", { class: `key ${name}` }, label);

function drawPairs({ pairs, span: [low, high], shares, odd_label: oddLabel, usual_label: usualLabel }) {
  const at = (value) => share(value, low, high);
  const row = ({ label, figure, length = 0, odd }) => {
    const name = odd ? "bar odd" : "bar";
    const mark = shares ? length && stretch(name, 0, at(length)) : stretch(`${name} dot`, at(length), at(length));
    return [make("div", { class: !shares ? "track line" : high === 1 ? "track full" : "track" }, mark), labelled(figure, label)];
  };
  return [
    make("div", { class: "keys" }, key("odd", oddLabel), key("usual", usualLabel)),
    ...pairs.map(({ name = "", gap, bars }) =>
      make("div", { class: "pair" }, make("div", { class: "name" }, name, make("b", {}, gap)), ...bars.flatMap(row)),
    ),
  ];
}

function drawMagnified({ usual, odd, n_usual: nUsual, n_other: nOther, n_odd: nOdd }) {
  const edge = share(nUsual, 0, nUsual + nOther || 1);
  const all = [
    labelled(`${whole(nUsual)} of ${whole(nUsual + nOther)}`, usual),
    make("div", { class: "track" }, stretch("bar", 0, edge), nOther && stretch("bar odd", edge, 100)),
  ];
  if (!nOther) return all;
  const funnel = `polygon(${Math.min(edge, 99.5)}% 0, 100% 0, 100% 100%, 0 100%)`;
  return [
    ...all,
    styled(make("div", { class: "funnel" }), { clipPath: funnel }),
    make("div", { class: "track full" }, nOdd && stretch("bar odd", 0, share(nOdd, 0, nOther))),
    labelled(`${whole(nOdd)} of the other ${whole(nOther)}`, odd),
  ];
}

const ROOM = 9; // characters. Longer labels of the upright axis stand inside the plot
const ACROSS = 38; // characters that fit under a plot on a phone

function drawPlot({ x, y, points = [], path = [], odd = [], columns = [], series = [], line, ...labels }) {
  const across = (value) => share(value, x.low, x.high);
  const down = (value) => 100 - share(value, y.low, y.high);
  const segment = (name, [x1, y1], [x2, y2]) =>
    shape("line", { class: name, x1: `${across(x1)}%`, y1: `${down(y1)}%`, x2: `${across(x2)}%`, y2: `${down(y2)}%` });
  const dot = (name, r) => ([a, b]) => shape("circle", { class: name, cx: `${across(a)}%`, cy: `${down(b)}%`, r });
  const column = ([from, to, height]) =>
    shape("rect", {
      class: "usual",
      x: `${across(from)}%`,
      y: `${down(height)}%`,
      width: `${across(to) - across(from)}%`,
      height: `${100 - down(height)}%`,
    });
  const canvas = shape("svg", { "aria-hidden": true });
  canvas.append(
    ...y.ticks.map(([at]) => segment("grid", [x.low, at], [x.high, at])),
    ...x.ticks.map(([at]) => segment("grid", [at, y.low], [at, y.high])),
    ...columns.map(column),
    ...path.slice(1).map((point, i) => segment("series", path[i], point)),
    ...points.map(dot("usual", 2.5)),
    ...series.flatMap((one, i) => (one.points ?? []).map(dot(`member group-${i}`, 2.5))),
    ...(line ? [segment("guide", ...line)] : []),
    ...odd.map(odd.length > 5 && path.length ? dot("odd many", 2) : dot("odd", odd.length > 5 ? 3 : 4.5)),
    ...series.map((one, i) => segment(`fit group-${i}`, ...one.line)),
  );
  const widest = Math.max(...y.ticks.map(([, text]) => text.length));
  const sides = y.ticks.map(([at, text]) => styled(make("span", { class: "y" }, text), { top: `${down(at)}%` }));
  // Where the labels would crowd each other, only the first and the last are written.
  const longest = Math.max(...x.ticks.map(([, text]) => text.length));
  const ticks = x.ticks.length * (longest + 1) > ACROSS ? x.ticks.filter((_, i) => !i || i === x.ticks.length - 1) : x.ticks;
  const mustWrap = ticks.length * (longest + 1) > ACROSS;
  // A long label slides from left-aligned to right-aligned across the plot, so that none sticks out.
  const feet = ticks.map(([at, text]) =>
    styled(make("span", { class: "x" }, text), { left: `${across(at)}%`, translate: `-${text.length > 5 ? across(at) : 50}%` }),
  );
  const classes = ["plot", widest > ROOM && "inside", series.some((one) => one.points) && "tall"];
  const area = make("div", { class: classes.filter(Boolean).join(" ") }, canvas, ...sides, ...(mustWrap ? [] : feet));
  const indent = { marginLeft: widest > ROOM ? "0" : `${widest + 1}ch` };
  return [
    y.title && make("div", { class: "title" }, `↑ ${y.title}`),
    styled(area, indent),
    mustWrap && styled(make("div", { class: "ends" }, ...ticks.map(([, text]) => make("span", {}, text))), indent),
    x.title && make("div", { class: "title across" }, `${x.title} →`),
    make(
      "div",
      { class: "keys" },
      key("odd", labels.odd_label),
      points.length + columns.length && key("usual", labels.usual_label),
      key("guide", labels.line_label),
      ...series.map((one, i) => key(`fit group-${i}`, one.label)),
    ),
  ];
}

const FORMS = { Bars: drawBars, Magnified: drawMagnified, Pairs: drawPairs, Plot: drawPlot };

function figure(picture, onSubject) {
  const steps = picture.steps?.map(([name, odd]) => make("li", odd ? { class: "odd" } : {}, make("span", {}, name)));
  return make(
    "figure",
    {},
    make("figcaption", {}, picture.caption),
    steps && make("ol", { class: "steps" }, ...steps),
    ...FORMS[picture.form](picture, onSubject),
  );
}
