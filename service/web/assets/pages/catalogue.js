import { get } from "../parts/api.js";
import { field, fields, input, select } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { capitalised, count, plural, words } from "../parts/format.js";
import { moduleTile, tilesByType } from "../parts/modules.js";
import { empty, heading, link, query, remember, section, show } from "../parts/page.js";

show(async () => {
  const { items: all } = await get("/v1/modules");
  const choices = (key) => [
    ["", "All"],
    ...[...new Set(all.map((each) => each[key]))].map((value) => [value, capitalised(words(value))]),
  ];
  const { search, type, target } = query();
  const filters = h(
    "form",
    { role: "search", input: update, submit: (event) => event.preventDefault() },
    fields(
      field("Search", input("search", { type: "search", value: search, placeholder: "Name, summary or source" })),
      field("Type", select("type", choices("type"), type)),
      field("Target", select("target", choices("target"), target)),
    ),
  );
  const status = h("p", { class: "note", role: "status" });
  const results = h("div");
  let latest;

  async function update() {
    const filter = (latest = Object.fromEntries(new FormData(filters)));
    remember(filter);
    const { items = [], message } = await get("/v1/modules", filter).catch((error) => error);
    if (filter !== latest) return;
    fill(status, message ?? `${count(items.length)} of ${plural(all.length, "module")}`);
    fill(
      results,
      items.length
        ? tilesByType(items, moduleTile)
        : !message && empty("No module matches. Try fewer words, or all types."),
    );
  }

  await update();
  return [
    heading("Catalogue", [
      "The parts that optimisers are made of. You can also ",
      link("/workflow", "put them together yourself"),
      ".",
    ]),
    section("Modules", filters, status, results),
  ];
});
