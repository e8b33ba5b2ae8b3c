// Lays out the service's OpenAPI document.
"use strict";

function entry(name, lines, terms) {
  const withCode = (line) => line.split("`").map((part, odd) => (odd % 2 ? element("code", {}, part) : part));
  return element("section", { className: "card" },
    element("h3", {}, name),
    ...lines.filter(Boolean).map((line, later) => element("p", { className: later ? "muted" : "" }, ...withCode(line))),
    element("dl", {}, ...terms.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)])));
}

fetch("openapi.json").then((response) => response.json()).then(({ paths, components }) => {
  const main = document.querySelector("main"), used = new Set(["Result", "Event", "Error"]);
  main.append(element("h2", {}, "Routes"));
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { summary, description, parameters = [], responses }] of Object.entries(methods)) {
      main.append(entry(`${method.toUpperCase()} ${path}`, [summary, description], [
        ...parameters.filter((each) => each.in === "query").map((each) => [`?${each.name}`, each.description]),
        ...Object.entries(responses).map(([status, response]) => [status, response.description]),
      ]));
    }
  }
  main.append(element("h2", {}, "Answers"));
  for (const name of used) {
    const { description, properties } = components.schemas[name];
    const fields = Object.entries(properties).map(([field, about]) => [field, about.description ?? about.type]);
    main.append(entry(name, [description], fields));
  }
});
