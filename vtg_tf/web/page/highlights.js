// Several highlights, of a number and a length that the visitor picks, and their reel.

import { button, card } from "./controls.js";
import * as library from "./library.js";
import { abilities, analyze, connect, post } from "./service.js";
import { saveClip, saveReel, saveThumbnail } from "./taking.js";
import { task } from "./tray.js";

async function fromFile(video, { count, seconds }, watching) {
  const parameters = { ...video.listening, name: video.name, highlights: count, ...seconds && { highlight_seconds: seconds } };
  return analyze(await library.needed(video, "file"), parameters, { ...watching, route: "title" });
}

async function fromFeatures(video, asked, { signal }) {
  if (video.state === "waiting" && !await library.part(video, "features")) {
    throw new Error("The video is still being read. Try again when that is done.");
  }
  return post("highlights", { video: video.name, features: await library.needed(video, "features"), ...asked }, { signal });
}

export function highlightsCard({ video, view, onRefresh }) {
  const number = (properties) => element("input", { type: "number", inputMode: "decimal", ...properties });
  const count = number({ ariaLabel: "How many", min: 1, max: abilities.max_highlights ?? "", required: true, value: video.wish?.count ?? 3 });
  const seconds = number({ ariaLabel: "Seconds each", min: 1, max: 86_400, step: "any", placeholder: "auto", value: video.wish?.seconds ?? "" });
  const list = element("ol", { className: "spans" }), fewer = element("p", { className: "muted", ariaLive: "polite" });
  const reel = button("Download the reel", () => saveReel(video, video.highlights));
  let shown, turn = 0;

  function find(event) {
    const wish = { count: count.valueAsNumber, seconds: seconds.valueAsNumber || undefined }, own = ++turn;
    event.preventDefault();
    task("Finding highlights", async (watching) => {
      await connect();
      const { highlights = [] } = await (abilities.title_needs_video ? fromFile : fromFeatures)(video, wish, watching);
      if (own === turn) library.update(video, { highlights, wish });
    }, JSON.stringify([video.id, wish]));
  }

  onRefresh(() => {
    const highlights = video.highlights ?? [], key = JSON.stringify([highlights, video.wish]);
    if (key === shown) return;
    shown = key;
    reel.hidden = highlights.length < 2;
    fewer.textContent = highlights.length < video.wish?.count ? `Only ${highlights.length} could be found that do not overlap.` : "";
    list.replaceChildren(...highlights.map((highlight, at) => {
      const { start, end, title } = highlight, times = range(start, end);
      return element("li", {},
        button(times, () => view.play(start, end), `Play ${times}`, "pill play time"),
        element("span", { className: "words", dir: "auto" }, title),
        element("span", { className: "row" },
          button("Clip", () => saveClip(video, highlight), `Clip of highlight ${at + 1}`, "link"),
          button("Thumbnail", () => saveThumbnail(video, highlight), `Thumbnail of highlight ${at + 1}`, "link")));
    }));
  });
  return card("Highlights", [reel], list, fewer,
    element("form", { className: "row wish", onsubmit: find },
      element("label", {}, "How many ", count),
      element("label", {}, "Seconds each ", seconds),
      element("button", { className: "button" }, "Find highlights")));
}
