// The tree as an SVG picture that stands alone, to print or to download.

const PAINT = { ink: "#1b2029", faint: "#59626f", rule: "#c9ced6", well: "#e9ecf0" };
const DRAWING = { margin: 8, captionRoom: 80, keyLine: 26, ramp: 140, mostClasses: 24 };

const swatch = (x, y, fill) => shape("circle", { cx: x + 4.5, cy: y - 4.5, r: 4.5, fill });

/** An SVG element of this size, in the page's font. */
function picture(width, height, label, ...parts) {
  const font = { "font-family": FONT.family, "font-size": FONT.size, fill: PAINT.ink };
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const paper = shape("rect", { width, height, fill: "white" });
  return shape("svg", { ...size, ...font, role: "img", "aria-label": label }, paper, ...parts);
}

/** Draw all that is unfolded, under a key to its colours. */
function drawTree(tree) {
  const { margin, captionRoom } = DRAWING;
  const width = Math.max(tree.extent.x + captionRoom, 480);
  const key = tree.top ? { parts: [], height: 0 } : drawKey(tree, width);
  const branches = tree.shown.slice(1).map((node) => {
    const curve = branchCurve(tree, node, tree.box(tree.parent[node]), tree.box(node));
    const stroke = { stroke: tree.outputs[0].color(node), "stroke-width": curve.width };
    return shape("path", { d: curve.path, fill: "none", "stroke-opacity": 0.55, ...stroke });
  });
  const cards = tree.shown.map((node) => drawCard(tree, node));
  return picture(
    width + 2 * margin,
    key.height + tree.extent.y + 2 * margin,
    "Decision tree",
    shape("g", { transform: `translate(${margin} ${margin})` }, key.parts),
    shape("g", { transform: `translate(${margin} ${margin + key.height})` }, branches, cards),
  );
}

function drawCard(tree, node) {
  const { x, y, width, height } = tree.box(node);
  const color = tree.outputs[0].color(node);
  const caption = { fill: PAINT.faint, "font-size": 12 };
  const frame = { width, height, rx: 8 };
  const parts = [shape("rect", { ...frame, fill: "white", stroke: PAINT.rule })];
  if (tree.isLeaf(node)) {
    parts.push(shape("rect", { ...frame, fill: color, "fill-opacity": 0.14, stroke: color }));
    parts.push(words(width + 6, height / 2 + 4, `leaf ${tree.id[node]}`, caption));
  } else if (tree.hidesLeaves(node)) {
    parts.push(words(width + 6, height / 2 - 3, `node ${tree.id[node]}`, caption));
    parts.push(words(width + 6, height / 2 + 11, `${grouped(tree.leaves[node])} leaves`, caption));
  }
  const figures = tree.figures(node);
  const curveRoom = tree.sizes.curveBox(node) ? CARD_HEIGHT.curve : 0;
  const foot = height - 5 - (tree.curves ? CARD_HEIGHT.line + curveRoom : 0);
  const top = foot - CARD_HEIGHT.figure * figures.length;
  const inside = [
    drawCondition(tree, node),
    ...figures.map((each, index) => drawFigure(each, top + CARD_HEIGHT.figure * index, tree.sizes)),
    tree.curves ? drawSurvival(tree, node, foot, caption) : [],
  ];
  parts.push(shape("g", { transform: `translate(${CARD_WIDTH.padding / 2} 0)` }, inside.flat()));
  return shape("g", { transform: `translate(${x} ${y})`, "data-node": tree.id[node] }, parts);
}

function drawCondition(tree, node) {
  const { sizes } = tree;
  const { line } = CARD_HEIGHT;
  const name = shortened(tree.condition(node).name, sizes.room, 600);
  const [x, y] = sizes.isStacked ? [0, 2 * line] : [textWidth(`${name} `, 600), line];
  const test = sizes.lines(node).map((text) => shortened(text.trimEnd(), sizes.room + 8));
  return [
    words(0, line, name, { "font-weight": 600 }),
    ...test.map((text, index) => words(x, y + index * line, text)),
  ];
}

function drawFigure({ label, color, note, segments }, top, { room }) {
  const baseline = top + 13;
  const strip = ({ start, share, color: fill }) =>
    shape("rect", { x: start * room, y: top + 18, width: share * room, height: 6, fill });
  return [
    swatch(0, baseline, color),
    words(14, baseline, shortened(label, room - 12 - textWidth(note))),
    words(room, baseline, note, { "text-anchor": "end", fill: PAINT.faint, "font-size": 12 }),
    ...[{ start: 0, share: 1, color: PAINT.well }, ...segments].map(strip),
  ];
}

function drawSurvival({ curves, sizes }, node, top, caption) {
  const [events, median] = curves.notes(node);
  const box = sizes.curveBox(node);
  const below = { transform: `translate(0 ${top + CARD_HEIGHT.line + 4})`, color: PAINT.ink };
  return [
    words(0, top + 13, events, caption),
    words(sizes.room, top + 13, median, { ...caption, "text-anchor": "end" }),
    ...(box ? [shape("g", below, curves.sketch(node, box))] : []),
  ];
}

/** Lay out each output's colours as lines of items, and return them with their height. */
function drawKey(tree, width) {
  const parts = [];
  let [x, y] = [0, 14];
  const add = (size, draw) => {
    if (x && x + size > width) [x, y] = [0, y + DRAWING.keyLine];
    parts.push(...draw());
    x += size + 10;
  };
  const say = (text, style) => add(textWidth(text), () => [words(x, y, text, style)]);
  for (const output of tree.outputs.slice(0, OUTPUTS_ON_A_CARD)) {
    const { title, ramp, lowest, highest, classes, colors } = output;
    say(shortened(title, width), { fill: PAINT.faint });
    if (ramp) {
      const step = DRAWING.ramp / ramp.length;
      const band = (fill, index) =>
        shape("rect", { x: x + index * step, y: y - 9, width: 2 * step, height: 9, fill });
      say(lowest);
      add(DRAWING.ramp, () => ramp.map(band));
      say(highest);
    } else if (classes.length <= DRAWING.mostClasses) {
      for (const [index, name] of classes.map((each) => shortened(each, 220)).entries()) {
        add(14 + textWidth(name), () => [swatch(x, y, colors[index]), words(x + 14, y, name)]);
      }
    }
    [x, y] = [0, y + DRAWING.keyLine];
  }
  if (tree.curves) {
    say(tree.curves.key, { fill: PAINT.faint });
    y += DRAWING.keyLine;
  }
  return { parts, height: y - 8 };
}
