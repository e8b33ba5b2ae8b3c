// The description, the sentences and the chapters, to edit and to copy. The subtitles follow the edits.

import { button, card, textBox, undoButton } from "./controls.js";
import * as library from "./library.js";
import { copy, following, layOut, paragraphOf } from "./taking.js";
import { complain } from "./tray.js";

export function storyCards(editor) {
  const { video, view, onRefresh } = editor, events = () => library.eventsOf(video);
  const boxes = events().map((_, at) => textBox(
    { ariaLabel: `Sentence ${at + 1}`, maxLength: 1000, placeholder: "Left out" },
    (sentence) => library.update(video, { events: events().with(at, { ...events()[at], sentence, name: undefined }) })));
  const about = textBox({ ariaLabel: "Description", maxLength: 5000, placeholder: "Write a description" },
    (description) => library.update(video, { description }), { lines: true });
  const undoAbout = undoButton(video, "description", "description", about.field);
  const items = events().map(({ start, end }, at) => {
    const times = button(range(start, end), () => view.go(start), `Go to sentence ${at + 1}, ${range(start, end)}`, "time link");
    const item = element("li", {}, element("b", { ariaHidden: "true" }, String(at + 1)), boxes[at].node, times);
    view.watch((time) => item.classList.toggle("now", start <= time && time < end));
    return item;
  });
  const chapters = textBox({ ariaLabel: "Chapters, a line each", maxLength: 20_000 },
    (text) => library.update(video, { chapters: text }), { lines: true });
  const cueNotes = element("div", { ariaLive: "polite" }), chapterNotes = element("div", { ariaLive: "polite" });
  const undoEvents = undoButton(video, "events", "sentences", boxes[0]?.field);
  const undoChapters = undoButton(video, "chapters", "chapters", chapters.field);

  function show(answer) {
    view.subtitle("events", answer.subtitles.vtt);
    if (video.chapters === undefined) chapters.set(answer.subtitles.chapters.trimEnd());
    cueNotes.replaceChildren(...answer.subtitle_warnings.map((text) => note(text, "subtitle-warning")));
    chapterNotes.replaceChildren(...answer.chapter_warnings.map((text) => note(text, "chapter-warning")));
  }

  const follow = following(editor, cueNotes, layOut, show);

  async function copyChapters() {
    try {
      if (video.chapters === undefined && video.events) show(await layOut(video));
      copy("chapters", chapters.field.value);
    } catch (error) {
      complain(`The chapters could not be updated. ${error.message}`, error);
    }
  }

  if (video.result.subtitles) {
    view.subtitle("events", video.result.subtitles.vtt);
    chapters.set(video.result.subtitles.chapters.trimEnd());
  }
  onRefresh(() => {
    boxes.forEach((box, at) => box.set(events()[at]?.sentence ?? ""));
    view.stage.querySelectorAll("[data-event]").forEach((bar) => labelEvent(bar, events()));
    if (video.chapters !== undefined) chapters.set(video.chapters);
    about.set(library.descriptionOf(video));
    undoAbout.hidden = video.description === undefined;
    undoEvents.hidden = video.events === undefined;
    undoChapters.hidden = video.chapters === undefined;
    follow();
  });
  return {
    description: card("Description",
      [undoAbout, button("Copy", () => copy("description", about.field.value), "Copy the description")], about.node),
    story: card("Paragraph", [undoEvents, button("Copy", () => copy("paragraph", paragraphOf(video)), "Copy the paragraph")],
      element("ol", { className: "sentences" }, ...items), cueNotes),
    chapters: card("Chapters", [undoChapters, button("Copy", copyChapters, "Copy the chapters")], chapters.node, chapterNotes),
  };
}
