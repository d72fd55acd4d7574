// Read the tree, and connect the page to its viewer.

const data = JSON.parse(byId("data").textContent);
const tree = new Tree(data);

byId("size").textContent = [
  counted(tree.leaves[0], "leaf", "leaves"),
  `depth ${grouped(data.depth)}`,
  counted(tree.rows[0], "row"),
  ...(tree.newRows
    ? [counted(tree.newRows.rows[0], "new row"), `drift (PSI) ${tree.newRows.drift}`]
    : []),
].join(" \u00b7 ");

byId("legend").append(...tree.outputs.slice(0, OUTPUTS_ON_A_CARD).map(legendKey));
if (tree.curves) byId("legend").append(element("div.key.faint", tree.curves.key));

const viewer = new Viewer(tree);
listenToPointer(byId("stage"), viewer);
listenToKeys(byId("tree"), viewer);
listenToSearch(byId("query"), byId("found"), viewer);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => viewer.draw());

addEventListener("beforeprint", () => fillSheet(byId("sheet"), data));
matchMedia("print").addEventListener("change", () => fillSheet(byId("sheet"), data));
byId("print").hidden = window.parent !== window; // A notebook's frame may not print.

const buttons = {
  leaves: () => {
    fillSheet(byId("sheet"), data);
    byId("leaves").ariaPressed = document.body.classList.toggle("shows-sheet");
  },
  print: () => print(),
  download: () => downloadTree(data),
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
