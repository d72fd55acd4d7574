// A card for each node in view, as an item of an ARIA tree. Those out of view do not exist.

class Cards {
  #cards = new Map();

  constructor(list, tree, camera) {
    Object.assign(this, { list, tree, camera });
    list.classList.toggle("two-lines", tree.sizes.isStacked);
  }

  draw(selected, isTracing) {
    const { list, tree, camera } = this;
    const boxOf = camera.projection();
    const nodes = tree.shown.filter(
      (node) => node === selected || (!camera.isAfar && camera.sees(boxOf(node))),
    );
    this.#keepOnly(nodes);
    for (const [node, card] of this.#cards) {
      const { x, y } = boxOf(node);
      card.style.transform = `translate(${x}px, ${y}px) scale(${camera.zoom})`;
      card.ariaSelected = node === selected;
      card.classList.toggle("on-path", isTracing && tree.contains(node, selected));
      if (tree.hasChildren(node)) {
        card.ariaExpanded = Boolean(tree.isOpen[node]);
        card.lastChild.textContent = tree.isOpen[node]
          ? "\u2212"
          : `+${grouped(tree.leaves[node])}`;
      }
    }
    list.classList.toggle("afar", camera.isAfar);
    list.setAttribute("aria-activedescendant", this.#cards.get(selected).id);
  }

  /** Add and remove cards in pre-order. Moving the rest would interrupt a screen reader. */
  #keepOnly(nodes) {
    const kept = new Map(nodes.map((node) => [node, this.#cards.get(node) ?? this.#make(node)]));
    for (const [node, card] of this.#cards) if (!kept.has(node)) card.remove();
    let next = this.list.firstChild;
    for (const card of kept.values()) {
      if (card === next) next = next.nextSibling;
      else this.list.insertBefore(card, next);
    }
    this.#cards = kept;
  }

  #make(node) {
    const { tree } = this;
    const { name, test } = tree.condition(node);
    const beside = tree.newRows ? tree.figures(node).at(-1) : {};
    const fresh = [beside.note, beside.label].filter(Boolean).join(": ");
    const notes = tree.curves?.notes(node) ?? [];
    const rows = [counted(tree.rows[node], "row"), ...notes, fresh].filter(Boolean).join("; ");
    const lines = tree.sizes.lines(node).join("\n");
    const card = element("div.card", conditionText({ name, test: lines }));
    for (const { label, color, note, segments } of tree.figures(node)) {
      card.append(element("div.line", named(label, color), element("span.faint", note)));
      card.append(bar(segments));
    }
    if (tree.curves) card.append(element("div.line", ...notes.map((n) => element("span.faint", n))));
    const box = tree.sizes.curveBox(node);
    if (box) card.append(shape("svg", box, tree.curves.sketch(node, box)));

    const leaves = counted(tree.leaves[node], "leaf", "leaves");
    if (tree.isLeaf(node)) card.classList.add("leaf");
    else card.append(element("span.toggle", "\u2026"));
    card.classList.toggle("cut", tree.isCut(node));

    const predictions = tree.outputs.slice(0, OUTPUTS_ON_A_CARD).flatMap(labelsAt(node)).join(", ");
    const below = tree.isLeaf(node) ? "leaf" : tree.isCut(node) ? `${leaves} not shown` : leaves;
    Object.assign(card, {
      id: `node-${tree.id[node]}`,
      role: "treeitem",
      title: `${name} ${test}`.trim(),
      ariaLabel: `${`${name} ${test}`.trim()}: predicts ${predictions}; ${rows}; ${below}`,
      ariaLevel: tree.depth[node] + 1,
      ariaSetSize: node ? 2 : 1,
      ariaPosInSet: node === tree.parent[node] + 1 ? 1 : 2,
    });
    card.dataset.node = node;
    card.style.width = `${tree.sizes.width}px`;
    card.style.height = `${tree.sizes.height(node)}px`;
    card.style.setProperty("--color", tree.outputs[0].color(node));
    return card;
  }
}
