// Shows one video's result. Text from the result only ever becomes text nodes.
"use strict";

const DOWNLOADS = { srt: ["SRT", ".srt"], vtt: ["WebVTT", ".vtt"], chapters: ["Chapters", ".chapters.txt"] };

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function clock(time) {
  const whole = Math.floor(time), two = (number) => String(number).padStart(2, "0");
  const hours = Math.floor(whole / 3600), minutes = Math.floor(whole / 60) % 60;
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

const range = (start, end) => `${clock(start)}\u2013${clock(end)}`;

// Fills `root`, and returns a function that empties it again. `source` is the video's URL, or null.
function showResult(root, result, source) {
  const urls = [], watchers = [];
  const video = source && element("video", { src: source, controls: true, playsInline: true });
  const update = (time) => watchers.forEach((watch) => watch(time));
  const view = {
    result,
    watch: (watcher) => watchers.push(watcher),
    seek(time) {
      if (video) video.currentTime = time;
      update(time);
    },
    file(text, type) {
      urls.push(URL.createObjectURL(new Blob([text], { type })));
      return urls.at(-1);
    },
  };
  root.replaceChildren(element("article", { className: "result" },
    heading(view),
    element("div", { className: "card stage" }, video && player(view, video), timeline(view)),
    element("div", { className: "side" }, ...story(view), downloads(view))));
  video?.addEventListener("timeupdate", () => update(video.currentTime));
  update(0);
  return () => {
    root.replaceChildren();
    urls.forEach(URL.revokeObjectURL);
  };
}

function heading({ result, seek }) {
  const { title, caption, tags, highlight } = result;
  return element("header", {},
    element("p", { className: "muted" }, `${result.video} \u00b7 ${clock(result.duration)}`),
    element("h1", { tabIndex: -1 }, title || result.video),
    caption && caption !== title && element("p", { className: "caption" }, caption),
    tags?.length > 0 && element("p", { className: "muted tags" }, `Tags: ${tags.join(", ")}`),
    result.warning && element("p", { className: "muted", role: "note" }, `\u26a0 ${result.warning}`),
    highlight && element("button", { className: "pill", onclick: () => seek(highlight[0]) },
      `Highlight ${range(...highlight)}`));
}

function player({ result, file }, video) {
  if (result.subtitles) {
    const src = file(result.subtitles.vtt, "text/vtt");
    video.append(element("track", { src, label: "Events", srclang: "en", default: true }));
  }
  const unplayable = () => video.replaceWith(element("p", { className: "muted unplayable" },
    "This browser cannot play the video. The result is complete all the same."));
  video.addEventListener("error", unplayable);
  return video;
}

function timeline(view) {
  const { result: { duration, curve, highlight, events }, seek, watch } = view;
  const percent = (time) => `${(100 * time) / duration}%`;
  const place = (node, start, end) => {
    Object.assign(node.style, { left: percent(start), width: percent(end - start) });
    return node;
  };
  const tracks = element("div", { className: "tracks" });
  if (curve) {
    const band = place(element("div", { className: "band" }), ...highlight);
    tracks.append(element("h2", {}, "Highlight curve"), scrubber(view, band, plot(view.result)));
  }
  if (events) {
    const lanes = [];  // Events that overlap go one below another.
    events.forEach(({ start, end, sentence }, index) => {
      const lane = lanes.find((each) => each.end <= start) ??
        lanes[lanes.push({ node: element("div", { className: "lane" }) }) - 1];
      const label = `Event ${index + 1}, ${range(start, end)}: ${sentence}`;
      const bar = element("button", { title: sentence, ariaLabel: label, onclick: () => seek(start) },
        String(index + 1));
      watch((time) => bar.classList.toggle("now", start <= time && time < end));
      lane.node.append(place(bar, start, end));
      lane.end = end;
    });
    tracks.append(element("h2", {}, "Events"), ...lanes.map((lane) => lane.node));
  }
  for (const track of tracks.querySelectorAll(".curve, .lane")) {
    const playhead = track.appendChild(element("div", { className: "playhead" }));
    watch((time) => { playhead.style.left = percent(Math.min(time, duration)); });
  }
  const ticks = [0, 0.5, 1].map((share) => element("span", {}, clock(share * duration)));
  tracks.append(element("div", { className: "axis muted", ariaHidden: "true" }, ...ticks));
  return tracks;
}

function scrubber({ result: { duration }, seek, watch }, ...children) {
  const slider = element("input", {
    type: "range", min: 0, max: duration, step: "any", ariaLabel: "Position in the video",
    oninput: () => seek(slider.valueAsNumber),
  });
  watch((time) => Object.assign(slider, { value: time, ariaValueText: clock(time) }));
  return element("div", { className: "curve" }, ...children, slider);
}

function plot({ curve, clip_seconds: step, duration }) {
  const points = curve.map((value, clip) => [Math.min((clip + 0.5) * step, duration), value]);
  const line = [[0, curve[0]], ...points, [duration, curve.at(-1)]]
    .map(([time, value]) => `${(100 * time) / duration},${97 - 90 * value}`).join(" ");
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const svg = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
  svg.append(shape("polygon", { points: `0,100 ${line} 100,100` }), shape("polyline", { points: line }));
  return svg;
}

function story({ result: { paragraph, events }, seek, watch }) {
  if (!events) return [];
  const items = events.map(({ start, end, sentence }, index) => {
    const button = element("button", { onclick: () => seek(start) },
      element("b", {}, String(index + 1)),
      element("span", {}, sentence),
      element("span", { className: "muted time" }, range(start, end)));
    watch((time) => button.classList.toggle("now", start <= time && time < end));
    return element("li", {}, button);
  });
  return [element("section", { className: "card" },
    element("h2", {}, "Paragraph"),
    element("p", { className: "paragraph" }, paragraph),
    element("ol", { className: "events" }, ...items))];
}

function downloads({ result, file }) {
  const stem = result.video.replace(/\.[^.]*$/, "") || "video";
  const link = (label, ending, text) => element("a",
    { className: "button", download: stem + ending, href: file(text, "application/octet-stream") }, label);
  const links = Object.entries(result.subtitles ?? {}).map(([form, text]) => link(...DOWNLOADS[form], text));
  const notes = (result.subtitle_warnings ?? []).map((text) =>
    element("p", { className: "muted subtitle-warning" }, `\u26a0 ${text}`));
  return element("section", { className: "card" },
    element("h2", {}, "Download"),
    element("div", { className: "row" }, ...links, link("JSON", ".json", JSON.stringify(result, null, 2))),
    ...notes);
}
