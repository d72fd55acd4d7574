// Small parts of the page. Text only ever enters it as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Make an element from a selector such as "span.faint", and its nodes or strings. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  made.append(...children);
  return made;
}

/** Like `element`, for more children than a call can take. */
function container(selector, children) {
  const made = element(selector);
  for (const child of children) made.append(child);
  return made;
}

/** Make an SVG element. */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) made.append(child);
  return made;
}

const words = (x, y, text, attributes = {}) => shape("text", { x, y, ...attributes }, text);

function painted(selector, background) {
  const made = element(selector);
  made.style.background = background;
  return made;
}

/** A name beside its colour. `bdi` keeps right-to-left text from moving its neighbours. */
function named(name, color) {
  return element("span.named", painted("span.swatch", color), element("bdi", name));
}

function bar(segments) {
  const parts = segments.map(({ start, share, color }) => {
    const part = painted("span", color);
    part.style.left = `${100 * start}%`;
    part.style.width = `${100 * share}%`;
    return part;
  });
  return container("div.bar", parts);
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const lines = rows.map((cells) => row("td", cells));
  return element("table", element("thead", row("th", headings)), container("tbody", lines));
}

function conditionText({ name, test }) {
  const claim = element("bdi.test", test);
  claim.dir = "ltr"; // or a right-to-left level would mirror the sign before it
  return element("span.condition", element("bdi.name", name), " ", claim);
}

const grouped = new Intl.NumberFormat("en").format;
const counted = (count, one, many = `${one}s`) => `${grouped(count)} ${count === 1 ? one : many}`;
