// What a node predicts for one output. Both kinds have the same methods.

const BAR_SEGMENTS = 12;

class ClassOutput {
  constructor(data) {
    Object.assign(this, data);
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

  bar(node) {
    const largest = this.#ranked(node).slice(0, BAR_SEGMENTS);
    return bar(largest.sort((a, b) => a.index - b.index));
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

  key() {
    return this.classes.map((name, index) => named(name, this.colors[index]));
  }
}

class NumberOutput {
  constructor(data) {
    Object.assign(this, data);
  }

  label(node) {
    return this.values[node];
  }

  color(node) {
    return this.ramp[Math.round(this.heights[node] * (this.ramp.length - 1))];
  }

  bar(node) {
    return bar([{ share: Math.max(this.heights[node], 0.02), color: this.color(node) }]);
  }

  breakdown() {
    return [];
  }

  key() {
    const ramp = painted("span.ramp", `linear-gradient(to right, ${this.ramp})`);
    return [element("span", this.lowest), ramp, element("span", this.highest)];
  }
}

const readOutput = (data) => new (data.classes ? ClassOutput : NumberOutput)(data);
