// What all pages share: their start, their address, and their building blocks.
import { withQuery } from "./api.js";
import { fill, h } from "./dom.js";

/** The last part of the address, still encoded. */
export const pageId = location.pathname.split("/").at(-1);
export const query = () => Object.fromEntries(new URLSearchParams(location.search));

/** Keeps a choice in the address, so that it can be bookmarked. */
export function remember(changes) {
  history.replaceState(null, "", withQuery(location.pathname, { ...query(), ...changes }));
}

export async function show(build) {
  const main = document.querySelector("main");
  try {
    fill(main, await build());
  } catch (error) {
    const home = document.querySelector('.menu [aria-current="true"]');
    fill(
      main,
      heading(error.status === 404 ? "Not found" : "This page could not be loaded"),
      h("div", { class: "problem", role: "alert" }, error.message),
      link(home.href, `Back to ${home.textContent}`),
    );
  }
}

export function heading(title, lead, ...actions) {
  document.title = `${title} · evodesigner`;
  const text = h("div", {}, h("h1", {}, title), lead && h("p", {}, lead));
  return h("header", {}, text, row(actions));
}

export const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);
export const row = (...content) => h("div", { class: "row" }, content);
export const paragraph = (...content) => h("p", {}, content);
export const empty = (...content) => h("p", { class: "empty" }, content);
export const code = (text) => h("code", {}, text);
export const link = (href, ...content) => h("a", { href }, content);
export const download = (href, name, text) => h("a", { href, download: name, class: "button" }, text);
export const badge = (word) => h("span", { class: `badge ${word.toLowerCase()}` }, word);
export const folded = (title, ...content) => h("details", {}, h("summary", {}, title), content);
export const progress = (value, max, label) => h("progress", { value, max, "aria-label": label });
export const notes = (texts) =>
  h(
    "ul",
    { class: "notes" },
    texts.map((text) => h("li", {}, text)),
  );

/** The API's descriptions mark code with backticks. */
export const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? code(part) : part));

/** `pairs` are [name, value]. Those without a value are left out. */
export const cards = (pairs) => definitions("cards", pairs);
export const facts = (pairs) => definitions("table", pairs);

function definitions(style, pairs) {
  const entries = pairs
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  return h("dl", { class: style }, entries);
}
