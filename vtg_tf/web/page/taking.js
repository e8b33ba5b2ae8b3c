// Taking things away: to the clipboard, or as files. Each has the visitor's edits in it.

import * as library from "./library.js";
import * as service from "./service.js";
import { complain, task, tell } from "./tray.js";

const laidOut = new WeakMap();  // For each video, its last request to api/subtitles and the answer.

export async function copy(what, text) {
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

// Resolves to the subtitles, the chapters and their warnings, for the sentences as they now are.
export function layOut(video) {
  const body = { duration: video.result.duration, events: library.eventsOf(video), chapters: video.chapters };
  const key = JSON.stringify(body);
  if (laidOut.get(video)?.key !== key) {
    const answer = service.post("subtitles", body);
    laidOut.set(video, { key, answer });
    answer.catch(() => laidOut.get(video)?.answer === answer && laidOut.delete(video));
  }
  return laidOut.get(video).answer;
}

// Resolves to the service's result, with the edits laid over it.
async function edited(video) {
  const result = { ...video.result, video: video.name };
  if (video.title !== undefined) result.title = library.titleOf(video);
  if (video.highlights) result.highlights = video.highlights;
  if (video.events === undefined && video.chapters === undefined) return result;
  const { paragraph, subtitles, subtitle_warnings: cues, chapter_warnings: chapters } = await layOut(video);
  const events = library.eventsOf(video).filter(({ sentence }) => sentence.trim());
  return { ...result, events, paragraph, subtitles, subtitle_warnings: [...cues, ...chapters] };
}

export const saveSubtitles = (video, form) => task("Writing the subtitles", async () => {
  save(textFile((await edited(video)).subtitles[form]), fileName(video, DOWNLOADS[form][1]));
});

export const saveJson = (video) => task("Writing the result", async () => {
  save(textFile(JSON.stringify(await edited(video), null, 2)), fileName(video, ".json"));
});

export const saveSheet = (format) => task("Writing the sheet", async ({ signal }) => {
  const videos = [];
  for (const video of library.listed()) {
    if (!video.result) {
      videos.push({ video: video.name, error: video.error ?? "It has not been analysed yet." });
      continue;
    }
    const { curve, events, subtitles, ...row } = await edited(video);
    videos.push({ ...row, chapters: subtitles?.chapters });
  }
  save(await service.post("sheet", { videos }, { parameters: { format }, signal, as: "blob" }), `videos.${format}`);
});

function saveCut(video, kind, parameters, ending) {
  return task(`Making the ${kind} of ${video.name}`, async (watching) => {
    const file = await library.needed(video, "file");
    save(await service.cut(kind, file, { name: video.name, ...parameters }, watching), fileName(video, ending));
  });
}

export const saveClip = (video, { start, end }) => saveCut(video, "clip", { start, end }, `${marked(start, end)}.mp4`);

export function saveReel(video, highlights) {
  const inOrder = [...highlights].sort((one, other) => one.start - other.start);
  const span = inOrder.map(({ start, end }) => `${start.toFixed(3)}-${end.toFixed(3)}`);
  return saveCut(video, "reel", { span }, ".reel.mp4");
}

export function saveThumbnail(video, highlight) {
  if (!highlight) {
    return video.thumbnail ? save(video.thumbnail, fileName(video, ".jpg")) : saveCut(video, "thumbnail", {}, ".jpg");
  }
  const { start, end, stills } = highlight;
  return saveCut(video, "thumbnail", { start, end, still: stills }, `${marked(start, end)}.jpg`);
}
