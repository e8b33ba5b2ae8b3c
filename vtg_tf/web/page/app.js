// Puts the page together: it takes files and the token, and decides which video is open.

import { showEditor } from "./editor.js";
import * as library from "./library.js";
import * as list from "./list.js";
import * as queue from "./queue.js";
import * as search from "./search.js";
import * as service from "./service.js";
import { saveSheet } from "./taking.js";
import { complain, tell } from "./tray.js";

const byId = (id) => document.getElementById(id);
let editor = null;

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

function openAndFocus(video) {
  if (editor?.video !== video) open(video);
  byId("result").querySelector("h1").focus({ preventScroll: true });
  const { top } = byId("result").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("result").scrollIntoView();
}

const firstDone = () => library.listed().find(({ result }) => result);

async function add(files) {
  complain("");
  const known = await queue.enqueue(await files);
  if (!known.length) return;
  tell(known.length === 1 ? `${known[0].name} is here already.` : `${known.length} of them are here already.`);
  if (known.length === 1 || known.includes(editor?.video)) open(known.length === 1 ? known[0] : editor.video);
}

async function connect() {
  try {
    await service.connect();
    const hadFocus = byId("token-field").contains(document.activeElement);
    byId("token-field").hidden = true;
    if (hadFocus) byId("choose").focus();
    editor?.refresh();
  } catch (error) {
    if (error.status !== 401 || byId("token").value) complain(error.message);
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
    const same = elsewhere ? JSON.stringify(editor.result) === JSON.stringify(video.result) : editor.result === video.result;
    if (!same || library.eventsOf(video)?.length !== editor.view.result.events?.length) return open(video);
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

async function take(files) {
  try {
    await restored;
    if (!byId("token-field").hidden && byId("token").value) await useToken();
    await add(files);
  } catch (error) {
    complain(`The files could not be read. ${error.message}`);
  }
}

byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  take([...target.files]);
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
  take(queue.droppedFiles(event.dataTransfer));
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
