// The visitor's videos. Each is a record, which is stored as it changes, and shared with their other tabs.
//
//   id, name, added    What the file is, and its position in the list.
//   folder             Its path within a dropped folder, such as "trip/day1/", if it came in one.
//   state, error       "waiting", "done" or "failed", and why. `final` says that trying again cannot help.
//   result, thumbnail  The service's answer, which edits never change.
//   title, description, events, chapters, speech, frame    The visitor's own, or undefined. `frame` is their thumbnail.
//   typed              Their earlier titles, which a suggested one replaced.
//   listening          The parameters that said how to listen to it.
//   highlights, wish   Those found last, and the count and the seconds that were asked for.
//
// Its large parts are "file", "features" and "copy", a converted one that this browser can play.

import * as store from "./store.js";

const SAMPLE_BYTES = 2 ** 16;

export const videos = new Map();
// Tells of "change" (detail: video, and whether it is from `elsewhere`), "remove", "progress" and "storage".
export const news = new EventTarget();
export const storage = { writing: 0, failure: null };

const channel = new BroadcastChannel("vtg-tf");
const unstored = new Map();  // Parts by "id/kind", until they are stored, and for good if they cannot be.
const tell = (type, detail) => news.dispatchEvent(new CustomEvent(type, { detail }));

export const listed = () => [...videos.values()].sort((one, other) => one.added - other.added);
export const titleOf = ({ title, result }) => (title ?? result?.title)?.trim();
export const eventsOf = ({ events, result }) => events ?? result?.events;
const opening = (events) => [...new Set(events.map(({ sentence }) => sentence.trim()))].filter(Boolean).slice(0, 4).join(" ");
// One that no writer wrote is made of the first sentences, and follows their edits.
export const descriptionOf = ({ description, events, result }) => description ??
  (result.description && result.description !== opening(result.events) ? result.description : opening(events ?? result.events));
export const speechOf = ({ speech, result }) => speech ?? result?.speech;
export const thumbnailOf = ({ frame, thumbnail }) => frame ?? thumbnail;
export const pathOf = ({ folder = "", name }) => folder + name;
export const isEdited = (video) =>
  ["title", "typed", "description", "events", "chapters", "speech", "frame"].some((field) => video[field] !== undefined);

function noteFailure(error) {
  storage.failure = {
    QuotaExceededError: "This browser is out of room, so not everything will survive a reload.",
    VersionError: "A later release of this page has stored videos here. This one cannot read them or keep any.",
  }[error?.name] ?? "This browser does not let the page store everything, so a reload may lose some of it.";
}

// Resolves to whether it was stored. The page works on from memory if it was not.
async function write(ids, action) {
  storage.writing += 1;
  tell("storage");
  try {
    const stored = await action() !== false;
    for (const id of [ids].flat()) channel.postMessage(id);
    return stored;
  } catch (error) {
    noteFailure(error);
    return false;
  } finally {
    storage.writing -= 1;
    tell("storage");
  }
}

export async function restore() {
  try {
    for (const video of await store.all()) videos.set(video.id, video);
    store.sweep().catch(noteFailure);
  } catch (error) {
    noteFailure(error);
  }
  tell("storage");
}

// Takes over what another tab has stored.
async function reload(id) {
  const stored = await store.get(id).catch(() => null), known = videos.get(id);
  if (stored) {
    videos.set(id, Object.assign(known ?? {}, stored));
    tell("change", { video: videos.get(id), elsewhere: true });
  }
  return stored;
}

// Resolves to whether a video still waits. Another tab may have finished it, and its message be on the way.
export async function stillWaits(video) {
  const stored = storage.failure ? null : await store.get(video.id).catch(() => null);
  if (stored && stored.state !== "waiting" && !storage.writing) await reload(video.id);
  return videos.has(video.id) && video.state === "waiting";
}

channel.onmessage = async ({ data: id }) => {
  if (await reload(id) === undefined) forget(id);
};

// The same file gets the same id, so that adding it again finds its result. It raises for a folder.
export async function identify(file) {
  let hash = 0x811c9dc5;  // FNV-1a. A page that is served without TLS has no crypto.subtle.
  for (const share of [0, 0.5, 1]) {
    const start = Math.floor(Math.max(0, file.size - SAMPLE_BYTES) * share);
    for (const byte of new Uint8Array(await file.slice(start, start + SAMPLE_BYTES).arrayBuffer())) {
      hash = Math.imul(hash ^ byte, 0x01000193);
    }
  }
  return `${file.size}-${hash >>> 0}-${file.name}`;
}

export function add(records) {
  const first = Math.max(Date.now(), (listed().at(-1)?.added ?? 0) + 1);
  const added = records.map((fields, at) => ({ added: first + at, ...fields }));
  for (const video of added) videos.set(video.id, video);
  write(added.map(({ id }) => id), () => store.add(added));
  for (const video of added) tell("change", { video });
}

export function update(video, fields) {
  if (!videos.has(video.id)) return null;
  const written = write(video.id, () => store.update(video.id, fields));
  tell("change", { video: Object.assign(video, fields) });
  return written;
}

function forget(id) {
  const video = videos.get(id);
  videos.delete(id);
  for (const kind of ["file", "features", "copy"]) unstored.delete(`${id}/${kind}`);
  if (video) tell("remove", { video });
}

export function remove({ id }) {
  forget(id);
  write(id, () => store.remove(id));
}

// Takes [id, value] pairs. They are stored in one step, which is much faster than one each.
export async function keepAll(kind, pairs) {
  const values = pairs.filter(([id]) => videos.has(id)), together = values.length > 1;
  const put = () => store.putParts(kind, values);
  for (const [id, value] of values) unstored.set(`${id}/${kind}`, value);
  if (await write(values.map(([id]) => id), together ? () => put().catch(() => false) : put)) {
    for (const [id] of values) unstored.delete(`${id}/${kind}`);
  } else if (together) for (const each of values) keepAll(kind, [each]);  // There may be room for some.
}

export const keep = ({ id }, kind, value) => keepAll(kind, [[id, value]]);

export function discardParts({ id }) {
  unstored.delete(`${id}/file`);
  write(id, () => store.removeParts(id));
}

// Resolves to undefined if the browser has not kept it.
export const part = async ({ id }, kind) =>
  unstored.get(`${id}/${kind}`) ?? store.getPart(id, kind).catch(() => undefined);

export async function needed(video, kind) {
  const found = await part(video, kind);
  if (found) return found;
  const remedy = kind === "file" ? "Add it again: its result and your edits stay." : "Analyse it again.";
  throw new Error(`This browser has not kept the ${kind} of ${pathOf(video)}. ${remedy}`);
}
