// One video: its title to choose and edit, its player, and the cards beside them.

import { button, card, textBox } from "./controls.js";
import { highlightsCard } from "./highlights.js";
import * as library from "./library.js";
import { loadPlayer, useFrame } from "./player.js";
import * as queue from "./queue.js";
import { transcriptCard } from "./speech.js";
import { storyCards } from "./story.js";
import * as taking from "./taking.js";
import { progressBar } from "./tray.js";

// Fills `root`. `refresh` shows the video's edits as they now are, and `close` empties it again.
export function showEditor(root, video) {
  const control = new AbortController(), refreshers = [];
  const view = createView({ ...video.result, events: library.eventsOf(video), speech: library.speechOf(video) });
  const editor = { video, view, signal: control.signal, onRefresh: (action) => refreshers.push(action) };
  const { description, story, chapters } = view.result.events ? storyCards(editor) : {};
  const highlights = view.result.highlight && highlightsCard(editor);
  const transcript = view.result.speech?.length > 0 && transcriptCard(editor);
  view.stage.append(thumbnailRow(editor));
  root.replaceChildren(element("article", { className: "result" },
    header(editor),
    element("div", { className: "side" }, view.stage, !transcript && story && highlights),
    transcript && element("div", { className: "side beside" }, transcript),
    element("div", { className: "side" }, description, story ?? highlights, transcript && story && highlights, !transcript && chapters,
      !transcript && downloadsCard(editor)),
    transcript && element("div", { className: "side" }, chapters, downloadsCard(editor))));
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
  onRefresh(() => { heading.textContent = library.titleOf(video) || library.pathOf(video); });
  return element("header", {},
    element("p", { className: "muted" }, `${library.pathOf(video)} \u00b7 ${clock(duration)}`,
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
  const own = (text) => (text === result.title ? undefined : text);
  const box = textBox({ ariaLabel: "Title", maxLength: 1000, placeholder: "Write a title" },
    (text) => library.update(video, { title: own(text) }));
  const offered = () => [...new Set([result.title, ...result.candidates ?? [], ...video.typed ?? []])].filter(Boolean);
  const group = element("div", { className: "row suggested", role: "group", ariaLabel: "Suggested titles" });

  function choose(text) {  // A title that was typed joins the suggested ones, so that one press brings it back.
    const isTyped = video.title?.trim() && !offered().includes(video.title);
    library.update(video, { title: own(text), ...isTyped && { typed: [...video.typed ?? [], video.title] } });
  }

  onRefresh(() => {
    const text = video.title ?? result.title;
    box.set(text);
    group.append(...offered().slice(group.children.length).map((each) =>
      Object.assign(button(each, () => choose(each), null, video.typed?.includes(each) ? "chip typed" : "chip"), { dir: "auto" })));
    for (const chip of group.children) chip.ariaPressed = String(chip.textContent === text);
    group.hidden = offered().length < 2 && video.title === undefined && !group.contains(document.activeElement);
  });
  const copy = button("Copy", () => taking.copy("title", library.titleOf(video)), "Copy the title");
  return [element("div", { className: "title" }, box.node, copy), group];
}

function thumbnailRow(editor) {
  const { video, view, onRefresh } = editor, picture = element("img", { alt: "The thumbnail" });
  const use = button("Use this frame as the thumbnail", () => useFrame(editor), null, "link");
  const undo = button("Undo", () => {
    use.focus();
    library.update(video, { frame: undefined });
  }, "Undo the choice of thumbnail", "link");
  let shown;
  onRefresh(() => {
    const thumbnail = library.thumbnailOf(video);
    if (thumbnail && thumbnail !== shown) picture.src = view.url(shown = thumbnail);
    picture.hidden = !thumbnail;
    undo.hidden = !video.frame;
  });
  return element("div", { className: "row thumbnail" }, picture, use, undo);
}

function downloadsCard({ video, view: { result }, signal, onRefresh }) {
  const [start, end] = result.highlight ?? [], bar = progressBar("Progress of the analysis");
  const again = button("", () => (video.state === "waiting" ? queue.cancel : queue.retry)(video), null, "link");
  const text = (form, name) => button(DOWNLOADS[form][0], () => taking.saveSubtitles(video, form), name);
  const showProgress = () => {
    const { stage = "In the queue", share } = queue.active?.video === video ? queue.active : {};
    bar.node.hidden = video.state !== "waiting";
    bar.report(stage, share);
    again.textContent = bar.node.hidden ? "Analyse again" : "Cancel the analysis";
  };
  onRefresh(showProgress);
  library.news.addEventListener("progress", showProgress, { signal });
  return card("Download", [again], bar.node,
    element("div", { className: "row" },
      result.highlight && button("Clip", () => taking.saveClip(video, { start, end })),
      button("Thumbnail", () => taking.saveThumbnail(video)),
      result.subtitles && text("chapters"),
      button("JSON", () => taking.saveJson(video))),
    result.subtitles && element("div", { className: "row foot" },
      element("span", { className: "muted" }, "The paragraph as subtitles"), text("srt"), text("vtt")));
}
