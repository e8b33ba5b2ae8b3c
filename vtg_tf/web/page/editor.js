// One video: its title to choose and edit, its player, and the cards beside them.

import { button, card, textBox } from "./controls.js";
import { highlightsCard } from "./highlights.js";
import * as library from "./library.js";
import { loadPlayer } from "./player.js";
import { retry } from "./queue.js";
import { storyCards } from "./story.js";
import * as taking from "./taking.js";

// Fills `root`. `refresh` shows the video's edits as they now are, and `close` empties it again.
export function showEditor(root, video) {
  const control = new AbortController(), refreshers = [];
  const view = createView({ ...video.result, events: library.eventsOf(video) });
  const editor = { video, view, signal: control.signal, onRefresh: (action) => refreshers.push(action) };
  const { story, chapters } = view.result.events ? storyCards(editor) : {};
  const highlights = view.result.highlight && highlightsCard(editor);
  root.replaceChildren(element("article", { className: "result" },
    header(editor),
    element("div", { className: "side" }, view.stage, story && highlights),
    element("div", { className: "side" }, story ?? highlights, chapters, downloadsCard(editor))));
  const refresh = () => refreshers.forEach((action) => action());
  refresh();
  loadPlayer(editor);
  return {
    video, view, refresh, result: video.result,
    close() {
      control.abort();
      view.close();
      root.replaceChildren();
    },
  };
}

function header(editor) {
  const { video, view, onRefresh } = editor, { duration, title, caption, tags, confidence, highlight, warning } = view.result;
  const hasTitle = title !== undefined;
  const heading = element("h1", { tabIndex: -1, className: hasTitle ? "unseen" : "" });
  onRefresh(() => { heading.textContent = library.titleOf(video) || video.name; });
  return element("header", {},
    element("p", { className: "muted" }, `${video.name} \u00b7 ${clock(duration)}`,
      typeof confidence === "number" && ` \u00b7 the model's confidence is ${confidence.toFixed(2)}`),
    heading,
    ...hasTitle ? titleFields(editor) : [],
    caption && caption !== title && element("p", { className: "muted caption" }, caption),
    warning && note(warning),
    element("div", { className: "row facts" },
      highlight && highlightButton(view),
      tags?.length > 0 && element("p", { className: "muted tags" }, `Tags: ${tags.join(", ")}`),
      tags?.length > 0 && button("Copy", () => taking.copy("tags", tags.join(", ")), "Copy the tags", "link")));
}

function titleFields({ video, view: { result }, onRefresh }) {
  const choose = (text) => library.update(video, { title: text === result.title ? undefined : text });
  const box = textBox({ ariaLabel: "Title", maxLength: 1000, placeholder: "Write a title" }, choose);
  const suggested = [...new Set([result.title, ...result.candidates ?? []])].filter(Boolean);
  const chips = suggested.map((text) => button(text, () => choose(text), null, "chip"));
  const group = element("div", { className: "row suggested", role: "group", ariaLabel: "Suggested titles" }, ...chips);
  onRefresh(() => {
    const text = video.title ?? result.title;
    box.set(text);
    chips.forEach((chip, at) => { chip.ariaPressed = String(suggested[at] === text); });
    group.hidden = chips.length < 2 && video.title === undefined && !group.contains(document.activeElement);
  });
  const copy = button("Copy", () => taking.copy("title", library.titleOf(video)), "Copy the title");
  return [element("div", { className: "title" }, box.node, copy), group];
}

function downloadsCard({ video, view: { result } }) {
  const [start, end] = result.highlight ?? [];
  const subtitles = Object.keys(result.subtitles ?? {}).map((form) =>
    button(DOWNLOADS[form][0], () => taking.saveSubtitles(video, form)));
  return card("Download", [button("Analyse again", () => retry(video), null, "link")],
    element("div", { className: "row" },
      result.highlight && button("Clip", () => taking.saveClip(video, { start, end })),
      button("Thumbnail", () => taking.saveThumbnail(video)),
      ...subtitles,
      button("JSON", () => taking.saveJson(video))));
}
