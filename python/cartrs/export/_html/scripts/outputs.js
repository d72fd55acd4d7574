// What a node predicts for one output. Every kind has the same methods.

const BAR_SEGMENTS = 12;
const SHORTEST_BAR = 0.01; // so that a number near zero still shows

/** A number for each node, with a colour and a bar that starts from zero. */
class NumberOutput {
  constructor({ name, scale }) {
    Object.assign(this, scale, { name });
  }

  /** What a card says. */
  label(node) {
    return this.texts[node] + this.unit;
  }

  color(node) {
    return this.ramp[Math.round(clamp(this.heights[node], 0, 1) * (this.ramp.length - 1))];
  }

  segments(node) {
    const end = this.ends[node];
    const share = Math.max(Math.abs(end - this.zero), SHORTEST_BAR);
    return [{ start: Math.min(end, this.zero, 1 - share), share, color: this.color(node) }];
  }

  /** The output that gives the prediction itself. */
  get prediction() {
    return this;
  }

  breakdown() {
    return [];
  }
}

/** A class's rate. The predicted class is left to the details. */
class RateOutput extends NumberOutput {
  #classes;

  constructor(data) {
    super(data);
    this.#classes = new ClassOutput(data);
  }

  get prediction() {
    return this.#classes;
  }
}

class ClassOutput {
  constructor(data) {
    Object.assign(this, data, { title: data.name });
  }

  label(node) {
    return this.classes[this.predicted[node]];
  }

  color(node) {
    return this.colors[this.predicted[node]];
  }

  /** The classes that have rows in the node, likeliest first. */
  #ranked(node) {
    return this.shares[node]
      .map(([index, percentage, rows]) => {
        const share = parseFloat(percentage) / 100;
        return { index, percentage, share, rows, color: this.colors[index] };
      })
      .sort((a, b) => b.share - a.share);
  }

  segments(node) {
    const largest = this.#ranked(node).slice(0, BAR_SEGMENTS);
    let end = 0;
    return largest
      .sort((a, b) => a.index - b.index)
      .map(({ share, color }) => ({ start: (end += share) - share, share, color }));
  }

  get prediction() {
    return this;
  }

  breakdown(node) {
    const ranked = this.#ranked(node);
    const lines = ranked.map(({ index, percentage, rows, color }) => [
      named(this.classes[index], color),
      percentage,
      grouped(rows),
    ]);
    const columns = ranked[0].rows === undefined ? 2 : 3; // scikit-learn keeps no counts
    const cut = (cells) => cells.slice(0, columns);
    return [table(cut(["Class", "Probability", "Rows"]), lines.map(cut))];
  }
}

function readOutput(data) {
  if (!data.scale) return new ClassOutput(data);
  return data.classes ? new RateOutput(data) : new NumberOutput(data);
}

/** Make a function that lists what an output predicts at a node, and any rate. */
const labelsAt = (node) => (output) =>
  [...new Set([output.prediction, output])].map((each) => each.label(node));

/** What the colours mean, for the foot of the page. */
function legendKey(output) {
  const { title, ramp, lowest, highest, classes, colors } = output;
  const items = ramp
    ? [lowest, painted("span.ramp", `linear-gradient(to right, ${ramp})`), highest]
    : classes.map((name, index) => named(name, colors[index]));
  return container("div.key", [element("bdi.faint", title), ...items]);
}
