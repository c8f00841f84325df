/** Building elements. Text always stays text. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly Leaf[])[]} Child */
/** @typedef {Record<string, any> | null} Attributes */

const PROPERTIES = new Set(["value", "checked", "selected", "indeterminate"]);

/**
 * An HTML element. `onclick` and the like add listeners, and `style` is an object. An attribute that is false,
 * null or undefined is left out, as is such a child; `aria-` attributes spell their booleans out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * An SVG element, as `h` makes an HTML one.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {SVGElementTagNameMap[Tag]}
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const leaves = /** @type {Leaf[]} */ (children.flat(2)).filter((child) => child || child === 0);
  element.replaceChildren(...leaves.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes | undefined} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  fill(element, ...children);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const [key, setting] of Object.entries(value)) {
        if (key.includes("-")) element.style.setProperty(key, setting);
        else Object.assign(element.style, { [key]: setting });
      }
    } else if (PROPERTIES.has(name)) Object.assign(element, { [name]: value });
    else if (name.startsWith("aria-") || name === "spellcheck") element.setAttribute(name, String(value));
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** @type {Map<string, Promise<unknown>>} */
const loaded = new Map();

/**
 * @param {string} address
 * @param {() => HTMLElement} make
 */
function once(address, make) {
  const loading =
    loaded.get(address) ??
    new Promise((resolve, reject) => {
      const element = document.head.appendChild(make());
      element.onload = resolve;
      element.onerror = () => {
        loaded.delete(address);
        reject(new Error(`${address} could not be loaded.`));
      };
    });
  loaded.set(address, loading);
  return loading;
}

/**
 * Loads a module's style sheet once: `await loadStyle(import.meta.resolve("./editor.css"))`.
 * @param {string} href
 */
export const loadStyle = (href) => once(href, () => h("link", { rel: "stylesheet", href }));

/**
 * Loads a script that is not a module, such as "/plotly.js", once.
 * @param {string} src
 */
export const loadScript = (src) => once(src, () => h("script", { src }));
