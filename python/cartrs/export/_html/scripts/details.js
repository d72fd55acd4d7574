// All that is known of one node, for the side panel.

const STEPS_AT_EACH_END = 15;

class Details {
  constructor(panel, tree, goTo) {
    Object.assign(this, { panel, tree, goTo });
  }

  show(node) {
    const { tree } = this;
    const parts = [
      element("h2", `${tree.isLeaf(node) ? "Leaf" : "Node"} ${tree.id[node]}`),
      this.#figures(node),
      ...this.#path(node),
      ...tree.outputs.flatMap((output) => this.#prediction(node, output.prediction)),
      ...this.#survival(node),
      ...this.#split(node),
    ];
    this.panel.replaceChildren(container("div", parts));
  }

  #figures(node) {
    const { tree } = this;
    const rows = tree.rows[node];
    const figures = [
      ["Rows", `${grouped(rows)} (${tree.shareOfRows[rows]})`],
      ["New rows", tree.newRows && grouped(tree.newRows.rows[node])],
      ["Weight", tree.weight?.[node]],
      ["Events", tree.curves?.events[node]],
      ["Expected events", tree.expectedEvents?.[node]],
      ["Median survival", tree.curves?.medians[node]],
      [tree.spread.name, tree.spread.texts[node]],
      ["Gain of the split", !tree.isLeaf(node) && tree.gain[node]],
      ["Leaves below", !tree.isLeaf(node) && grouped(tree.leaves[node])],
    ];
    const known = figures.filter(([, value]) => value);
    return element(
      "dl",
      ...known.flatMap(([term, value]) => [element("dt", term), element("dd", value)]),
    );
  }

  #prediction(node, output) {
    return [
      element("h3", output.name),
      element("p.prediction", named(output.label(node), output.color(node))),
      bar(output.segments(node)),
      ...output.breakdown(node),
    ];
  }

  #survival(node) {
    const { curves } = this.tree;
    if (!curves) return [];
    const caption = `Kaplan-Meier estimate over time.${node ? " The dashed line is all rows." : ""}`;
    return [element("h3", "Survival"), curves.chart(node), element("p.faint", caption)];
  }

  #path(node) {
    if (!node) return [];
    const path = this.tree.path(node).slice(1);
    const list = element("ol.steps.path");
    const steps = (nodes) => nodes.map((step) => this.#step(step));
    const skipped = path.length - 2 * STEPS_AT_EACH_END;
    if (skipped > 1) {
      const more = element("button", `Show ${counted(skipped, "more step")}`);
      more.onclick = () => {
        const whole = container("ol.steps.path", steps(path));
        list.replaceWith(whole);
        whole.children[STEPS_AT_EACH_END].firstChild.focus();
      };
      list.append(...steps(path.slice(0, STEPS_AT_EACH_END)), element("li", more));
      list.append(...steps(path.slice(-STEPS_AT_EACH_END)));
    } else {
      list.append(...steps(path));
    }
    return [element("h3", "Path"), list];
  }

  #split(node) {
    const { tree } = this;
    if (tree.isLeaf(node)) return [];
    const heading = element("h3", "Split");
    if (tree.isCut(node)) {
      return [heading, element("p", "The rest of this branch was left out of the page.")];
    }
    const branches = element("ul.steps", ...tree.children(node).map((child) => this.#step(child)));
    return [heading, branches, ...this.#surrogates(node)];
  }

  #surrogates(node) {
    const { tree } = this;
    if (!tree.surrogates[node]) return [];
    const { tried, defaultIsLeft } = tree.surrogates[node];
    const rows = tried.map(([condition, ...figures]) => [
      conditionText(tree.phrase(condition)),
      ...figures,
    ]);
    const last = defaultIsLeft ? "first" : "second";
    const rule = `Tried in turn on a row that the split cannot place. If none can, it takes the ${last} branch.`;
    return [
      element("h3", "Surrogates"),
      element("p.faint", rule),
      table(["First branch if", "Agrees", "Adjusted"], rows),
    ];
  }

  #step(node) {
    const rows = element("span.faint", counted(this.tree.rows[node], "row"));
    const button = element("button", conditionText(this.tree.condition(node)), rows);
    button.onclick = () => this.goTo(node);
    return element("li", button);
  }
}
