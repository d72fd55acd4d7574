// The gains chart: how much of the target the leaves find, taken in the table's order.

const CHART = { left: 58, top: 10, width: 400, height: 260, right: 24, bottom: 46 };
const CURVE_COLOR = "#c0281e";
const MOST_MARKED_POINTS = 40;

function gainsSection(points, { outputs, curves, newRows }) {
  const { left, top, width, height, right, bottom } = CHART;
  const at = ([rows, found]) => [left + rows * width, top + (1 - found) * height];
  const line = (ends, style) =>
    shape("polyline", { points: ends.map(at).join(" "), fill: "none", ...style });
  const centred = { "text-anchor": "middle" };
  const grid = [0, 0.2, 0.4, 0.6, 0.8, 1].flatMap((share) => {
    const [[x, y], label] = [at([share, share]), `${Math.round(100 * share)}%`];
    return [
      line([[0, share], [1, share]], { stroke: PAINT.well }),
      words(x, top + height + 18, label, { ...centred, fill: PAINT.faint }),
      words(left - 6, y + 4, label, { "text-anchor": "end", fill: PAINT.faint }),
    ];
  });
  const marks = (points.length <= MOST_MARKED_POINTS ? points.slice(1) : [])
    .map(at)
    .map(([cx, cy]) => shape("circle", { cx, cy, r: 3, fill: CURVE_COLOR }));
  const found = curves || outputs[0].prediction.classes ? "Share of events" : "Share of the total";
  const chart = picture(
    left + width + right,
    top + height + bottom,
    "Gains chart",
    grid,
    line([[0, 0], [1, 1]], { stroke: PAINT.faint, "stroke-dasharray": 4 }),
    line(points, { stroke: CURVE_COLOR, "stroke-width": 2, class: "curve" }),
    marks,
    words(left + width / 2, top + height + 40, `Share of new ${newRows.measure}`, centred),
    words(-top - height / 2, 12, found, { ...centred, transform: "rotate(-90)" }),
  );
  const caption = "Leaves are taken from the top of the table down. The dashed line is chance.";
  return element("section.gains", element("h2", "Gains"), element("p.faint", caption), chart);
}
