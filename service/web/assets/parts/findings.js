// What a study has found so far: its convergence and best point, or its front.
import { get } from "./api.js";
import { curves, frontChart, series } from "./charts.js";
import { h } from "./dom.js";
import { plural, shown } from "./format.js";
import { empty, paragraph, section } from "./page.js";
import { pointColumns, pointFacts, valueColumns } from "./spaces.js";
import { table } from "./tables.js";

export async function convergence(study) {
  if (!study.best || !study.told)
    return section("Convergence", empty("The curve starts with the first result that is no failure."));
  const { evaluations, points } = await get(`/v1/studies/${study.id}/convergence`);
  const feasible = points.filter((point) => point.max_violation === 0);
  const violating = points.filter((point) => point.max_violation > 0);
  const gaps = feasible.map((point) => ({ ...point, gap: Math.abs(point.value - feasible.at(-1).value) || null }));
  const best = {
    title: "Best value so far",
    remark: `by number of results${violating.length ? "; red dots violate a constraint" : ""}`,
    series: [
      series("steps", feasible, "evaluations", "value"),
      series("points", feasible.slice(-1), "evaluations", "value"),
      series("violations", violating, "evaluations", "value"),
    ],
    end: evaluations,
  };
  const distance = {
    title: "Distance from the present best",
    remark: "until it was found",
    series: [series("steps", gaps, "evaluations", "gap")],
    end: feasible.at(-1)?.evaluations,
    log: true,
  };
  return section("Convergence", await curves([best, distance], "large"));
}

/** `result` is needed only for a noisy study, whose best observation is just the luckiest. */
export function bestPoint(study, result) {
  const best = study.noisy ? result : study.best;
  if (!best?.x) return null;
  const origin = best.trial === null ? "One of the samples" : `Trial ${best.trial}`;
  const remark = study.noisy ? "The mean of its evaluations so far is" : `${origin}, with the value`;
  const violation = best.max_violation > 0 && ` It violates a constraint by ${shown(best.max_violation)}.`;
  return section(
    study.noisy ? "Recommended point" : "Best point",
    paragraph(`${remark} `, h("b", {}, String(best.value)), ".", violation),
    pointFacts(study, best.x),
  );
}

export async function front(study, result) {
  if (!result.front.length)
    return section("Front", empty("The front appears with the first result that is no failure."));
  const points = result.front.toSorted((one, other) => one.value[0] - other.value[0]);
  return section(
    "Front",
    paragraph(
      `${plural(points.length, "point")} that no other result beats in every objective.`,
      !result.success && ` ${result.message}`,
    ),
    await frontChart(
      points.map(({ value }) => value),
      study.maximize,
    ),
    table("Points of the front", [...valueColumns(study), ...pointColumns(study)], points, "short"),
  );
}
