// The size of each card, on the screen and in a drawing alike. All have one width.

const CARD_WIDTH = { least: 150, mostOnOneLine: 200, most: 232, padding: 28 };
const CARD_HEIGHT = { frame: 16, line: 18, figure: 27, curve: 50 };
const MOST_LINES_OF_A_TEST = 6;
const SURELY_ONE_LINE = 16; // characters
const FONT = { size: 13, family: "Helvetica, Arial, 'Liberation Sans', sans-serif" };

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

function textWidth(text, weight = 400) {
  ruler.font = `${weight} ${FONT.size}px ${FONT.family}`;
  return ruler.measureText(text).width;
}

/** Cut text short to fit a width. */
function shortened(text, width, weight) {
  if (textWidth(text, weight) <= width) return text;
  const letters = [...text].slice(0, width);
  while (letters.length && textWidth(`${letters.join("")}\u2026`, weight) > width) letters.pop();
  return `${letters.join("")}\u2026`;
}

class CardSizes {
  #lines = new Map();

  constructor(tree) {
    const widest = (texts, weight) => {
      const longest = [...new Set(texts)].sort((a, b) => b.length - a.length).slice(0, 20);
      return Math.max(...longest.map((text) => textWidth(text, weight)));
    };
    const conditions = tree.parent.map((_, node) => tree.condition(node));
    const names = conditions.map(({ name }) => name);
    const name = widest(names, 600);
    const test = widest(conditions.map(({ test }) => ` ${test}`));
    const labels = tree.parent.map((_, node) => tree.outputs[0].label(node));
    const figures = tree.figures(0);
    const notes = tree.curves ? tree.parent.map((_, node) => tree.curves.notes(node)) : [];
    const figure = Math.max(
      widest(labels) + widest(figures.map(({ note }) => `\u25cf    ${note}`)),
      widest(notes.map((pair) => pair.join("  "))),
    );

    const { least, mostOnOneLine, most, padding } = CARD_WIDTH;
    const { frame, line } = CARD_HEIGHT;
    // A name goes above its test, unless every pair fits side by side.
    this.isStacked = name + test + padding > mostOnOneLine;
    const width = Math.max(this.isStacked ? Math.max(name, test) : name + test, figure);
    this.width = clamp(Math.ceil(width) + padding, least, most);
    this.leastHeight =
      frame + line * (this.isStacked ? 2 : 1) + CARD_HEIGHT.figure * figures.length;
    if (tree.curves) this.leastHeight += line;
    this.tree = tree;
  }

  get room() {
    return this.width - CARD_WIDTH.padding;
  }

  height(node) {
    const curve = this.curveBox(node) ? CARD_HEIGHT.curve : 0;
    return this.leastHeight + CARD_HEIGHT.line * (this.lines(node).length - 1) + curve;
  }

  /** The size of the survival curve at the foot of a card, if it has one. */
  curveBox(node) {
    const { tree } = this;
    return tree.curves && tree.isLeaf(node) && { width: this.room, height: CARD_HEIGHT.curve - 8 };
  }

  /** A card's test, broken into lines between its levels or else between its words. */
  lines(node) {
    const { test } = this.tree.condition(node);
    if (!this.isStacked || test.length <= SURELY_ONE_LINE) return [test];
    if (!this.#lines.has(test)) this.#lines.set(test, this.#wrap(test));
    return this.#lines.get(test);
  }

  #wrap(test) {
    const fits = (text) => textWidth(text.trimEnd()) <= this.room;
    const items = test.split(/(?<=, )/);
    const lines = [""];
    for (const piece of items.flatMap((i) => (fits(i) ? [i] : i.split(/(?<= )/)))) {
      if (!lines.at(-1) || fits(lines.at(-1) + piece)) lines.push(lines.pop() + piece);
      else if (lines.length < MOST_LINES_OF_A_TEST) lines.push(piece);
      else return lines.with(-1, `${lines.at(-1)}\u2026`);
    }
    return lines;
  }
}
