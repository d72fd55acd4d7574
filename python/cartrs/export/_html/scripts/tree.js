// The tree, what is folded, and where the rest goes. A node is its place in pre-order,
// so a branch is a run of nodes, and nothing here recurses.

const GAP = { x: 52, y: 12 }; // between cards
const OUTPUTS_ON_A_CARD = 3;

class Tree {
  constructor({ nodes, features, outputs, newRows, survival }) {
    Object.assign(this, nodes, { features, newRows, outputs: outputs.map(readOutput) });
    this.curves = survival && new Curves(survival, Boolean(newRows));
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
    this.top = 0; // the node whose branch is laid out
    this.sizes = new CardSizes(this);
    this.middle = new Float64Array(this.size); // of each card, in pixels from the top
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

  /** Whether the node is a split that is folded or cut. */
  hidesLeaves(node) {
    return !this.isLeaf(node) && !(this.isOpen[node] && this.hasChildren(node));
  }

  /** What a row must meet to get here from the parent. */
  condition(node) {
    return node ? this.phrase(this.conditions[node]) : { name: "All rows", test: "" };
  }

  /** The lines of a card beneath its condition. */
  figures(node) {
    const figure = (output, place, note) => ({
      label: output.label(place),
      color: output.color(place),
      segments: output.segments(place),
      note,
    });
    const rows = counted(this.rows[node], "row");
    const outputs = this.outputs.slice(0, OUTPUTS_ON_A_CARD);
    const figures = outputs.map((output, index) => figure(output, node, index ? "" : rows));
    if (!this.newRows) return figures;
    // A scale lists the figures of the new rows after those of the training rows.
    const [place, note] = [this.size + node, counted(this.newRows.rows[node], "new row")];
    const blank = { label: "", color: "transparent", segments: [], note };
    return [...figures, outputs[0].texts?.[place] ? figure(outputs[0], place, note) : blank];
  }

  /** Where a card is, in pixels from the top left corner of the tree. */
  box(node) {
    const [width, height] = [this.sizes.width, this.sizes.height(node)];
    const x = this.#column(node) * (width + GAP.x);
    return { x, y: this.middle[node] - height / 2, width, height };
  }

  #column(node) {
    return this.depth[node] - this.depth[this.top];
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

  /** Show the branch under `top`: the splits with most rows that fit in this many pixels. */
  unfoldWithin(room, top = 0) {
    this.top = top;
    const { sizes } = this;
    const columns = Math.max(2, Math.floor((room.x + GAP.x) / (sizes.width + GAP.x)));
    const splits = [...this.parent.keys()]
      .slice(top, this.end[top])
      .filter((node) => this.hasChildren(node) && this.#column(node) + 1 < columns)
      .sort((a, b) => this.rows[b] - this.rows[a]);
    this.isOpen.fill(0);
    let height = sizes.height(top);
    for (const node of splits) {
      const [left, right] = this.children(node);
      height += sizes.height(left) + GAP.y + sizes.height(right) - sizes.height(node);
      if (node !== top && height > room.y) break;
      this.isOpen[node] = 1;
    }
    this.#arrange();
  }

  /** Stack the tips one above another, and put each parent midway between its children. */
  #arrange() {
    const { sizes, middle, top, end } = this;
    const isTip = (node) => !(this.isOpen[node] && this.hasChildren(node));
    this.shown = [];
    let [columns, y] = [0, 0];
    for (let node = top; node < end[top]; node = isTip(node) ? end[node] : node + 1) {
      this.shown.push(node);
      columns = Math.max(columns, this.#column(node) + 1);
      if (!isTip(node)) continue;
      middle[node] = y + sizes.height(node) / 2;
      y += sizes.height(node) + GAP.y;
    }
    for (const node of this.shown.toReversed()) {
      if (isTip(node)) continue;
      const [left, right] = this.children(node);
      middle[node] = (middle[left] + middle[right]) / 2;
    }
    this.extent = { x: columns * (sizes.width + GAP.x) - GAP.x, y: y - GAP.y };
  }
}
