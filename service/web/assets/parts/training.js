// What can be done with a training job or a model, wherever it is shown.
import { get, post } from "./api.js";
import { button } from "./controls.js";
import { download } from "./page.js";

const MOST_MODELS_TO_CHOOSE = 1000;

export const jobName = (job) => job.name ?? `Job ${job.id}`;
export const modelName = (model) =>
  model.version ? `${model.name ?? model.target}, version ${model.version}` : model.id;

export async function allModels(target) {
  const { items, shipped } = await get("/v1/models", { target, limit: MOST_MODELS_TO_CHOOSE });
  return [...items, ...shipped];
}

function changeButton(verb, path, name, refresh, question) {
  async function action() {
    if (question && !confirm(question)) return;
    await post(`${path}/${verb.toLowerCase()}`);
    await refresh();
  }
  return button(verb, action, { "aria-label": `${verb} ${name}` });
}

export function jobButton(job, refresh) {
  const verb = { queued: "Cancel", running: "Cancel", cancelled: "Resume", failed: "Resume" }[job.status];
  return verb && changeButton(verb, `/v1/training-jobs/${job.id}`, jobName(job), refresh);
}

export function modelButtons(model, refresh) {
  const [path, name] = [`/v1/models/${model.id}`, modelName(model)];
  const isOneOfSeveral = model.version === 0 && model.id !== `shipped-${model.target}`;
  const isBehind = model.default_score !== null && model.validation_score <= model.default_score;
  const question = isBehind && `"${name}" did not beat the shipped model. Make it the default all the same?`;
  return [
    download(`${path}/archive`, "", "Download"),
    !model.default && !isOneOfSeveral && changeButton("Promote", path, name, refresh, question),
    model.default && model.version > 0 && changeButton("Demote", path, name, refresh),
  ];
}
