// A card for each node in view, as an item of an ARIA tree. Those out of view do not exist.

const OUTPUTS_ON_A_CARD = 3;
const CARD_WIDTH = { least: 150, mostOnOneLine: 200, most: 232, padding: 28 };
const CARD_HEIGHT = { frame: 16, line: 18, output: 27 };

/** The size of every card. A name goes above its test unless all fit side by side. */
function cardSize(tree) {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const { fontSize, fontFamily } = getComputedStyle(document.body);
  const widest = (texts, weight = 400) => {
    pen.font = `${weight} ${fontSize} ${fontFamily}`;
    const longest = texts.toSorted((a, b) => b.length - a.length).slice(0, 20);
    return Math.max(...longest.map((text) => pen.measureText(text).width));
  };
  const conditions = tree.parent.map((_, node) => tree.condition(node));
  const name = widest([...new Set(conditions.map(({ name }) => name))], 600);
  const test = widest(conditions.map(({ test }) => ` ${test}`));
  const labels = new Set(tree.parent.map((_, node) => tree.outputs[0].label(node)));
  const prediction = widest(
    [...labels].map((label) => `\u25cf ${label} ${counted(tree.rows[0], "row")}`),
  );

  const { least, mostOnOneLine, most, padding } = CARD_WIDTH;
  const { frame, line, output } = CARD_HEIGHT;
  const lines = name + test + padding <= mostOnOneLine ? 1 : 2;
  const width = Math.max(lines === 1 ? name + test : Math.max(name, test), prediction);
  return {
    x: clamp(Math.ceil(width) + padding, least, most),
    y: frame + line * lines + output * Math.min(tree.outputs.length, OUTPUTS_ON_A_CARD),
    lines,
  };
}

class Cards {
  #cards = new Map();

  constructor(list, tree, camera) {
    Object.assign(this, { list, tree, camera });
    list.classList.toggle("two-lines", camera.card.lines === 2);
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
    const { tree, camera } = this;
    const { name, test } = tree.condition(node);
    const rows = counted(tree.rows[node], "row");
    const card = element("div.card", conditionText({ name, test }));
    const outputs = tree.outputs.slice(0, OUTPUTS_ON_A_CARD);
    for (const [index, output] of outputs.entries()) {
      const prediction = named(output.label(node), output.color(node));
      card.append(element("div.line", prediction, element("span.faint", index ? "" : rows)));
      card.append(output.bar(node));
    }

    const leaves = counted(tree.leaves[node], "leaf", "leaves");
    if (tree.isLeaf(node)) card.classList.add("leaf");
    else card.append(element("span.toggle", "\u2026"));
    card.classList.toggle("cut", tree.isCut(node));

    const predictions = outputs.map((output) => output.label(node)).join(", ");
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
    card.style.width = `${camera.card.x}px`;
    card.style.height = `${camera.card.y}px`;
    card.style.setProperty("--color", tree.outputs[0].color(node));
    return card;
  }
}
