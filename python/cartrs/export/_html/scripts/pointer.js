// Mouse, touch and wheel.

const DRAG_START = 4; // pixels; anything less is a click
const CLICK_REACH = 16; // pixels; from afar a node is too small to hit
const WHEEL_PER_DOUBLING = 200;

function listenToPointer(stage, viewer) {
  const pressed = new Map();
  const pointOf = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const isDragging = () => stage.classList.contains("dragging");
  let wasDragged = false;
  let clicked;

  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressed.set(event.pointerId, pointOf(event));
    wasDragged = false;
  });

  stage.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), pointOf(event)];
    if (!from || (!isDragging() && distance(from, to) < DRAG_START)) return;
    wasDragged = true;
    stage.classList.add("dragging");
    stage.setPointerCapture(event.pointerId);
    const pivot = [...pressed.values()].find((point) => point !== from);
    if (!pivot) viewer.pan(perAxis((axis) => to[axis] - from[axis]));
    else viewer.zoom(distance(to, pivot) / Math.max(distance(from, pivot), 1), pivot);
    pressed.set(event.pointerId, to);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => {
      pressed.delete(event.pointerId);
      if (!pressed.size) stage.classList.remove("dragging");
    });
  }

  stage.addEventListener("click", (event) => {
    if (wasDragged) return;
    // The first click of two can move the cards, so the second does not look again.
    if (event.detail === 2 && clicked !== undefined) return viewer.toggle(clicked);
    clicked = undefined;
    const card = event.target.closest(".card");
    if (viewer.camera.isAfar) {
      const { node, distance } = viewer.camera.nearest(pointOf(event));
      if (distance <= CLICK_REACH) viewer.inspect(node);
    } else if (event.target.matches(".card:not(.cut) .toggle")) {
      viewer.toggle(Number(card.dataset.node));
    } else if (card) {
      clicked = Number(card.dataset.node);
      viewer.inspect(clicked);
    }
  });

  const onWheel = (event) => {
    const isZoom = event.ctrlKey || event.metaKey; // a trackpad's pinch comes this way too
    // In a notebook, scrolling past the tree scrolls the notebook until it is clicked.
    if (!isZoom && window.parent !== window && !document.hasFocus()) return;
    event.preventDefault();
    if (isZoom) viewer.zoom(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), pointOf(event));
    else viewer.pan({ x: -event.deltaX, y: -event.deltaY });
  };
  stage.addEventListener("wheel", onWheel, { passive: false });
}
