// What leaves the screen: the printed report, and the tree as a file.

// In pixels: the most of a tree that is worth one sheet of paper, the most whose text is
// easy to read there, and the most that goes in a file.
const OVERVIEW_ROOM = { x: 3000, y: 2600 };
const LEGIBLE_ROOM = { wide: { x: 1400, y: 900 }, tall: { x: 1000, y: 1300 } };
const DOWNLOADED_ROOM = { x: 30_000, y: 100_000 };
const MOST_PRINTED_PARTS = 12;

/** Fill the sheet when it is first wanted, so that opening the page does not wait. */
function fillSheet(sheet, data) {
  if (sheet.firstChild) return;
  const tree = new Tree(data); // whatever the reader has folded on the screen
  tree.unfoldWithin(OVERVIEW_ROOM);
  const isWide = tree.extent.x > tree.extent.y;
  document.body.classList.toggle("wide", isWide);
  const room = LEGIBLE_ROOM[isWide ? "wide" : "tall"];
  const isLegible = AXES.every((axis) => tree.extent[axis] <= room[axis]);
  sheet.append(
    element("section.printed", drawTree(tree)),
    element("section", element("h2", "Leaves"), leafTable(data.table)),
    ...(data.newRows?.gains ? [gainsSection(data.newRows.gains, tree)] : []),
    ...(isLegible ? [] : enlargedParts(tree, room)),
  );
}

/** Draw the top of the tree, and then each branch that an earlier part had to fold. */
function enlargedParts(tree, room) {
  const [tops, parts] = [[0], []];
  while (tops.length && parts.length < MOST_PRINTED_PARTS) {
    const top = tops.shift();
    tree.unfoldWithin(room, top);
    tops.push(...tree.shown.filter((node) => tree.hidesLeaves(node) && !tree.isCut(node)));
    const heading = top ? `The branch under node ${tree.id[top]}` : "The tree, enlarged";
    parts.push(element("section.printed.part", element("h2", heading), drawTree(tree)));
  }
  return parts;
}

function leafTable(columns) {
  const [[, numbers]] = columns;
  const made = table(
    columns.map(([heading]) => heading),
    numbers.map((_, row) => columns.map(([, cells]) => cells[row])),
  );
  for (const { cells } of made.rows) {
    columns.forEach(([, , isWords], index) => cells[index].classList.toggle("words", isWords));
  }
  return made;
}

function downloadTree(data) {
  const tree = new Tree(data);
  tree.unfoldWithin(DOWNLOADED_ROOM);
  const source = new XMLSerializer().serializeToString(drawTree(tree));
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
  link.download = `${document.title}.svg`;
  link.click();
}
