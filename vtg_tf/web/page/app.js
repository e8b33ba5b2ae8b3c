// Puts the page together: it takes files and the token, and decides which video is open.

import { dropped, enqueue, named } from "./adding.js";
import { showEditor } from "./editor.js";
import * as library from "./library.js";
import * as list from "./list.js";
import * as queue from "./queue.js";
import * as search from "./search.js";
import * as service from "./service.js";
import { saveSheet } from "./taking.js";
import { complain, tell } from "./tray.js";

const byId = (id) => document.getElementById(id);
let editor = null, adding = 0, composing = false;

// For this tab, until it closes. A browser may forbid it.
function remembered(key, value) {
  try {
    if (value !== undefined) sessionStorage.setItem(`vtg-tf-${key}`, value);
    return sessionStorage.getItem(`vtg-tf-${key}`);
  } catch {
    return null;
  }
}

function open(video) {
  const hadFocus = byId("result").contains(document.activeElement);
  editor?.close();
  editor = video && showEditor(byId("result"), video);
  if (hadFocus) byId("result").querySelector("h1")?.focus({ preventScroll: true });
  list.mark(video);
  remembered("open", video?.id ?? "");
}

// Shows the open video's new result, and keeps the focus, the caret and the player where they were.
function reopen() {
  const nameOf = (node) => node.ariaLabel ?? node.textContent, root = byId("result");
  const old = root.contains(document.activeElement) && document.activeElement, scrolled = scrollY;
  const position = editor.view.position(), playing = root.querySelector("video")?.paused === false;
  open(editor.video);
  if (playing) editor.view.resume(position);
  else editor.view.seek(position);
  const twin = old && [...root.querySelectorAll(old.tagName)].find((node) => nameOf(node) === nameOf(old));
  if (twin) twin.focus({ preventScroll: true });
  if (twin?.type === "number") twin.value = old.value;
  if (twin?.type === "textarea") twin.setSelectionRange(old.selectionStart, old.selectionEnd);
  scrollTo(scrollX, scrolled);
}

function openAndFocus(video) {
  if (editor?.video !== video) open(video);
  byId("result").querySelector("h1").focus({ preventScroll: true });
  const { top } = byId("result").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("result").scrollIntoView();
}

const firstDone = () => library.listed().find(({ result }) => result);

async function add({ files, passed = [] }) {
  const videos = await enqueue(files), known = videos.filter(({ result }) => result);
  list.reveal(videos.at(-1));
  list.reveal(videos.find(({ result }) => !result));
  const paths = known.map(library.pathOf);
  byId("passed").textContent = passed.length ? `Not taken as videos: ${named(passed)}.` : "";
  if (known.length) tell(`${named(paths)} ${known.length === 1 ? "is" : "are"} here already.`);
  if (known.length === 1 || known.includes(editor?.video)) open(known.length === 1 ? known[0] : editor.video);
}

function offerLanguages() {
  const codes = service.abilities.languages, menu = byId("language");
  byId("speech").hidden = !codes.length;
  if (menu.querySelector("optgroup").children.length) return;
  menu.querySelector("optgroup").append(...codes.map((value) => element("option", { value }, languageName(value)))
    .sort((one, other) => one.text.localeCompare(other.text)));
  menu.value = remembered("language") ?? "";
  menu.onchange = () => remembered("language", menu.value);
}

async function connect() {
  try {
    await service.connect();
    const hadFocus = byId("token-field").contains(document.activeElement);
    byId("token-field").hidden = true;
    if (hadFocus) byId("choose").focus();
    offerLanguages();
    if (service.abilities.has_sheet) list.count();
    editor?.refresh();
  } catch (error) {
    if (error.status !== 401 || byId("token").value) complain(error.message, error);
  }
  const { max_upload_mb: megabytes, max_minutes: minutes } = service.limits;
  if (!megabytes) return;
  byId("limits").textContent = `Up to ${megabytes} MB and ${minutes} minutes each. ` +
    "The service keeps nothing. Videos and results stay in this browser until you remove them.";
}

