// The selection, and all that a reader can do. Each action ends by drawing the page.

class Viewer {
  selected = 0;
  #isUntouched = true; // until then, a new size of window starts afresh
  #frame = 0;

  constructor(tree) {
    this.tree = tree;
    this.camera = new Camera(tree);
    this.branches = new Branches(byId("branches"), tree, this.camera);
    this.cards = new Cards(byId("tree"), tree, this.camera);
    this.details = new Details(byId("details"), tree, (node) => {
      this.select(node);
      byId("tree").focus(); // the button that had the focus is gone
    });
    this.#measure();
    this.reset();
    new ResizeObserver(() => {
      if (!byId("stage").clientWidth) return; // hidden behind the table, or in print
      this.#measure();
      if (this.#isUntouched) this.reset();
      else this.draw();
    }).observe(byId("stage"));
  }

  #measure() {
    this.camera.room = { x: byId("stage").clientWidth, y: byId("stage").clientHeight };
  }

  reset() {
    this.tree.unfoldBranch(0);
    if (!this.camera.canShowAll) this.tree.unfoldWithin(this.camera.capacity);
    this.#setSelected(0);
    this.fit();
    this.#isUntouched = true;
  }

  select(node) {
    this.camera.holding(this.selected, () => this.tree.unfoldTo(node));
    this.#setSelected(node);
    this.camera.reveal(node);
    this.draw();
  }

  #setSelected(node) {
    this.selected = node;
    if (!byId("panel").hidden) this.details.show(node);
  }

  inspect(node) {
    byId("panel").hidden = false;
    this.#measure();
    this.select(node);
  }

  closeDetails() {
    byId("panel").hidden = true;
    byId("tree").focus();
    this.draw();
  }

  toggle(node) {
    const { tree, camera } = this;
    camera.holding(node, () => tree.toggle(node));
    if (tree.contains(node, this.selected)) this.#setSelected(node);
    // The node comes last, so that it stays in view if its children cannot all be.
    if (tree.isOpen[node]) for (const shown of [...tree.children(node), node]) camera.reveal(shown);
    this.draw();
  }

  unfoldBranch(node) {
    this.camera.holding(node, () => this.tree.unfoldBranch(node));
    this.draw();
  }

  fit() {
    this.camera.fit();
    this.draw();
  }

  pan(by) {
    this.camera.pan(by);
    this.drawSoon();
  }

  /** Without a point, close in on the selection if it is in view, or else the middle. */
  zoom(factor, point) {
    const { camera, selected } = this;
    const isInView = camera.sees(camera.projection()(selected));
    camera.zoomAbout(point ?? (isInView ? camera.centreOf(selected) : camera.middle), factor);
    this.drawSoon();
  }

  /** For events that can come faster than frames do. */
  drawSoon() {
    this.#frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#isUntouched = false;
    this.branches.draw(this.selected);
    this.cards.draw(this.selected, this.selected > 0 || !byId("panel").hidden);
  }
}
