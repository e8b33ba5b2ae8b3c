// Searching the visitor's videos: their pictures, by the service, and their words, here.

import { button } from "./controls.js";
import * as library from "./library.js";
import { abilities, connect, limits, post } from "./service.js";
import { still } from "./stills.js";
import { saveClip } from "./taking.js";

const TOP = 24, AT_FIRST = 6, BATCH_MB = 16;
const FILLERS = new Set("a an and are at by for from in is of on or the to with".split(" "));
const byId = (id) => document.getElementById(id);
let control = null;

const words = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

// The titles, sentences and names in which each word of `text` starts a word.
function byWords(text) {
  const all = words(text), telling = all.filter((word) => !FILLERS.has(word)), wanted = telling.length ? telling : all;
  const within = (word, found) => found.startsWith(word) || (/\p{Ideographic}/u.test(word) && found.includes(word));
  const matches = (line) => wanted.length && wanted.every((word) => words(line).some((found) => within(word, found)));
  return library.listed().filter(({ result }) => result).flatMap((video) => {
    const { highlight = [0, video.result.duration], tags = [] } = video.result;
    const about = [library.titleOf(video), video.name, ...tags];
    const whole = about.find((line) => line && matches(line));
    const told = (library.eventsOf(video) ?? []).filter(({ sentence }) => matches(sentence));
    if (told.length) return told.map(({ start, end, sentence }) => ({ video, start, end, text: sentence }));
    return whole ? [{ video, start: highlight[0], end: highlight[1], text: whole }] : [];
  });
}

// Yields the videos' features, as much at a time as a request takes. The rest go to `left`.
async function* batches(left) {
  const most = 0.95 * limits.max_json_mb * 2 ** 20;
  let batch = [], bytes = 0;
  for (const video of library.listed().filter(({ result }) => result)) {
    const features = await library.part(video, "features");
    const size = features?.rows.reduce((sum, { data }) => sum + data.length, 500);
    if (!(size <= most)) {
      left.push(features ? `${video.name} is too long to search.` : `${video.name} was not searched. Analyse it again.`);
      continue;
    }
    if (batch.length && bytes + size > Math.min(most, BATCH_MB * 2 ** 20)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push({ video, features });
    bytes += size;
  }
  if (batch.length) yield batch;
}

async function byPictures(text, signal) {
  const found = [], notes = [], warnings = [];
  for await (const batch of batches(notes)) {
    const videos = batch.map(({ features }, at) => ({ video: String(at), features }));
    const { moments, warning, skipped } = await post("find", { text, videos, top: TOP }, { signal });
    found.push(...moments.map((moment) => ({ ...moment, video: batch[moment.video].video })));
    notes.push(...skipped.map((at) => `${batch[at].video.name} was analysed by other models. Analyse it again.`));
    if (moments.length) warnings.push(warning);
  }
  if (warnings.length && warnings.every(Boolean)) notes.unshift(warnings[0]);
  return { moments: found.sort((one, other) => other.score - one.score).slice(0, TOP), notes };
}

function list(name, moments, onPlay) {
  const items = moments.filter(({ video }) => library.videos.has(video.id)).map((moment) => {
    const { video, start, end, text, score } = moment, times = range(start, end);
    const play = button(element("span", { className: "pill play time" }, times), () => onPlay(moment),
      `Play ${times} of ${video.name}`, text ? "" : "still");
    const source = element("span", { className: "muted source", title: video.name }, video.name);
    const clip = button("Clip", () => saveClip(video, moment), `Clip of ${times} of ${video.name}`, "link");
    const item = element("li", {}, play, text ? element("span", { className: "words", dir: "auto" }, text, " ", source) : source, clip);
    if (!text) {
      play.prepend(still(video, (start + end) / 2));
      play.title = `Score ${score.toFixed(2)}`;
    }
    item.dataset.video = video.id;
    return item;
  });
  return element("ol", { className: moments[0]?.text ? "spans" : "stills", ariaLabel: name }, ...items);
}

function close() {
  control?.abort();
  byId("matches").hidden = true;
  byId("matches").replaceChildren();
}

async function search(text, onPlay) {
  close();
  const { signal } = control = new AbortController(), spoken = byWords(text);
  const muted = (line) => element("p", { className: "muted" }, line);
  const seen = element("div", { ariaLive: "polite" }, muted("Searching\u2026"));
  const heading = element("h2", { id: "matches-heading", tabIndex: -1 }, "Moments of ", element("q", {}, text));
  const dismiss = button("\u00d7", () => {
    close();
    byId("query").focus();
  }, "Close the search", "icon");
  const said = spoken.length && element("div", {},
    element("h3", {}, "In titles and sentences"), list("Matching words", spoken.slice(0, 100), onPlay));
  byId("matches").replaceChildren(element("div", { className: "row top" }, heading, dismiss),
    element("div", { className: "found" }, seen, said));
  byId("matches").hidden = false;
  heading.focus();
  byId("matches").scrollIntoView({ block: "nearest" });
  try {
    await connect();
    if (!abilities.can_search) {
      const none = said ? "" : "No title or sentence has these words. ";
      return seen.replaceChildren(muted(`${none}These models cannot search the pictures.`));
    }
    const { moments, notes } = await byPictures(text, signal);
    const first = list("Matching pictures", moments.slice(0, AT_FIRST), onPlay);
    const more = button("Show more", () => {
      const rest = [...list("", moments.slice(AT_FIRST), onPlay).children];
      first.append(...rest);
      (rest[0]?.querySelector("button") ?? heading).focus();
      more.remove();
    }, null, "link");
    seen.replaceChildren(...notes.slice(0, 5).map((line) => note(line)), first);
    if (moments.length > AT_FIRST) dismiss.before(more);
  } catch (error) {
    seen.replaceChildren(note(`The pictures could not be searched. ${error.message}`));
  }
}

export function start(onPlay) {
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    if (byId("query").value.trim()) search(byId("query").value.trim(), onPlay);
    else close();
  };
  library.news.addEventListener("remove", ({ detail: { video } }) => {
    for (const item of byId("matches").querySelectorAll("li")) if (item.dataset.video === video.id) item.remove();
    if (!library.videos.size) close();
  });
}
