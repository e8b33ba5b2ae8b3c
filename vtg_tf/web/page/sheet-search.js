// Searching the library that the service was started with. Its videos are on the service's machine.

import { button } from "./controls.js";
import { post } from "./service.js";
import { task } from "./tray.js";

const TOP = 12, WIDTH = 320, HEIGHT = 180;
let drawing = Promise.resolve();  // One at a time, so that the service's queue stays free.

const ask = (path, parameters, signal, as = "blob") => post(`library/${path}`, undefined, { parameters, signal, as });

function still({ video, start, end }, signal) {
  const canvas = element("canvas", { width: WIDTH, height: HEIGHT });
  drawing = drawing.then(async () => {
    const picture = await createImageBitmap(await ask("frame", { video, at: (start + end) / 2 }, signal));
    const scale = Math.min(WIDTH / picture.width, HEIGHT / picture.height);
    const width = scale * picture.width, height = scale * picture.height;
    canvas.getContext("2d").drawImage(picture, (WIDTH - width) / 2, (HEIGHT - height) / 2, width, height);
  }).catch(() => {});  // Features have no pictures.
  return canvas;
}

// Resolves to the list of the best moments, under a player for their clips.
export async function inLibrary(text, signal) {
  const { moments, weak } = await ask("find", { text, top: TOP }, signal, "json");
  const player = element("video", { controls: true, autoplay: true, hidden: true, className: "library-clip" });
  signal.addEventListener("abort", () => URL.revokeObjectURL(player.src));
  const items = moments.map((moment) => {
    const { video, start, end, text: line, score } = moment, times = range(start, end);
    const play = button(element("span", { className: "pill play time" }, times), () => task("Cutting the clip", async (watching) => {
      const clip = await ask("clip", { video, start, end }, watching.signal);
      if (signal.aborted) return;
      URL.revokeObjectURL(player.src);
      Object.assign(player, { src: URL.createObjectURL(clip), hidden: false, ariaLabel: `${times} of ${video}` });
      player.scrollIntoView({ block: "nearest" });
    }), `Play ${times} of ${video}`, "still");
    play.prepend(still(moment, signal));
    play.title = `${line ? "Said" : "Seen"}, with a score of ${score.toFixed(2)}`;
    return element("li", {}, play, element("span", { className: "muted source", title: video }, video),
      line && element("p", { className: "said", dir: "auto", title: line }, element("q", {}, line)));
  });
  return element("div", { className: "found" }, element("h3", {}, "In the library"),
    weak && note("Nothing matches well, so these are only the nearest moments."), player,
    items.length ? element("ol", { className: "stills", ariaLabel: "Moments in the library" }, ...items) :
      element("p", { className: "muted" }, "Nothing was found."));
}
