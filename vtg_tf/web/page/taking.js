// Taking things away: to the clipboard, or as files. Each has the visitor's edits in it.

import * as library from "./library.js";
import * as service from "./service.js";
import { complain, task, tell } from "./tray.js";

const TYPING_PAUSE_MS = 300, RETRY_MS = 2000;

export async function copy(what, text) {
  if (!text.trim()) return complain(`There is nothing to copy: write the ${what} first.`);
  try {
    await navigator.clipboard.writeText(text);
  } catch {  // A page that is served without TLS has only the old way.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    if (!copied) return complain(`This browser does not let the page copy. Select the ${what}, and copy it yourself.`);
  }
  complain("");
  tell(`Copied the ${what}.`);
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const fileName = ({ name }, ending) => (name.replace(/\.[^.]*$/, "").slice(0, 100) || "video") + ending;
const textFile = (text) => new Blob([text], { type: "application/octet-stream" });
const marked = (start, end) => `.${Math.floor(start)}-${Math.ceil(end)}s`;

export const paragraphOf = (video) =>
  library.eventsOf(video).map(({ sentence }) => sentence.trim()).filter(Boolean).join(" ");

// Gives a function that asks api/subtitles about a video, unless the last answer for that video still holds.
function askingOnce(bodyOf) {
  const last = new WeakMap();
  return (video) => {
    const body = { duration: video.result.duration, ...bodyOf(video) }, key = JSON.stringify(body);
    if (last.get(video)?.key !== key) {
      const answer = service.post("subtitles", body);
      last.set(video, { key, answer });
      answer.catch(() => last.get(video)?.answer === answer && last.delete(video));
    }
    return last.get(video).answer;
  };
}

// Resolves to the descriptions' subtitles, the chapters and their warnings, for the sentences as they now are.
// Chapters follow edited sentences, unless they are the visitor's own or follow the topics of a talk.
export const layOut = askingOnce(({ events, chapters, result }) => ({
  events: events ?? result.events,
  chapters: chapters ?? (events && result.chapters_follow !== "topics" ? undefined : result.subtitles.chapters),
}));

const askOfSpeech = askingOnce(({ speech, result: { language } }) => ({ speech, language }));

// Resolves to the speech's subtitles, as `srt` and `vtt`, with the corrections.
export const layOutSpeech = async (video) => (video.speech ? await askOfSpeech(video) : video.result).speech_subtitles;

// Gives a function to call after each edit. Once the typing pauses, it has `show` show what `ask` resolves to.
// It tells of a failure in `notes`, and tries again for as long as the service cannot be reached.
export function following({ video, signal }, notes, ask, show) {
  let timer, turn = 0, shown = null, asked = null;
  function follow(delay = turn ? TYPING_PAUSE_MS : 0) {
    const own = ++turn, current = () => own === turn && !signal.aborted;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      try {
        await asked?.catch(() => {});  // One request at a time: hours of speech take seconds to lay out.
        if (!current()) return;
        const answer = await (asked = ask(video));
        if (!current() || answer === shown) return;
        notes.replaceChildren();
        show(shown = answer);
      } catch (error) {
        if (!current()) return;
        const failure = note(`The subtitles could not be checked or updated. ${error.message}`);
        shown = null;
        if (notes.textContent !== failure.textContent) notes.replaceChildren(failure);
        if (error.lost || error.busy) follow(RETRY_MS);
      }
    }, delay);
  }
  signal.addEventListener("abort", () => clearTimeout(timer));
  return follow;
}

// Resolves to the service's result, with the edits laid over it.
async function edited(video) {
  const result = { ...video.result, video: library.pathOf(video) };
  if (video.title !== undefined) result.title = library.titleOf(video);
  if (video.title?.trim() === "") result.warning = [result.warning, "the title is empty"].filter(Boolean).join("; ");
  if (result.events) result.description = library.descriptionOf(video).trim();
  if (video.highlights) result.highlights = video.highlights;
  if (video.speech) {
    result.speech = video.speech.filter(({ text }) => text.trim())
      .map(({ words, ...line }) => (words?.map((word) => word[2]).join("").trim() === line.text ? { ...line, words } : line));
    result.speech_subtitles = await layOutSpeech(video);
  }
  if (video.events === undefined && video.chapters === undefined) return result;
  const { chapter_warnings: ofChapters, subtitle_warnings: ofCues, paragraph, subtitles, chapters } = await layOut(video);
  const events = library.eventsOf(video).filter(({ sentence }) => sentence.trim());
  return { ...result, events, paragraph, subtitles, chapters, subtitle_warnings: [...ofCues, ...ofChapters] };
}

function saveText(text, name) {
  if (isEmptyFile(text)) throw new Error(`${name} would be empty, so it was not saved.`);
  save(textFile(text), name);
}

export const saveSubtitles = (video, form) => task("Writing the file", async () => {
  saveText((await edited(video)).subtitles[form], fileName(video, DOWNLOADS[form][1]));
}, `${video.id} ${form}`);

export const saveSpeech = (video, form) => task("Writing the subtitles", async () => {
  saveText((await layOutSpeech(video))[form], fileName(video, speechEnding(video.result, form)));
}, `${video.id} speech ${form}`);

export const saveJson = (video) => task("Writing the result", async () => {
  save(textFile(JSON.stringify(await edited(video), null, 2)), fileName(video, ".json"));
});

export const saveSheet = (format) => task("Writing the sheet", async ({ signal }) => {
  const videos = [];
  for (const video of library.listed()) {
    if (!video.result) {
      videos.push({ video: library.pathOf(video), error: video.error ?? "It has not been analysed yet." });
      continue;
    }
    const { curve, events, speech, speech_subtitles: _, subtitles, ...row } = await edited(video);
    videos.push({ ...row, chapters: subtitles?.chapters });
  }
  save(await service.post("sheet", { videos }, { parameters: { format }, signal, as: "blob" }), `videos.${format}`);
}, format);

function saveCut(video, kind, parameters, ending) {
  return task(`Making the ${kind} of ${library.pathOf(video)}`, async (watching) => {
    const file = await library.needed(video, "file");
    save(await service.cut(kind, file, { name: video.name, ...parameters }, watching), fileName(video, ending));
  }, JSON.stringify([video.id, kind, parameters]));
}

export const saveClip = (video, { start, end }) => saveCut(video, "clip", { start, end }, `${marked(start, end)}.mp4`);

export function saveReel(video, highlights) {
  const inOrder = [...highlights].sort((one, other) => one.start - other.start);
  const span = inOrder.map(({ start, end }) => `${start.toFixed(3)}-${end.toFixed(3)}`);
  return saveCut(video, "reel", { span }, ".reel.mp4");
}

export function saveThumbnail(video, highlight) {
  if (!highlight) {
    const picture = library.thumbnailOf(video);
    return picture ? save(picture, fileName(video, ".jpg")) : saveCut(video, "thumbnail", {}, ".jpg");
  }
  const { start, end, stills } = highlight;
  return saveCut(video, "thumbnail", { start, end, still: stills }, `${marked(start, end)}.jpg`);
}
