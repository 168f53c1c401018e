// A design's landscape features: a few in plain words, and all by name.
import { h } from "./dom.js";
import { shown } from "./format.js";
import { facts, folded, paragraph, progress } from "./page.js";

const GAUGES = [
  ["fit.linear.rank.loo_r2", "Like a slope", "How well a plane predicts a sample's rank."],
  ["fit.quadratic.rank.loo_r2", "Like a quadratic", "How well a parabola in each variable predicts it."],
  ["rank.neighbour.cor", "Smooth", "How alike the values of near points are."],
  ["rank.distance_to_best.cor", "One funnel", "How surely values worsen away from the best point."],
  ["bowl.active_share", "Variables that matter", "Their effective share."],
  ["sample.failed_share", "Failed evaluations", "Their share of the samples."],
];

export function featureSummary(features) {
  const gauges = GAUGES.filter(([name]) => name in features).map(([name, title, meaning]) =>
    h(
      "label",
      { title: name },
      title,
      h("b", {}, features[name].toFixed(2)),
      progress(features[name], 1),
      h("small", {}, meaning),
    ),
  );
  const all = Object.keys(features)
    .sort()
    .map((name) => [name, shown(features[name], 4)]);
  return [
    paragraph("What the samples show of the problem. The optimiser was chosen from these numbers."),
    h("div", { class: "gauges" }, gauges),
    folded(`All ${all.length} features`, facts(all)),
  ];
}
