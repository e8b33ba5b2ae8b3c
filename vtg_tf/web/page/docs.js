// Lays out the service's OpenAPI document.
"use strict";

function entry(name, lines, terms) {
  const withCode = (line) => line.split("`").map((part, odd) => (odd % 2 ? element("code", {}, part) : part));
  return element("section", { className: "card" },
    element("h3", {}, name),
    ...lines.filter(Boolean).map((line, later) => element("p", { className: later ? "muted" : "" }, ...withCode(line))),
    element("dl", {}, ...terms.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)])));
}

const kind = ({ type, $ref, anyOf }) => type ?? $ref?.split("/").at(-1) ?? anyOf.map(kind).join(" or ");

fetch("openapi.json").then((response) => response.json()).then(({ paths, components }) => {
  const main = document.querySelector("main"), own = (name) => !name.includes("ValidationError");
  main.append(element("h2", {}, "Routes"));
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { summary, description, parameters = [], responses }] of Object.entries(methods)) {
      main.append(entry(`${method.toUpperCase()} ${path}`, [summary, description], [
        ...parameters.filter((each) => each.in === "query").map((each) => [`?${each.name}`, each.description]),
        ...Object.entries(responses).map(([status, response]) => [status, response.description]),
      ]));
    }
  }
  main.append(element("h2", {}, "Bodies and answers"));
  for (const name of Object.keys(components.schemas).filter(own).sort()) {
    const { description, properties } = components.schemas[name];
    const fields = Object.entries(properties).map(([field, about]) => [field, about.description ?? kind(about)]);
    main.append(entry(name, [description], fields));
  }
});
