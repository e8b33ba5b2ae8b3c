// Sends the waiting videos to the service, one at a time, so that one visitor takes one of its workers.

import * as library from "./library.js";
import { Refusal, abilities, analyze, connect, connection, decoded, limits } from "./service.js";
import { complain } from "./tray.js";

const CANDIDATES = 5, HIGHLIGHTS = 3, LONGEST_PAUSE_SECONDS = 15;
const departures = new BroadcastChannel("vtg-tf-queue");
const lost = new Set(), resent = new Set();  // Videos whose requests were lost, and those that were sent again.

// The video that is being worked on: { video, stage, share, control }.
export let active = null;
let running = false;

const announce = (video) => library.news.dispatchEvent(new CustomEvent("progress", { detail: { video } }));

export function fail(video, error, final = false, cause = null) {
  library.update(video, { state: video.result ? "done" : "failed", error, final });
  complain(error.includes(video.name) ? error : `${library.pathOf(video)}: ${error}`, cause);
  if (final && !video.result) library.discardParts(video);
}

export const tooLarge = ({ name, size }) => size > limits.max_upload_mb * 2 ** 20 &&
  `${name} is over the limit of ${limits.max_upload_mb} MB.`;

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

// Each is sent again only once by itself, since it may be the video that brings the service down.
connection.addEventListener("back", () => {
  for (const video of lost) {
    if (video.error && !resent.has(video)) retry(video);
    resent.add(video);
  }
  lost.clear();
});

// One tab works at a time, and the others take over if it closes. They wait for its lock; or, on a
// page without TLS, which has no locks, for its word as it leaves.
library.news.addEventListener("change", ({ detail: { video, elsewhere } }) => {
  if (elsewhere && video.state === "waiting" && navigator.locks) run();
});
addEventListener("pagehide", () => active && departures.postMessage(null));
departures.onmessage = () => run();

export async function run() {
  const next = () => library.listed().find(({ state }) => state === "waiting");
  const all = async () => {
    for (let video; (video = next());) if (await library.stillWaits(video)) await work(video);
  };
  if (running) return;
  running = true;
  try {
    // Where storage is forbidden, so are locks.
    while (next()) await (navigator.locks && !library.storage.failure ? navigator.locks.request("vtg-tf-queue", all) : all());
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
  let answer, listening, previewed = false;
  const show = ({ features, thumbnail, highlights, ...result }) => library.update(video, {
    result, highlights, listening, thumbnail: thumbnail && new Blob([decoded(thumbnail)], { type: "image/jpeg" }),
  });
  const onPreview = (preview) => {
    previewed = true;
    show(preview);
  };
  announce(video);
  try {
    const file = await library.needed(video, "file");
    await connect();
    if (tooLarge(file)) throw new Refusal(tooLarge(file), 413);
    listening = chosenListening();
    answer = await patiently(() => analyze(file, { ...listening, ...wanted(video) }, { signal, onProgress, onPreview }), signal, onProgress);
  } catch (error) {
    if (error.status === 401) throw error;
    if (signal.aborted) return;
    if (error.lost) lost.add(video);
    fail(video, error.message, [413, 422].includes(error.status), error);
    return;
  } finally {
    active = null;
    announce(video);
  }
  if (!previewed) show(answer);
  library.keep(video, "features", answer.features);
  await library.update(video, { state: "done", error: undefined });
}

function chosenListening() {
  const language = abilities.languages.length ? document.getElementById("language").value : "";
  return language === "none" ? { speech: false } : { ...language && { language } };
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
