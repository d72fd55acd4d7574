// Read the tree, and connect the page to its viewer.

const data = JSON.parse(byId("data").textContent);
const tree = new Tree(data);

byId("size").textContent = [
  counted(tree.leaves[0], "leaf", "leaves"),
  `depth ${grouped(data.depth)}`,
  counted(tree.rows[0], "row"),
].join(" \u00b7 ");

for (const output of tree.outputs.slice(0, OUTPUTS_ON_A_CARD)) {
  const key = container("div.key", output.key());
  key.prepend(element("span.faint", output.name));
  byId("legend").append(key);
}

const viewer = new Viewer(tree);
listenToPointer(byId("stage"), viewer);
listenToKeys(byId("tree"), viewer);
listenToSearch(byId("query"), byId("found"), viewer);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => viewer.draw());

const buttons = {
  "unfold-all": () => {
    viewer.unfoldBranch(0);
    viewer.fit();
  },
  reset: () => viewer.reset(),
  "zoom-in": () => viewer.zoom(ZOOM_STEP),
  "zoom-out": () => viewer.zoom(1 / ZOOM_STEP),
  fit: () => viewer.fit(),
  close: () => viewer.closeDetails(),
  theme: () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
    style.colorScheme = isDark ? "light" : "dark";
    viewer.draw();
  },
};
for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
