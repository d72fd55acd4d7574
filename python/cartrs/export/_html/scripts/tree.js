// The tree, what is folded, and where the rest goes. A node is its place in pre-order,
// so a branch is a run of nodes, and nothing here recurses.

class Tree {
  constructor({ nodes, features, outputs, criterion }) {
    Object.assign(this, nodes, { features, criterion });
    this.outputs = outputs.map((output, index) =>
      readOutput({ ...output, name: outputs.length > 1 ? `Output ${index}` : "Prediction" }),
    );
    this.size = this.parent.length;
    this.depth = new Int32Array(this.size);
    this.end = Int32Array.from(this.parent, (_, node) => node + 1); // just past the branch
    for (let node = 1; node < this.size; node++) {
      this.depth[node] = this.depth[this.parent[node]] + 1;
    }
    for (let node = this.size - 1; node > 0; node--) {
      const parent = this.parent[node];
      this.end[parent] = Math.max(this.end[parent], this.end[node]);
    }
    this.isOpen = new Uint8Array(this.size);
    this.row = new Float64Array(this.size);
    this.#arrange();
  }

  children(node) {
    return this.hasChildren(node) ? [node + 1, this.end[node + 1]] : [];
  }

  hasChildren(node) {
    return this.end[node] > node + 1;
  }

  isLeaf(node) {
    return this.leaves[node] === 1;
  }

  /** Whether the node is a split whose children were left out of the page. */
  isCut(node) {
    return !this.isLeaf(node) && !this.hasChildren(node);
  }

  /** What a row must meet to get here from the parent. */
  condition(node) {
    return node ? this.phrase(this.conditions[node]) : { name: "All rows", test: "" };
  }

  phrase([feature, test]) {
    return { name: this.features[feature], test };
  }

  /** The nodes from the root to this one. */
  path(node) {
    const path = [];
    for (let step = node; step >= 0; step = this.parent[step]) path.push(step);
    return path.reverse();
  }

  contains(branch, node) {
    return branch <= node && node < this.end[branch];
  }

  toggle(node) {
    this.isOpen[node] ^= 1;
    this.#arrange();
  }

  unfoldBranch(node) {
    this.isOpen.fill(1, node, this.end[node]);
    this.#arrange();
  }

  unfoldTo(node) {
    for (const above of this.path(this.parent[node])) this.isOpen[above] = 1;
    this.#arrange();
  }

  /** Unfold the splits with most rows that fit in a grid of this size, and no others. */
  unfoldWithin(columns, rows) {
    const splits = [...this.parent.keys()]
      .filter((node) => this.hasChildren(node) && this.depth[node] + 1 < columns)
      .sort((a, b) => this.rows[b] - this.rows[a]);
    this.isOpen.fill(0);
    for (const node of splits.slice(0, rows - 1)) this.isOpen[node] = 1;
    this.#arrange();
  }

  /** Give each tip a row of its own, and put each parent midway between its children. */
  #arrange() {
    const isTip = (node) => !(this.isOpen[node] && this.hasChildren(node));
    this.shown = [];
    this.rowCount = this.columnCount = 0;
    for (let node = 0; node < this.size; node = isTip(node) ? this.end[node] : node + 1) {
      this.shown.push(node);
      if (isTip(node)) this.row[node] = this.rowCount++;
      this.columnCount = Math.max(this.columnCount, this.depth[node] + 1);
    }
    for (const node of this.shown.toReversed()) {
      if (isTip(node)) continue;
      const [left, right] = this.children(node);
      this.row[node] = (this.row[left] + this.row[right]) / 2;
    }
  }
}