async function useToken() {
  service.setToken(byId("token").value);
  remembered("token", byId("token").value);
  complain("");
  await connect();
  queue.run();
}

function onChange({ detail: { video, elsewhere } }) {
  if (!video.result) return;
  if (editor?.video === video) {
    const same = editor.result === video.result || JSON.stringify(editor.result) === JSON.stringify(video.result);
    const fits = (lines, shown) => JSON.stringify(lines?.map(({ start }) => start)) === JSON.stringify(shown?.map(({ start }) => start));
    const { events, speech } = editor.view.result;
    if (!same || !fits(library.eventsOf(video), events) || !fits(library.speechOf(video), speech)) {
      return composing || reopen();  // A new field would drop the letters that an input method is still composing.
    }
    editor.result = video.result;
    editor.refresh();
  } else if (!editor) {
    const idle = [document.body, byId("choose")].includes(document.activeElement) || byId("queue").contains(document.activeElement);
    if (idle && !elsewhere) openAndFocus(video);
    else open(video);
  }
}

library.news.addEventListener("storage", () => {
  const { writing, failure } = library.storage;
  byId("saved").textContent = failure ?? (writing ? "Saving\u2026" : "Saved in this browser.");
  if (failure && !byId("saved").className) complain(failure);
  byId("saved").className = failure ? "note" : "";
});

document.addEventListener("compositionstart", () => { composing = true; });
document.addEventListener("compositionend", () => {
  composing = false;
  setTimeout(() => editor && onChange({ detail: editor }));
});
service.connection.addEventListener("back", connect);
service.hooks.onUnauthorized = () => { byId("token-field").hidden = false; };
byId("token").value = remembered("token") ?? "";
byId("token").oninput = () => service.setToken(byId("token").value);
byId("token-field").onsubmit = (event) => {
  event.preventDefault();
  useToken();
};
service.setToken(byId("token").value);

// Files may come before the stored videos are read, and must then wait to be recognised.
const restored = library.restore().then(() => {
  list.start(openAndFocus);
  search.start(({ video, start, end }) => {
    if (editor?.video !== video) open(video);
    editor.view.play(start, end);
  });
  library.news.addEventListener("change", onChange);
  library.news.addEventListener("remove", ({ detail }) => editor?.video === detail.video && open(firstDone()));
  const last = library.videos.get(remembered("open"));
  open(last?.result ? last : firstDone());
});

// `found` resolves to what `dropped` gives.
async function take(found) {
  adding += 1;
  remembered("adding", "yes");
  try {
    await restored;
    await add(await found);
  } catch (error) {
    complain(`The files could not be added. ${error.message}`);
  } finally {
    adding -= 1;
    noteIfStored();
  }
}

const isUnsaved = () => adding > 0 || library.storage.writing > 0;
const noteIfStored = () => isUnsaved() || remembered("adding", "");
if (remembered("adding")) {
  complain("The page was closed while videos were being added. If any is missing, add them again: none is listed twice.");
}
library.news.addEventListener("storage", noteIfStored);
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());

// Makes ready for new files. A token that was typed counts as entered.
function prepare() {
  complain("");
  if (!byId("token-field").hidden && byId("token").value) useToken();
}

byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  prepare();
  take({ files: [...target.files].map((file) => ({ file })) });
  target.value = "";  // So that the same file can be chosen again.
};
const hasFiles = ({ dataTransfer }) => dataTransfer?.types.includes("Files");  // Text may be dragged in a field.
document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  byId("drop").classList.add("over");
};
document.ondragleave = () => byId("drop").classList.remove("over");
document.ondrop = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  prepare();
  take(dropped(event.dataTransfer));
};
for (const each of document.querySelectorAll("[data-sheet]")) each.onclick = () => saveSheet(each.dataset.sheet);
byId("remove-all").onclick = () => {
  if (!confirm("Remove every video from this browser, with its result and your edits? Your own files stay.")) return;
  open(null);
  library.listed().forEach(library.remove);
  byId("choose").focus();
};

await Promise.all([restored, connect()]);
queue.run();
document.onvisibilitychange = () => document.hidden || queue.run();  // Another tab may have left some waiting.
