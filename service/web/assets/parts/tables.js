import { get } from "./api.js";
import { button, problemBox } from "./controls.js";
import { fill, h } from "./dom.js";
import { follow, whenChanged } from "./live.js";
import { empty, query, remember } from "./page.js";

const PAGE_SIZE = 15;

/** A column is [title, function from an item to its cell, style], where the style is "number" or "prose". */
export function table(label, columns, items, style = "") {
  const head = h(
    "tr",
    {},
    columns.map(([title, , kind]) => h("th", { class: kind, scope: "col" }, title)),
  );
  const rows = items.map((item) =>
    h(
      "tr",
      {},
      columns.map(([, cell, kind]) => h("td", { class: kind }, cell(item))),
    ),
  );
  const whole = h("table", {}, h("thead", {}, head), h("tbody", {}, rows));
  return scrolling(label, whole, style);
}

export const scrolling = (label, content, style = "") =>
  h("div", { class: `scroll ${style}`, tabindex: 0, role: "region", "aria-label": label }, content);

/** One page of a list of the API. `load` fills it. `nothing` is the text for an empty list. */
export function pagedTable({ label, path, filter, columns, nothing, itemsOf = (page) => page.items }) {
  const element = h("div");
  const turnTo = (text, page_token) => button(text, () => (remember({ page_token }), load()));
  const draw = whenChanged(([items, token, next]) =>
    fill(
      element,
      items.length ? table(label, columns, items) : empty(token ? "Nothing older." : nothing),
      h("div", { class: "row pager" }, token && turnTo("Newest", null), next && turnTo("Older", next)),
    ),
  );
  async function load() {
    const { page_token } = query();
    const page = await get(path, { ...filter, limit: PAGE_SIZE, page_token });
    if (page_token === query().page_token) await draw([itemsOf(page), page_token, page.next_page_token]);
  }
  return { element, load };
}

/** A paged table that keeps itself up to date. */
export function liveTable(description) {
  const { element, load } = pagedTable(description);
  const problem = problemBox();
  return { element: h("div", {}, problem, element), refresh: follow(problem, load) };
}
