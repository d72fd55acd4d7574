// Where each node is on the screen. Positions stay in doubles until they are relative
// to the window, since a browser's own transforms blur millions of pixels out.

const MARGIN = { x: 44, y: 16 };
const LEGIBLE_ZOOM = 0.45;
const OPENING_ZOOM = 0.8;
const WHOLE_TREE_ZOOM = 0.6; // smaller text is worth it if nothing need be folded
const LARGEST_ZOOM = 2.5;
const AXES = ["x", "y"];

const perAxis = (value) => ({ x: value("x"), y: value("y") });

class Camera {
  zoom = 1;
  offset = { x: 0, y: 0 }; // where the top left corner of the tree is
  room = { x: 0, y: 0 };

  constructor(tree) {
    this.tree = tree;
    this.card = { x: tree.sizes.width, y: tree.sizes.leastHeight };
  }

  get isAfar() {
    return this.zoom < LEGIBLE_ZOOM;
  }

  get middle() {
    return perAxis((axis) => this.room[axis] / 2);
  }

  get canShowAll() {
    return this.#fittingZoom >= WHOLE_TREE_ZOOM;
  }

  /** How much of the tree can be read at once, in its own pixels. */
  get capacity() {
    return perAxis((axis) => (this.room[axis] - 2 * MARGIN[axis]) / OPENING_ZOOM);
  }

  #fitting(axis) {
    return Math.max(this.room[axis] - 2 * MARGIN[axis], 1) / this.tree.extent[axis];
  }

  get #fittingZoom() {
    return Math.min(1, ...AXES.map((axis) => this.#fitting(axis)));
  }

  /** From afar, an axis stops shrinking once it fits, or a large tree would be a sliver. */
  get scale() {
    return perAxis((axis) => Math.max(this.zoom, Math.min(this.#fitting(axis), LEGIBLE_ZOOM)));
  }

  /** Return a function that finds a node's box, until the camera or the tree changes. */
  projection() {
    const { scale, offset, tree } = this;
    return (node) => {
      const { x, y, width, height } = tree.box(node);
      return {
        x: offset.x + x * scale.x,
        y: offset.y + y * scale.y,
        width: width * scale.x,
        height: height * scale.y,
      };
    };
  }

  centreOf(node) {
    const { x, y, width, height } = this.projection()(node);
    return { x: x + width / 2, y: y + height / 2 };
  }

  sees({ x, y, width, height }) {
    return x < this.room.x && y < this.room.y && x + width > -MARGIN.x && y + height > 0;
  }

  nearest(point) {
    const boxOf = this.projection();
    let best = { distance: Infinity };
    for (const node of this.tree.shown) {
      const { x, y, width, height } = boxOf(node);
      const distance = Math.hypot(
        point.x - clamp(point.x, x, x + width),
        point.y - clamp(point.y, y, y + height),
      );
      if (distance < best.distance) best = { node, distance };
    }
    return best;
  }

  fit() {
    this.zoom = this.#fittingZoom;
    const { scale } = this;
    this.offset = perAxis((axis) => (this.room[axis] - this.tree.extent[axis] * scale[axis]) / 2);
  }

  /** Move the tree, but never right out of the window. */
  pan(by) {
    const { scale } = this;
    this.offset = perAxis((axis) => {
      const kept = this.card[axis] * scale[axis] + MARGIN[axis];
      const lowest = kept - this.tree.extent[axis] * scale[axis];
      return clamp(this.offset[axis] + by[axis], lowest, this.room[axis] - kept);
    });
  }

  zoomAbout(point, factor) {
    const before = this.scale;
    const smallest = Math.min(this.#fittingZoom, LEGIBLE_ZOOM);
    this.zoom = clamp(this.zoom * factor, smallest, LARGEST_ZOOM);
    const after = this.scale;
    this.offset = perAxis(
      (axis) => point[axis] - ((point[axis] - this.offset[axis]) * after[axis]) / before[axis],
    );
  }

  /** Make a change to the tree, while `node` stays where it is on the screen. */
  holding(node, change) {
    const before = this.centreOf(node);
    change();
    const after = this.centreOf(node);
    this.offset = perAxis((axis) => this.offset[axis] + before[axis] - after[axis]);
  }

  /** Pan as little as brings the node into view, from close enough to read it. */
  reveal(node) {
    if (this.isAfar) this.zoomAbout(this.centreOf(node), 1 / this.zoom);
    const centre = this.centreOf(node);
    const { width: x, height: y } = this.projection()(node);
    for (const axis of AXES) {
      const edge = Math.min({ x, y }[axis] / 2 + MARGIN[axis], this.middle[axis]);
      this.offset[axis] += clamp(centre[axis], edge, this.room[axis] - edge) - centre[axis];
    }
  }
}
