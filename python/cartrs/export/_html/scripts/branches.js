// The canvas: the branches, and from afar the nodes too.

const WIDEST_BRANCH = 40; // in pixels
const THINNEST_BRANCH = 1.25;

/** The SVG path and the width of the branch into a node, between these two boxes. */
function branchCurve(tree, node, from, to) {
  const parent = tree.parent[node];
  const shrinkage = to.height / tree.sizes.height(node);
  const perRow = Math.max(WIDEST_BRANCH * shrinkage, 8) / tree.rows[0];
  // The two branches leave side by side, and together are as wide as the one before.
  const side = node === parent + 1 ? -1 : 1;
  const shift = (side * perRow * (tree.rows[parent] - tree.rows[node])) / 2;
  const [startX, startY] = [from.x + from.width, from.y + from.height / 2 + shift];
  const [bendX, endY] = [(startX + to.x) / 2, to.y + to.height / 2];
  return {
    path: `M${startX} ${startY}C${bendX} ${startY} ${bendX} ${endY} ${to.x} ${endY}`,
    width: Math.max(perRow * tree.rows[node], THINNEST_BRANCH),
  };
}

class Branches {
  constructor(canvas, tree, camera) {
    Object.assign(this, { canvas, tree, camera, pen: canvas.getContext("2d") });
  }

  draw(selected) {
    const { canvas, tree, camera, pen } = this;
    canvas.width = camera.room.x * devicePixelRatio;
    canvas.height = camera.room.y * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);

    const boxOf = camera.projection();
    const accent = getComputedStyle(canvas).color;
    for (const node of this.#onePerPixel(tree.shown, boxOf)) {
      const color = tree.outputs[0].color(node);
      if (node) this.#branch(node, boxOf, color, tree.contains(node, selected) ? 0.95 : 0.55);
      if (camera.isAfar) this.#block(boxOf(node), color, tree.isLeaf(node) ? 1 : 0.6);
    }
    if (camera.isAfar) {
      for (const node of this.#onePerPixel(tree.path(selected), boxOf)) {
        this.#block(boxOf(node), accent, 1, node === selected ? 9 : 3);
      }
    }
  }

  /** Skip the nodes that would only be painted over, so that drawing stays quick. */
  #onePerPixel(nodes, boxOf) {
    const rows = new Map(); // the last row of pixels used in each column
    return nodes.filter((node) => {
      const { x, y } = boxOf(node);
      const [column, row] = [Math.round(x), Math.round(y)];
      return rows.get(column) !== row && rows.set(column, row);
    });
  }

  #branch(node, boxOf, color, opacity) {
    const { tree, pen } = this;
    const parent = tree.parent[node];
    const [from, to] = [boxOf(parent), boxOf(node)];
    const span = {
      x: from.x,
      y: Math.min(from.y, to.y),
      width: to.x - from.x,
      height: Math.abs(to.y - from.y) + to.height,
    };
    if (!this.camera.sees(span)) return;

    const { path, width } = branchCurve(tree, node, from, to);
    pen.globalAlpha = opacity;
    pen.strokeStyle = color;
    pen.lineWidth = width;
    pen.stroke(new Path2D(path));
  }

  #block(box, color, opacity, least = 1.5) {
    if (!this.camera.sees(box)) return;
    const [width, height] = [Math.max(box.width, least), Math.max(box.height, least)];
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = color;
    this.pen.fillRect(
      box.x + (box.width - width) / 2,
      box.y + (box.height - height) / 2,
      width,
      height,
    );
  }
}
