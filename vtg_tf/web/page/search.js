// Searching the visitor's videos: what is seen and said, by the service, and their titles and sentences, here.

import { named } from "./adding.js";
import { button } from "./controls.js";
import * as library from "./library.js";
import { retry } from "./queue.js";
import { abilities, connect, connection, limits, post } from "./service.js";
import { inLibrary } from "./sheet-search.js";
import { still } from "./stills.js";
import { saveClip } from "./taking.js";

const TOP = 24, AT_FIRST = 6, BATCH_MB = 16, MOST_CHARACTERS = 350_000;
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
    const about = [library.titleOf(video), library.pathOf(video), ...tags];
    const whole = about.find((line) => line && matches(line));
    const told = (library.eventsOf(video) ?? []).filter(({ sentence }) => matches(sentence));
    if (told.length) return told.map(({ start, end, sentence }) => ({ video, start, end, text: sentence }));
    return whole ? [{ video, start: highlight[0], end: highlight[1], text: whole }] : [];
  });
}

// Yields the videos' features and speech, as much at a time as a request takes. `leave` hears of what is left out.
async function* batches(leave) {
  const most = 0.95 * limits.max_json_mb * 2 ** 20;
  let batch = [], bytes = 0, characters = 0;
  for (const video of library.listed().filter(({ result }) => result)) {
    const { duration, language } = video.result;
    const features = abilities.can_search ? await library.part(video, "features") : undefined;
    const speech = library.speechOf(video)?.map(({ start, end, text }) => ({ start, end, text }));
    const said = (speech ?? []).reduce((sum, { text }) => sum + Math.max(text.length, 20), 0);  // Lines are limited too.
    const size = 6 * said + (features?.rows ?? []).reduce((sum, { data }) => sum + data.length, 500);
    if (size > most || said > MOST_CHARACTERS || duration > 60 * limits.max_minutes) {
      leave("long", video);
      continue;
    }
    if (abilities.can_search && !features) leave(video.state === "waiting" ? "unread" : "outdated", video);
    else if (!video.result.writer && abilities.languages.length) leave("outdated", video);
    if (!features && !speech?.length) continue;
    if (batch.length && (bytes + size > Math.min(most, BATCH_MB * 2 ** 20) || characters + said > MOST_CHARACTERS)) {
      yield batch;
      [batch, bytes, characters] = [[], 0, 0];
    }
    batch.push({ video, features, language, speech });
    bytes += size;
    characters += said;
  }
  if (batch.length) yield batch;
}

// Resolves to the best `moments`, and to `notes` on what could not be searched, or not in full.
async function byService(text, signal) {
  const found = [], left = { long: new Set(), unread: new Set(), outdated: new Set() };
  for await (const batch of batches((why, video) => left[why].add(video))) {
    const videos = batch.map((each, at) => ({ ...each, video: String(at) }));
    const { moments, weak, skipped, sparse } = await post("find", { text, videos, top: TOP }, { signal });
    found.push(...moments.map((moment) => ({ ...moment, weak, video: batch[moment.video].video })));
    for (const at of [...skipped, ...sparse]) left.outdated.add(batch[at].video);
  }
  const moments = found.sort((one, other) => other.score - one.score).slice(0, TOP);
  const about = (videos, words) => videos.size && note(`${named([...videos].map(library.pathOf))}: ${words}. `);
  const outdated = about(left.outdated, "not searched in full, so a short moment or a spoken one may be missed");
  const again = button("Analyse again", () => {
    left.outdated.forEach(retry);
    again.replaceWith("Search again when the analysis is done.");
  }, "Analyse these videos again", "link");
  if (outdated) outdated.append(again);
  const notes = [
    moments[0]?.weak && note("Nothing matches well, so these are only the nearest moments."), outdated,
    about(left.unread, "the pictures are still being read, and were not searched"), about(left.long, "too long to search"),
  ];
  return { moments, notes: notes.filter(Boolean) };
}

// The service's moments have a `source`, and are shown with a picture.
function list(name, moments, onPlay) {
  const items = moments.filter(({ video }) => library.videos.has(video.id)).map((moment) => {
    const { video, start, end, text, score, source } = moment, times = range(start, end), path = library.pathOf(video);
    const play = button(element("span", { className: "pill play time" }, times), () => onPlay(moment),
      `Play ${times} of ${path}`, source ? "still" : "");
    const from = element("span", { className: "muted source", title: path }, path);
    const clip = button("Clip", () => saveClip(video, moment), `Clip of ${times} of ${path}`, "link");
    const said = source === "said" && element("p", { className: "said", dir: "auto", lang: video.result.language ?? "", title: text },
      element("q", {}, text));
    const item = element("li", {}, play, source ? from : element("span", { className: "words", dir: "auto" }, text, " ", from), clip, said);
    if (source) {
      play.prepend(still(video, (start + end) / 2));
      play.title = `${said ? "Said" : "Seen"}, with a score of ${score.toFixed(2)}`;
    }
    item.dataset.video = video.id;
    return item;
  });
  return element("ol", { className: moments[0]?.source ? "stills" : "spans", ariaLabel: name }, ...items);
}

function close() {
  control?.abort();
  byId("matches").hidden = true;
  byId("matches").replaceChildren();
}

async function search(text, onPlay) {
  close();
  const { signal } = control = new AbortController(), worded = byWords(text);
  const muted = (line) => element("p", { className: "muted" }, line);
  const found = element("div", { ariaLive: "polite" }, muted("Searching\u2026"));
  const heading = element("h2", { id: "matches-heading", tabIndex: -1 }, "Moments of ", element("q", {}, text));
  const dismiss = button("\u00d7", () => {
    close();
    byId("query").focus();
  }, "Close the search", "icon");
  const written = worded.length && element("div", {},
    element("h3", {}, "In titles and sentences"), list("Matching words", worded.slice(0, 100), onPlay));
  byId("matches").replaceChildren(element("div", { className: "row top" }, heading, dismiss),
    element("div", { className: "found" }, found, written));
  byId("matches").hidden = false;
  heading.focus();
  byId("matches").scrollIntoView({ block: "nearest" });

  async function ask() {
    await connect();
    const [{ moments, notes }, shared] = await Promise.all([byService(text, signal), abilities.has_sheet && inLibrary(text, signal)]);
    const first = list("Matching moments", moments.slice(0, AT_FIRST), onPlay);
    const more = button("Show more", () => {
      const rest = [...list("", moments.slice(AT_FIRST), onPlay).children];
      first.append(...rest);
      (rest[0]?.querySelector("button") ?? heading).focus();
      more.remove();
    }, null, "link");
    found.replaceChildren(...notes, first);
    if (shared) found.append(shared);
    else if (!moments.length && !written) found.append(muted("Nothing was found."));
    if (!abilities.can_search) found.append(muted("These models cannot search the pictures."));
    if (moments.length > AT_FIRST) dismiss.before(more);
  }

  function failed(error) {
    found.replaceChildren(note(`The videos could not be searched. ${error.message}`));
    if (error.lost) connection.addEventListener("back", () => ask().catch(failed), { once: true, signal });
  }

  await ask().catch(failed);
}

export function start(onPlay) {
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    if (byId("query").value.trim()) search(byId("query").value.trim(), onPlay);
    else close();
  };
  library.news.addEventListener("remove", ({ detail: { video } }) => {
    for (const item of byId("matches").querySelectorAll("li")) if (item.dataset.video === video.id) item.remove();
    if (!library.videos.size && !abilities.has_sheet) close();
  });
}
