// A survival tree's Kaplan-Meier curves: a small one on each leaf, and a chart in the details.

const CURVE_CHART = { left: 38, top: 8, width: 226, height: 150, right: 18, bottom: 22 };

class Curves {
  constructor(data, hasNewRows) {
    Object.assign(this, data, { event: hasNewRows ? "training event" : "event" });
  }

  /** The two ends of a card's line of figures. */
  notes(node) {
    const events = this.events[node];
    return [`${events} ${this.event}${events === "1" ? "" : "s"}`, `median ${this.medians[node]}`];
  }

  /** A node's curve, in a box of this size whose corner is the origin. */
  #path(node, { width, height }, style) {
    const moves = this.steps[node].map((value, index) => {
      const share = value / this.grid;
      return index % 2 ? `V${((1 - share) * height).toFixed(1)}` : `H${(share * width).toFixed(1)}`;
    });
    return shape("path", { d: `M0 0${moves.join("")}`, fill: "none", ...style });
  }

  /** The curve with bare axes, for a card. */
  sketch(node, box) {
    const axes = { d: `M0 0V${box.height}H${box.width}`, fill: "none", "stroke-opacity": 0.3 };
    const curve = this.#path(node, box, { class: "curve", "stroke-width": 1.5 });
    return shape("g", { stroke: "currentColor" }, shape("path", axes), curve);
  }

  /** The curve on labelled axes, beside that of all the rows. */
  chart(node) {
    const { left, top, width, height, right, bottom } = CURVE_CHART;
    const rule = (d) => shape("path", { d, stroke: "currentColor", "stroke-opacity": 0.15 });
    const levels = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => {
      const y = (1 - share) * height;
      return [rule(`M0 ${y}H${width}`), words(-5, y + 4, `${100 * share}%`, { "text-anchor": "end" })];
    });
    const times = this.ticks.flatMap(([share, label]) => [
      rule(`M${share * width} 0V${height + 4}`),
      words(share * width, height + 17, label, { "text-anchor": "middle" }),
    ]);
    const line = (each, style) => this.#path(each, CURVE_CHART, { stroke: "currentColor", ...style });
    const parts = [
      ...(node ? [line(0, { "stroke-dasharray": 3, "stroke-opacity": 0.6 })] : []),
      line(node, { class: "curve", "stroke-width": 2 }),
    ];
    const size = { width: left + width + right, height: top + height + bottom };
    return shape(
      "svg",
      { ...size, role: "img", "aria-label": "Kaplan-Meier curve", "font-size": 11 },
      shape("g", { transform: `translate(${left} ${top})`, fill: "currentColor" }, levels, times, parts),
    );
  }

  /** What the small curves' axes are. */
  get key() {
    return `Curves: survival from 0 to 100%, over times from 0 to ${this.lastTime}`;
  }
}
