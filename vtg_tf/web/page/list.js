// The list of videos, with each one's place in the queue. Rows change in place, so the focus stays.

import { button } from "./controls.js";
import * as library from "./library.js";
import * as queue from "./queue.js";
import { abilities } from "./service.js";
import { progressBar } from "./tray.js";

const byId = (id) => document.getElementById(id);
const rows = new Map();
const mayYetWork = ({ state, final }) => state === "failed" && !final;

function remove(video) {
  if (library.isEdited(video) && !confirm(`Remove ${library.pathOf(video)}, and your edits to it?`)) return;
  const { node } = rows.get(video.id), neighbour = node.nextElementSibling ?? node.previousElementSibling;
  library.remove(video);
  (neighbour?.querySelector("button:enabled") ?? byId("choose")).focus();
}

function createRow(video, onOpen) {
  const name = library.pathOf(video);
  const picture = element("span", { className: "picture" }), title = element("b", { dir: "auto" });
  const about = element("span", { className: "muted about" }), bar = progressBar(`Progress of ${name}`);
  const open = element("button", { className: "open", onclick: () => onOpen(video) },
    picture, element("span", { className: "words" }, title, about));
  const toggle = button("", () => (video.state === "waiting" ? queue.cancel : queue.retry)(video), null, "link");
  const problem = element("p", { className: "problem" });
  const node = element("li", {}, open, button("\u00d7", () => remove(video), `Remove ${name}`, "icon"),
    problem, element("div", { className: "doing" }, bar.node, toggle));
  let shown = null, url = null;

  function refresh() {
    const { state, result, error } = video, thumbnail = library.thumbnailOf(video), working = queue.active?.video === video;
    const heading = library.titleOf(video), focused = document.activeElement === toggle;
    title.textContent = heading || name;
    about.textContent = result ? [heading && name, clock(result.duration), result.warning && "\u26a0"].filter(Boolean).join(" \u00b7 ") :
      state === "waiting" && !working ? "In the queue" : "";
    problem.textContent = error?.replace(`${video.name}: `, "") ?? "";
    node.dataset.state = working ? "working" : state;
    open.disabled = !result;
    bar.node.hidden = !working;
    if (working) bar.report(queue.active.stage, queue.active.share);
    toggle.hidden = state === "waiting" ? !working && !result : !mayYetWork(video);
    toggle.textContent = state === "waiting" ? "Cancel" : "Try again";
    toggle.ariaLabel = `${toggle.textContent}: ${name}`;
    if (focused && toggle.hidden) node.querySelector("button:enabled").focus();
    if (thumbnail && thumbnail !== shown) {
      URL.revokeObjectURL(url);
      url = URL.createObjectURL(shown = thumbnail);
      picture.replaceChildren(element("img", { src: url, alt: "", loading: "lazy" }));
    }
  }

  return { node, open, refresh, close: () => URL.revokeObjectURL(url) };
}

export function count() {
  const videos = [...library.videos.values()], waiting = videos.filter(({ state }) => state === "waiting").length;
  const all = videos.length === 1 ? "1 video" : `${videos.length} videos`;
  byId("count").textContent = waiting ? `${all}, ${waiting} to go` : all;
  byId("retry-all").hidden = videos.filter(mayYetWork).length < 2;
  byId("videos").hidden = !videos.length;
  byId("search").hidden = !abilities.has_sheet && !videos.some(({ result }) => result);
  byId("app").classList.toggle("empty", byId("search").hidden);
}

export function mark(video) {
  for (const [id, { open }] of rows) open.ariaCurrent = id === video?.id ? "true" : null;
}

export const reveal = (video) => rows.get(video?.id)?.node.scrollIntoView({ block: "nearest" });

export function start(onOpen) {
  const show = (video) => {
    if (!library.videos.has(video.id)) return;
    if (!rows.has(video.id)) {
      rows.set(video.id, createRow(video, onOpen));
      byId("queue").append(rows.get(video.id).node);
    }
    rows.get(video.id).refresh();
  };
  library.news.addEventListener("progress", ({ detail }) => show(detail.video));
  library.news.addEventListener("change", ({ detail }) => {
    show(detail.video);
    count();
  });
  library.news.addEventListener("remove", ({ detail: { video } }) => {
    rows.get(video.id)?.close();
    rows.get(video.id)?.node.remove();
    rows.delete(video.id);
    count();
  });
  byId("retry-all").onclick = () => {
    library.listed().filter(mayYetWork).forEach(queue.retry);
    byId("choose").focus();
  };
  library.listed().forEach(show);
  count();
}
