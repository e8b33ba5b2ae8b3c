// The rater's page. It knows texts only by position, and writes them only as text, never as HTML.

const byId = (id) => document.getElementById(id);
const letter = (position) => String.fromCharCode(65 + position);
const ON_PAR = "par";

let rater, questions, trials, current;
let busy = false;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function call(path, options) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ rater })}`, options);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `Error ${response.status}.`);
}

// Runs one request at a time. If it fails, the screen stays as it is, so nothing is lost.
async function attempt(failure, action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    byId("problem").textContent = "";
  } catch (error) {
    const cause = error instanceof TypeError ? "The server does not answer." : error.message;
    byId("problem").textContent = `${failure} ${cause} Please try again.`;
  } finally {
    busy = false;
  }
}

function question(name, wording, trial) {
  const options = trial.texts.map((_, position) => [position, letter(position)]);
  options.splice(options.length === 2 ? 1 : options.length, 0, [null, "On par"]);
  const labels = options.map(([position, text]) => {
    const checked = trial.choices?.[name] === position;
    const value = position ?? ON_PAR;
    const input = element("input", { type: "radio", name, value, checked, required: true });
    return element("label", {}, input, text);
  });
  const group = { className: "row", role: "radiogroup", ariaLabel: wording };
  return element("div", group, element("span", {}, wording), ...labels);
}

function show(number) {
  current = number;
  const trial = trials[number];
  byId("welcome").hidden = true;
  byId("trial").hidden = !trial;
  byId("done").hidden = Boolean(trial);
  if (!trial) return byId("video").pause();

  byId("count").textContent = `Video ${number + 1} of ${trials.length}`;
  byId("progress").value = trials.filter(({ choices }) => choices).length / trials.length;
  byId("unplayable").hidden = true;
  byId("video").src = trial.video;
  byId("back").disabled = number === 0;
  byId("texts").replaceChildren(
    ...trial.texts.map((text, position) =>
      element("article", {}, element("h2", {}, letter(position)), element("p", { dir: "auto" }, text)),
    ),
  );
  byId("questions").replaceChildren(
    ...Object.entries(questions).map(([name, wording]) => question(name, wording, trial)),
  );
  byId("count").focus();
}

function save(choices) {
  const number = current;
  attempt("Your answer was not saved.", async () => {
    const headers = { "Content-Type": "application/json" };
    await call(`trials/${number}`, { method: "PUT", headers, body: JSON.stringify(choices) });
    trials[number].choices = choices;
    show(number + 1);
  });
}

byId("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  rater = byId("rater").value;
  attempt("The study did not load.", async () => {
    ({ questions, trials } = await (await call("trials")).json());
    const open = trials.findIndex(({ choices }) => !choices);
    show(open < 0 ? trials.length : open);
  });
});

byId("trial").addEventListener("submit", (event) => {
  event.preventDefault();
  const picks = [...new FormData(event.target)];
  save(Object.fromEntries(picks.map(([name, at]) => [name, at === ON_PAR ? null : Number(at)])));
});

// The second click of a double click would otherwise skip the next video too.
byId("skip").addEventListener("click", (event) => event.detail > 1 || save({}));
byId("back").addEventListener("click", () => show(current - 1));
byId("review").addEventListener("click", () => show(trials.length - 1));
byId("video").addEventListener("error", () => (byId("unplayable").hidden = false));
