import { get } from "../parts/api.js";
import { curves, series } from "../parts/charts.js";
import { deleteButton, problemBox } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { capitalised, count, shown, time, words } from "../parts/format.js";
import { follow, whenChanged } from "../parts/live.js";
import {
  badge,
  cards,
  empty,
  facts,
  heading,
  link,
  pageId,
  paragraph,
  progress,
  row,
  section,
  show,
} from "../parts/page.js";
import { jobButton, jobName, modelButtons, modelName } from "../parts/training.js";

const path = `/v1/training-jobs/${pageId}`;
const MAIN_METRICS = ["iteration", "mean_return", "validation_score"];
const THINNED = { points: 200, limit: 1000 };

show(async () => {
  const first = await get(path);
  const [standing, outcome, charts] = [h("div"), h("div"), h("div")];
  const problem = problemBox();
  const drawJob = whenChanged(async (job) => {
    fill(standing, header(job, refresh), job.error && h("div", { class: "problem" }, job.error), scores(job));
    fill(charts, await learningCurves(job));
  });
  const refresh = follow(problem, async () => {
    const job = await get(path);
    await drawJob(job);
    if (job.model) fill(outcome, await modelSection(job.model, refresh));
    return job.finished_at !== null;
  });
  await refresh();
  return [standing, problem, outcome, charts, section("Recipe", recipe(first))];
});

function header(job, refresh) {
  const lead = [badge(job.status), ` Target ${job.target}, submitted on ${time(job.created_at)}.`];
  const deleter = deleteButton(path, jobName(job), "Its curves and checkpoint go with it. Its model stays.", () =>
    location.assign("/training"),
  );
  return heading(jobName(job), lead, jobButton(job, refresh), job.finished_at && deleter);
}

function scores({ validation_score, default_score, iteration, recipe, attempts }) {
  return cards([
    ["Best validation score", shown(validation_score, 4)],
    ["The shipped default's", shown(default_score, 4)],
    [
      "Iterations",
      [`${count(iteration)} of ${count(recipe.iterations)}`, progress(iteration, recipe.iterations, "Iterations done")],
    ],
    ["Attempts", attempts],
  ]);
}

async function learningCurves(job) {
  const { items: rows } = await get(`${path}/metrics`, THINNED);
  if (!rows.length) {
    const reason = { queued: "The job waits for a worker.", running: "The worker is starting." }[job.status] ?? "";
    return section("Learning curves", empty(`${reason} The curves begin with the first iteration.`));
  }
  const end = rows.at(-1).iteration;
  const line = (name, style = "line") => series(style, rows, "iteration", name);
  const baseline = series("baseline", [{ iteration: 0, score: job.default_score }], "iteration", "score");
  const main = [
    { title: "Mean return", remark: "by iteration", series: [line("mean_return")], end, log: false },
    {
      title: "Validation score",
      remark: `higher is better${baseline.x.length ? "; dashed: the shipped default" : ""}`,
      series: [baseline, line("validation_score"), line("validation_score", "points")],
      end,
      log: false,
    },
  ];
  const others = [...new Set(rows.flatMap(Object.keys))]
    .filter((name) => !MAIN_METRICS.includes(name))
    .sort()
    .map((name) => ({ title: capitalised(words(name)), series: [line(name)], end }));
  const [large, small] = await Promise.all([curves(main, "large"), curves(others, "small")]);
  return [section("Learning curves", large), section("The learner's other metrics", small)];
}

async function modelSection(id, refresh) {
  const model = await get(`/v1/models/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (!model) return section("Model", paragraph("The job's model has been deleted."));
  const use = model.default
    ? "It is the default for its target."
    : "It is used only where it is named, until you promote it.";
  return section(
    "Model",
    paragraph("The job gave ", link("/models", modelName(model)), `. ${use}`),
    row(modelButtons(model, refresh)),
  );
}

function recipe({ start_from, family, problems, minutes, recipe: { version, ...settings } }) {
  const flattened = (name, value) =>
    value?.constructor === Object
      ? Object.entries(value).flatMap(([inner, each]) => flattened(`${name}.${inner}`, each))
      : [[name, Array.isArray(value) ? JSON.stringify(value).replaceAll(",", ", ") : value?.toString()]];
  return facts(
    Object.entries({ start_from, family, problems, minutes, ...settings }).flatMap((entry) => flattened(...entry)),
  );
}
