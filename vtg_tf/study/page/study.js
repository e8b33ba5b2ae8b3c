// The rater's page. It knows texts only by position, and writes them only as text, never as HTML.

const byId = (id) => document.getElementById(id);
const letter = (position) => String.fromCharCode(65 + position);
const ON_PAR = "par";

let rater, questions, trials, current;
let busy = false;
const drafts = new Map();  // By screen: choices that were left unfinished with Back.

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
    const checked = (drafts.get(current) ?? trial.choices)?.[name] === position;
    const value = position ?? ON_PAR;
    const input = element("input", { type: "radio", name, value, checked, required: true });
    return element("label", {}, input, text);
  });
  const group = { className: "row", role: "radiogroup", ariaLabel: wording };
  return element("div", group, element("span", {}, wording), ...labels);
}

const isAnswered = ({ choices }) => Object.keys(choices ?? {}).length > 0;

function chosen() {
  const picks = [...new FormData(byId("trial"))];
  return Object.fromEntries(picks.map(([name, at]) => [name, at === ON_PAR ? null : Number(at)]));
}

function show(number) {
  current = number;
  const trial = trials[number];
  // A reload keeps this state. The bare address has none, so the next rater is asked for a name.
  history.replaceState({ rater, number }, "", `#${trial ? number + 1 : "done"}`);
  byId("name").textContent = rater;
  byId("who").hidden = false;
  byId("problem").textContent = "";
  byId("welcome").hidden = true;
  byId("trial").hidden = !trial;
  byId("done").hidden = Boolean(trial);
  if (!trial) return byId("video").pause();

  byId("count").textContent = `Video ${number + 1} of ${trials.length}`;
  byId("progress").value = trials.filter(({ choices }) => choices).length / trials.length;
  byId("unplayable").hidden = true;
  byId("video").src = trial.video;
  byId("back").disabled = number === 0;
  byId("skip").textContent =
    isAnswered(trial) ? "Skip: keep my earlier answer" : "Skip: I cannot judge this one";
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

function save(choices, step) {
  const number = current;
  attempt("Your answer was not saved.", async () => {
    const headers = { "Content-Type": "application/json" };
    await call(`trials/${number}`, { method: "PUT", headers, body: JSON.stringify(choices) });
    trials[number].choices = choices;
    drafts.delete(number);
    show(number + step);
  });
}

function skip() {
  if (busy) return;
  if (isAnswered(trials[current])) show(current + 1);
  else save({}, 1);
}

function back() {
  if (busy) return;
  const choices = chosen(), names = Object.keys(questions), saved = trials[current].choices;
  if (!names.every((name) => name in choices)) drafts.set(current, choices);
  else if (names.some((name) => choices[name] !== saved?.[name])) return save(choices, -1);
  show(current - 1);
}

// Opens the screen `number`, or the first that has no answer.
function begin(name, number) {
  rater = name;
  return attempt("The study did not load.", async () => {
    ({ questions, trials } = await (await call("trials")).json());
    const open = trials.findIndex(({ choices }) => !choices);
    show(Math.min(number ?? Infinity, open < 0 ? trials.length : open));
  });
}

byId("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  begin(byId("rater").value);
});

byId("trial").addEventListener("submit", (event) => {
  event.preventDefault();
  save(chosen(), 1);
});

// The second click of a double click would otherwise skip the next video too.
byId("skip").addEventListener("click", (event) => event.detail > 1 || skip());
byId("back").addEventListener("click", back);
byId("review").addEventListener("click", () => show(trials.length - 1));
byId("video").addEventListener("error", () => (byId("unplayable").hidden = false));
// With a codec that it lacks, a browser may play the sound over a black picture, and tell no error.
byId("video").addEventListener("loadedmetadata", ({ target }) => {
  byId("unplayable").hidden = target.videoWidth > 0;
});

if (history.state?.rater) {
  byId("rater").value = history.state.rater;
  byId("welcome").hidden = true;
  await begin(history.state.rater, history.state.number);
  byId("welcome").hidden = Boolean(trials);
}
