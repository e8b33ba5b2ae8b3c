// Sends the waiting videos to the service, one at a time, so that one visitor takes one of its places.

import * as library from "./library.js";
import { Refusal, abilities, analyze, connect, decoded, limits } from "./service.js";
import { complain } from "./tray.js";

const CANDIDATES = 5, HIGHLIGHTS = 3, LONGEST_PAUSE_SECONDS = 15;
const VIDEO_NAME = /\.(3gp|asf|avi|dv|flv|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|vob|webm|wmv)$/i;

// The video that is being worked on: { video, stage, share, control }.
export let active = null;
let running = false;

const announce = (video) => library.news.dispatchEvent(new CustomEvent("progress", { detail: { video } }));

function fail(video, error, final = false) {
  library.update(video, { state: video.result ? "done" : "failed", error, final });
  complain(error.includes(video.name) ? error : `${video.name}: ${error}`);
  if (final && !video.result) library.discardParts(video);
}

const tooLarge = ({ name, size }) => size > limits.max_upload_mb * 2 ** 20 &&
  `${name} is over the limit of ${limits.max_upload_mb} MB.`;

// Resolves to the videos among `files` that were there already, with a result.
export async function enqueue(files) {
  const known = [];
  for (const file of files) {
    const id = await library.identify(file).catch(() => null);
    if (!id) {
      complain(`${file.name} cannot be read.`);
      continue;
    }
    const video = library.videos.get(id) ?? library.add({ id, name: file.name, state: "waiting" });
    if (video.result) known.push(video);
    else if (tooLarge(file)) {
      fail(video, tooLarge(file), true);
      continue;
    }
    library.keep(video, "file", file);
    if (!video.result) retry(video);
  }
  return known;
}

// The files of a drop. Of a folder, only those that are named as videos are taken.
export async function droppedFiles({ items, files }) {
  const entries = [...items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry?.());
  const within = async (entry) => {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) return VIDEO_NAME.test(entry.name) ? [await new Promise((...ends) => entry.file(...ends))] : [];
    const reader = entry.createReader(), children = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) children.push(...some);
    children.sort((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
    return (await Promise.all(children.map(within))).flat();
  };
  const found = await Promise.all([...files].map(async (file, at) => {
    if (!entries[at]?.isDirectory) return [file];
    const inside = await within(entries[at]);
    if (!inside.length) complain(`The folder ${file.name} holds no videos.`);
    return inside;
  }));
  return found.flat();
}

export function retry(video) {
  library.update(video, { state: "waiting", error: undefined, final: false });
  run();
}

export function cancel(video) {
  library.update(video, video.result ? { state: "done" } : { state: "failed", error: "Cancelled." });
}

// A video that was cancelled or removed, here or in another tab, is worked on no longer.
for (const type of ["change", "remove"]) {
  library.news.addEventListener(type, ({ detail: { video } }) => {
    if (video === active?.video && (type === "remove" || video.state !== "waiting")) active.control.abort();
  });
}

export async function run() {
  const next = () => library.listed().find(({ state }) => state === "waiting");
  const alone = (action) =>  // Among tabs. Where storage is forbidden, so are locks.
    (navigator.locks && !library.storage.failure ? navigator.locks.request("vtg-tf-queue", action) : action());
  if (running) return;
  running = true;
  try {
    while (next()) await alone(() => next() && work(next()));
  } catch (error) {
    complain(error.message);  // The token's. The videos wait for a better one.
  } finally {
    running = false;
  }
}

async function work(video) {
  const own = active = { video, stage: "Uploading", share: 0, control: new AbortController() };
  const { signal } = own.control, onProgress = (stage, share) => {
    Object.assign(own, { stage, share });
    announce(video);
  };
  let answer;
  announce(video);
  try {
    const file = await library.needed(video, "file");
    await connect();
    if (tooLarge(file)) throw new Refusal(tooLarge(file), 413);
    answer = await patiently(() => analyze(file, wanted(video), { signal, onProgress }), signal, onProgress);
  } catch (error) {
    if (error.status === 401) throw error;
    if (!signal.aborted) fail(video, error.message, [413, 422].includes(error.status));
    return;
  } finally {
    active = null;
    announce(video);
  }
  const { features, thumbnail, highlights, ...result } = answer;
  library.keep(video, "features", features);
  await library.update(video, {
    state: "done", error: undefined, result, highlights,
    thumbnail: thumbnail && new Blob([decoded(thumbnail)], { type: "image/jpeg" }),
  });
}

function wanted({ name, wish }) {
  return {
    name, features: true, thumbnail: true,
    candidates: Math.min(CANDIDATES, abilities.max_candidates),
    highlights: Math.min(wish?.count ?? HIGHLIGHTS, abilities.max_highlights),
    ...wish?.seconds && { highlight_seconds: wish.seconds },
  };
}

// Tries again for as long as the service says that it is busy.
async function patiently(action, signal, onProgress) {
  for (let seconds = 1; ; seconds = Math.min(2 * seconds, LONGEST_PAUSE_SECONDS)) {
    try {
      return await action();
    } catch (error) {
      if (!error.busy) throw error;
    }
    onProgress("Waiting: the service is busy");
    await new Promise((resolve) => {
      setTimeout(resolve, 1000 * seconds);
      signal.addEventListener("abort", resolve);
    });
  }
}
