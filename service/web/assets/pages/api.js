import { get } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { capitalised } from "../parts/format.js";
import { badge, code, download, heading, paragraph, prose, section, show } from "../parts/page.js";
import { fieldTable, schemaAnchor, schemaBlock, typeOf } from "../parts/schemas.js";
import { curlPost, snippet } from "../parts/snippets.js";
import { table } from "../parts/tables.js";

const RESPONSE_COLUMNS = [
  ["Status", ([status]) => status],
  ["Meaning", ([, { description }]) => prose(description), "prose"],
  [
    "Body",
    ([, { content = {} }]) =>
      Object.entries(content).map(([type, { schema }]) => h("div", {}, schema?.$ref ? typeOf(schema) : type)),
  ],
];

await show(async () => {
  const { info, paths, components } = await get("/openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  const tags = [...new Set(operations.map(({ tags }) => tags[0]))];
  const lead = [
    `Version ${info.version}. These pages get all their data from the routes below. If the service has a token, send `,
    code("Authorization: Bearer TOKEN"),
    ".",
  ];
  return [
    heading("HTTP API", lead, download("/openapi.json", "", "Download openapi.json")),
    tags.map((tag) => section(capitalised(tag), operations.filter((each) => each.tags[0] === tag).map(operationEntry))),
    section("Schemas", Object.entries(components.schemas).map(schemaEntry)),
  ];
});
openLinkedEntry();
addEventListener("hashchange", openLinkedEntry);

function entry(id, title, ...content) {
  const summary = h("summary", { click: () => history.replaceState(null, "", `#${id}`) }, title);
  return h("details", { class: "operation", id }, summary, content);
}

function operationEntry({ path, method, operationId, summary, description, parameters, requestBody, responses }) {
  const bodies = Object.entries(requestBody?.content ?? {}).map(([type, { schema }]) => [
    h("h3", {}, `Body, as ${type}`),
    schemaBlock(`${summary}: ${type}`, schema),
    schema.examples?.map((example) => snippet(curlPost(path, example), `${summary}: example`)),
  ]);
  return entry(
    operationId,
    [badge(method.toUpperCase()), code(path), h("small", {}, capitalised(summary.toLowerCase()))],
    paragraph(prose(description)),
    parameters && [h("h3", {}, "Parameters"), fieldTable(`${summary}: parameters`, parameters)],
    bodies,
    h("h3", {}, "Answers"),
    table(`${summary}: answers`, RESPONSE_COLUMNS, Object.entries(responses)),
  );
}

function schemaEntry([name, schema]) {
  return entry(schemaAnchor(name), code(name), paragraph(prose(schema.description)), schemaBlock(name, schema));
}

function openLinkedEntry() {
  const linked = document.getElementById(location.hash.slice(1));
  if (!linked?.matches("details")) return;
  linked.open = true;
  linked.scrollIntoView();
  linked.querySelector("summary").focus();
}
