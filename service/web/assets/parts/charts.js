// The service draws the charts, from numbers alone. Their captions are added here, as text.
import { post } from "./api.js";
import { h } from "./dom.js";
import { scrolling } from "./tables.js";

const asItIs = { createHTML: (markup) => markup };
const policy = globalThis.trustedTypes?.createPolicy("charts", asItIs) ?? asItIs;
const parsed = (markup) => new DOMParser().parseFromString(policy.createHTML(markup), "image/svg+xml").documentElement;

/** The rows that have both values, as a series. service/web/charts.py lists the styles. */
export function series(style, rows, across, up) {
  const known = rows.filter((row) => Number.isFinite(row[up]));
  return { style, x: known.map((row) => row[across]), y: known.map((row) => row[up]) };
}

/** A chart is {title, remark, series, end, log}. Those without any point are left out. */
export async function curves(charts, size) {
  const drawable = charts.filter((chart) => chart.series.some(({ x }) => x.length));
  const small = size === "small" || matchMedia("(max-width: 480px)").matches;
  const numbers = drawable.map(({ series, end, log }) => ({ series, end, log }));
  const images = await post("/charts/curves", { charts: numbers, small });
  const figures = drawable.map(({ title, remark }, index) => {
    const image = parsed(images[index]);
    image.setAttribute("aria-label", title);
    return h("figure", {}, h("figcaption", {}, title, " ", remark && h("small", {}, remark)), image);
  });
  return h("div", { class: `charts ${size}` }, figures);
}

export async function frontChart(values, maximize) {
  return scrolling("Chart of the front", parsed(await post("/charts/front", { values, maximize })));
}
