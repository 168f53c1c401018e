import { post } from "../parts/api.js";
import { button, field, fields, form, input, numberInput, select, textBox } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { count, time } from "../parts/format.js";
import { folded, heading, link, section, show } from "../parts/page.js";
import { liveTable } from "../parts/tables.js";
import { allModels, modelName } from "../parts/training.js";

const EXAMPLE = "/assets/example.csv";
const STEPS = [
  ["Give your results so far", "A table with a row for each evaluation: the variables, and the result."],
  ["Get an optimiser", "It is put together for your problem and your budget."],
  ["Run a study", "It proposes points. You evaluate them, with any program or by hand."],
];

show(async () => [
  heading("Design an optimiser for your problem"),
  h(
    "ol",
    { class: "how" },
    STEPS.map(([title, text]) => h("li", {}, h("b", {}, title), text)),
  ),
  h("section", {}, designForm(await allModels("designer"))),
  section("Stored designs", storedDesigns()),
]);

function designForm(models) {
  const modelChoices = models.map((model) => [
    model.default ? "" : model.id,
    modelName(model) + (model.default ? " (default)" : ""),
  ]);
  const beside = [
    button("Try an example", designExample),
    h("a", { href: EXAMPLE, download: true }, "Download its table"),
  ];
  return form(
    { label: "Design", action: design, beside },
    dropZone(),
    fields(
      field("Budget", numberInput("budget", { placeholder: "200 a variable" }), "New evaluations that you can afford."),
      field(
        "Goal",
        select("maximize", [
          ["false", "Minimise"],
          ["true", "Maximise"],
        ]),
      ),
      field(
        "Objective column",
        input("objective", { placeholder: "Found by its name" }),
        "Such as cost or y, or else the last.",
      ),
      field("Model", select("model", modelChoices, "")),
    ),
    folded(
      "Bounds and more options",
      fields(
        field(
          "Bounds",
          textBox("bounds", { placeholder: "-5:5\ntemperature=300:420" }),
          "One a line, for all variables or for one. By default the samples' range.",
        ),
        field(
          "Variables",
          input("variables", { placeholder: "All other columns" }),
          "Their columns, separated by commas.",
        ),
        field(
          "Space file",
          input("space", { type: "file", accept: ".toml,.json" }),
          "TOML or JSON, in place of bounds and variables.",
        ),
        field(
          "Decimal mark",
          select("decimal", [
            ["", "As the file shows"],
            [".", "Point: 1.5"],
            [",", "Comma: 1,5"],
          ]),
        ),
        field(
          "Noise",
          select("noisy", [
            ["false", "A point's value is fixed"],
            ["true", "A point's value varies"],
          ]),
        ),
        field("Workers", numberInput("workers", { placeholder: 1 }), "Evaluations that will run at once."),
        field("Name", input("name", { placeholder: "The file's name", maxlength: 200 })),
      ),
    ),
  );
}

function dropZone() {
  const picker = input("file", {
    id: "table",
    type: "file",
    required: true,
    accept: ".csv,.tsv,.txt,.xlsx,.json,.npz",
  });
  const label = h("label", { for: "table" }, "Drop your table here, or choose it");
  const zone = h("div", { class: "drop" }, label, h("small", {}, "CSV, TSV, Excel (.xlsx), JSON or npz"), picker);
  // The whole page takes the file: a browser would open one that is dropped beside the zone.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || event.target.name === "space") return;
      event.preventDefault();
      zone.classList.toggle("dragging", type === "dragover");
      if (type === "drop") picker.files = event.dataTransfer.files;
    });
  }
  return zone;
}

async function design(data) {
  const bounds = (data.get("bounds") ?? "").split("\n");
  data.delete("bounds");
  for (const line of bounds) data.append("bounds", line.trim());
  location.assign(`/designs/${(await post("/v1/designs", data)).id}`);
}

async function designExample() {
  const data = new FormData();
  data.set("file", await (await fetch(location.origin + EXAMPLE)).blob(), "example.csv");
  data.set("name", "Example: a coating process");
  data.set("budget", 200);
  await design(data);
}

function storedDesigns() {
  const columns = [
    ["Name", ({ id, name }) => link(`/designs/${id}`, name ?? `Design ${id}`), "prose"],
    ["Variables", ({ variables }) => count(variables), "number"],
    ["Samples", ({ sample_count }) => count(sample_count), "number"],
    ["Budget", ({ budget }) => count(budget), "number"],
    ["Created", ({ created_at }) => time(created_at), "number"],
  ];
  return liveTable({
    label: "Stored designs",
    path: "/v1/designs",
    columns,
    nothing: "None yet. Each design that you make is kept here.",
  }).element;
}
