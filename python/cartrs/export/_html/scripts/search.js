// The search box. Enter goes to the next match, and Shift+Enter to the one before.

/** Find "#12" by its number, and anything else in conditions and leaves' predictions. */
function matchingNodes(tree, query) {
  const wanted = query.trim().toLowerCase();
  const matches = (node) => {
    if (/^#\d+$/.test(wanted) && tree.id[node] === Number(wanted.slice(1))) return true;
    const { name, test } = tree.condition(node);
    const labels = tree.isLeaf(node) ? tree.outputs.map((each) => each.prediction.label(node)) : [];
    return [`${name} ${test}`, ...labels].some((text) => text.toLowerCase().includes(wanted));
  };
  const nodes = wanted ? [...tree.parent.keys()].filter(matches) : [];
  return nodes.sort((a, b) => tree.rows[b] - tree.rows[a]);
}

function listenToSearch(input, status, viewer) {
  let found = [];
  input.addEventListener("input", () => {
    found = matchingNodes(viewer.tree, input.value);
    status.value = input.value.trim() && counted(found.length, "match", "matches");
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !found.length) return;
    const now = found.indexOf(viewer.selected);
    const next = (event.shiftKey ? Math.max(now, 0) + found.length - 1 : now + 1) % found.length;
    status.value = `${grouped(next + 1)} of ${grouped(found.length)}`;
    viewer.inspect(found[next]);
  });
}
