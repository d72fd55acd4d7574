// The keys of WAI-ARIA's tree pattern, and some for the camera.

const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
const PAN_KEYS = {
  ArrowLeft: { x: PAN_STEP, y: 0 },
  ArrowRight: { x: -PAN_STEP, y: 0 },
  ArrowUp: { x: 0, y: PAN_STEP },
  ArrowDown: { x: 0, y: -PAN_STEP },
};

function keyActions(viewer) {
  const { tree, selected } = viewer;
  const isFolded = tree.hasChildren(selected) && !tree.isOpen[selected];
  const isUnfolded = tree.hasChildren(selected) && !isFolded;
  const go = (node) => viewer.select(node ?? selected);
  const step = (nodes, by) => go(nodes[nodes.indexOf(selected) + by]);
  const column = () => tree.shown.filter((node) => tree.depth[node] === tree.depth[selected]);
  const toggle = () => viewer.toggle(selected);
  return {
    ArrowUp: () => step(tree.shown, -1),
    ArrowDown: () => step(tree.shown, 1),
    ArrowLeft: () => (isUnfolded ? toggle() : go(Math.max(tree.parent[selected], 0))),
    ArrowRight: () => (isFolded ? toggle() : go(tree.children(selected)[0])),
    PageUp: () => step(column(), -1),
    PageDown: () => step(column(), 1),
    Home: () => go(0),
    End: () => go(tree.shown.at(-1)),
    Enter: () => viewer.inspect(selected),
    " ": toggle,
    "*": () => viewer.unfoldBranch(selected),
    "+": () => viewer.zoom(ZOOM_STEP),
    "=": () => viewer.zoom(ZOOM_STEP),
    "-": () => viewer.zoom(1 / ZOOM_STEP),
    0: () => viewer.fit(),
  };
}

function listenToKeys(list, viewer) {
  list.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return; // the browser's own
    const by = event.shiftKey && PAN_KEYS[event.key];
    const action = by ? () => viewer.pan(by) : keyActions(viewer)[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  list.closest("main").addEventListener("keydown", (event) => {
    if (event.key === "Escape") viewer.closeDetails();
  });
}
