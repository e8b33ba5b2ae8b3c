// The sentences and the chapters, to edit and to copy. The subtitles follow the edits.

import { button, card, textBox } from "./controls.js";
import * as library from "./library.js";
import { copy, layOut, paragraphOf } from "./taking.js";
import { complain } from "./tray.js";

const TYPING_PAUSE_MS = 300;

export function storyCards({ video, view, signal, onRefresh }) {
  const events = () => library.eventsOf(video);
  const boxes = events().map((_, at) => textBox(
    { ariaLabel: `Sentence ${at + 1}`, maxLength: 1000, placeholder: "Left out" },
    (sentence) => library.update(video, { events: events().map((old, n) => (n === at ? { ...old, sentence } : old)) })));
  const items = events().map(({ start, end }, at) => {
    const times = button(range(start, end), () => view.go(start), `Go to sentence ${at + 1}, ${range(start, end)}`, "time link");
    const item = element("li", {}, element("b", { ariaHidden: "true" }, String(at + 1)), boxes[at].node, times);
    view.watch((time) => item.classList.toggle("now", start <= time && time < end));
    return item;
  });
  const chapters = textBox({ ariaLabel: "Chapters, a line each", maxLength: 20_000 },
    (text) => library.update(video, { chapters: text }), { lines: true });
  const cueNotes = element("div", { ariaLive: "polite" }), chapterNotes = element("div", { ariaLive: "polite" });
  const undo = (field, name, next) => button("Undo edits", () => {
    if (!confirm(`Go back to the model's ${name}?`)) return;
    library.update(video, { [field]: undefined });
    next?.focus();
  }, `Undo edits to the ${name}`, "link");
  const undoEvents = undo("events", "sentences", boxes[0]?.field), undoChapters = undo("chapters", "chapters", chapters.field);
  let timer, shown = null, vtt = null, turn = 0;

  function show(answer) {
    if (answer === shown) return;
    shown = answer;
    if (answer.subtitles.vtt !== vtt) view.subtitle(vtt = answer.subtitles.vtt);
    if (video.chapters === undefined) chapters.set(answer.subtitles.chapters.trimEnd());
    cueNotes.replaceChildren(...answer.subtitle_warnings.map((text) => note(text, "subtitle-warning")));
    chapterNotes.replaceChildren(...answer.chapter_warnings.map((text) => note(text, "chapter-warning")));
  }

  async function follow() {
    const own = ++turn, current = () => own === turn && !signal.aborted;
    try {
      const answer = await layOut(video);
      if (current()) show(answer);
    } catch (error) {
      shown = null;
      if (current()) cueNotes.replaceChildren(note(`The subtitles and chapters could not be checked or updated. ${error.message}`));
    }
  }

  async function copyChapters() {
    try {
      if (video.chapters === undefined && video.events) show(await layOut(video));
      copy("chapters", chapters.field.value);
    } catch (error) {
      complain(`The chapters could not be updated. ${error.message}`);
    }
  }

  if (video.result.subtitles) {
    view.subtitle(vtt = video.result.subtitles.vtt);
    chapters.set(video.result.subtitles.chapters.trimEnd());
  }
  onRefresh(() => {
    boxes.forEach((box, at) => box.set(events()[at]?.sentence ?? ""));
    view.stage.querySelectorAll("[data-event]").forEach((bar) => labelEvent(bar, events()));
    if (video.chapters !== undefined) chapters.set(video.chapters);
    undoEvents.hidden = video.events === undefined;
    undoChapters.hidden = video.chapters === undefined;
    clearTimeout(timer);
    timer = setTimeout(follow, turn++ ? TYPING_PAUSE_MS : 0);
  });
  signal.addEventListener("abort", () => clearTimeout(timer));
  return {
    story: card("Paragraph", [undoEvents, button("Copy", () => copy("paragraph", paragraphOf(video)), "Copy the paragraph")],
      element("ol", { className: "sentences" }, ...items), cueNotes),
    chapters: card("Chapters", [undoChapters, button("Copy", copyChapters, "Copy the chapters")], chapters.node, chapterNotes),
  };
}
