import { deleteButton } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { shown, time } from "../parts/format.js";
import { badge, code, heading, link, row, show } from "../parts/page.js";
import { liveTable } from "../parts/tables.js";
import { modelButtons, modelName } from "../parts/training.js";

show(() => {
  const deleter = (model) =>
    deleteButton(`/v1/models/${model.id}`, modelName(model), "This cannot be undone.", models.refresh);
  const columns = [
    ["Model", title, "prose"],
    ["Target", ({ target }) => target],
    ["Score", ({ validation_score }) => shown(validation_score, 4), "number"],
    ["Default's", ({ default_score }) => shown(default_score, 4), "number"],
    ["Created", ({ created_at }) => (created_at ? time(created_at) : "with the package")],
    [
      "Actions",
      (model) => row(modelButtons(model, models.refresh), model.version > 0 && !model.default && deleter(model)),
    ],
  ];
  const models = liveTable({
    label: "Models",
    path: "/v1/models",
    columns,
    itemsOf: ({ items, shipped }) => [...items, ...shipped],
  });
  const remark =
    "Both scores are from the job's validation problems, and higher is better. A model's score is the best of several tries, so a small lead may be luck.";
  return [
    heading("Models", [
      "New designs and studies use their target's default. ",
      link("/training", "Train another"),
      ", and promote it if it scores better.",
    ]),
    h("section", {}, models.element, h("div", { class: "note" }, remark)),
  ];
});

function title(model) {
  const mark = model.default && [" ", badge("default")];
  if (!model.version) return [model.id, mark];
  return [link(`/training/${model.job}`, modelName(model)), mark, h("div", {}, h("small", {}, "id ", code(model.id)))];
}
