// Shows one video's result. Text from the result only ever becomes text nodes.
"use strict";

const DOWNLOADS = { srt: ["SRT", ".srt"], vtt: ["WebVTT", ".vtt"], chapters: ["Chapters", ".chapters.txt"] };
const HANDS_OFF_MS = 4000;  // How long a transcript stays where it was scrolled to, before it follows the player again.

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

const note = (text, kind = "") => element("p", { className: `note ${kind}`, role: "note" }, `\u26a0 ${text}`);

const isEmptyFile = (text) => !text.replace(/^WEBVTT/, "").trim();

function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

const subtitlesLabel = ({ language }) => (language ? `${languageName(language)} subtitles` : "Subtitles");

// Players take a subtitle file's language from its name.
const speechEnding = ({ language }, form) => `.${language ?? "speech"}.${form}`;

// A result's player and timeline, as `stage`, and the means to drive them. It starts with no video.
function createView(result) {
  const watchers = [], urls = [], screen = element("div", { className: "screen" });
  const subtitles = new Map();  // For "speech" and "events": the WebVTT and its URL.
  let video = null, position = 0, until = null;

  function update(time) {
    position = time;
    watchers.forEach((watch) => watch(time));
  }

  function start() {
    const playing = video;
    const stopAtEnd = () => {  // "timeupdate" alone would come up to a quarter of a second late.
      if (until === null || playing !== video || video.paused) return;
      if (video.currentTime < until) requestAnimationFrame(stopAtEnd);
      else video.pause();
    };
    video.play().then(stopAtEnd, () => {});
  }

  // At first the speech shows, if there is any. After that, the viewer's choice holds.
  function addTrack(name) {
    if (!video) return;
    const old = video.querySelector(`track[data-name=${name}]`), isSpeech = name === "speech";
    const mode = old?.track.mode ?? (isSpeech || !result.speech?.length ? "showing" : "disabled");
    const [label, srclang] = isSpeech ? ["Speech", result.language ?? ""] : ["Events", "en"];
    const node = element("track", { src: subtitles.get(name).src, label, srclang });
    node.dataset.name = name;
    // Chromium also shows a cue at the instant of its end, beside the one that starts then.
    node.onload = () => [...node.track.cues ?? []].forEach((cue) => { cue.endTime -= 0.002; });
    if (old) old.track.mode = "disabled";
    old?.remove();
    video.appendChild(node).track.mode = "hidden";  // Chromium turns on a track whose mode has never been changed.
    node.track.mode = mode;
  }

  const view = {
    result,
    position: () => video?.readyState ? video.currentTime : position,
    watch(watcher) {
      watchers.push(watcher);
      watcher(position);
    },
    seek(time) {
      until = null;
      if (video) video.currentTime = time;
      update(time);
    },
    // Seeks, and scrolls to the player if it is out of sight, as it is on a phone.
    go(time) {
      view.seek(time);
      screen.scrollIntoView({ block: "nearest" });
    },
    play(from, to) {
      view.go(from);
      until = to;
      if (video) start();
    },
    resume(time) {
      view.seek(time);
      until = Infinity;
      if (video) start();
    },
    url(blob) {
      urls.push(URL.createObjectURL(blob));
      return urls.at(-1);
    },
    subtitle(name, vtt) {
      if (subtitles.get(name)?.vtt === vtt) return;
      URL.revokeObjectURL(subtitles.get(name)?.src);
      subtitles.set(name, { vtt, src: view.url(new Blob([vtt], { type: "text/vtt" })) });
      addTrack(name);
    },
    // Puts `children` where the player would be.
    explain(...children) {
      const old = video;
      video = null;
      old?.removeAttribute("src");
      old?.load();
      screen.replaceChildren(element("div", { className: "unplayable" }, ...children));
    },
    load(source, onUnplayable, poster) {
      const own = element("video", { src: source, controls: true, playsInline: true });
      const ifShown = (action) => () => own === video && action();
      if (poster) own.poster = poster;
      own.onerror = ifShown(onUnplayable);
      // With a codec that it lacks, a browser may play the sound over black, and tell no error.
      own.onloadedmetadata = ifShown(() => own.videoWidth || onUnplayable());
      own.ontimeupdate = ifShown(() => {
        update(own.currentTime);
        if (until !== null && own.currentTime >= until) own.pause();
      });
      own.onpause = ifShown(() => { if (own.paused) until = null; });
      screen.replaceChildren(video = own);
      for (const name of subtitles.keys()) addTrack(name);
      if (position) own.currentTime = position;
      if (until !== null) start();
    },
    close() {
      view.explain();
      urls.forEach((url) => URL.revokeObjectURL(url));
    },
  };
  view.stage = element("div", { className: "card stage" }, screen, timeline(view));
  return view;
}

// Fills `root` with a result that can be read but not edited. `source` is the video's URL, or null.
function showResult(root, result, source) {
  const view = createView(result);
  root.replaceChildren(element("article", { className: "result" },
    heading(view), view.stage, element("div", { className: "side" }, description(view), chapters(view), transcript(view), ...story(view), downloads(view))));
  if (result.speech_subtitles) view.subtitle("speech", result.speech_subtitles.vtt);
  if (result.subtitles) view.subtitle("events", result.subtitles.vtt);
  if (!source) return;
  const picker = element("input", { type: "file", hidden: true, onchange: () => load(view.url(picker.files[0])) });
  const advice = source.startsWith("data:") ? "" : `Keep this page in one folder with ${result.video}, or choose the file. `;
  const load = (address) => view.load(address, () => view.explain(
    element("p", { className: "muted" }, address === source && advice ? `The video was not found, or cannot be played. ${advice}` :
      "This browser cannot play the video. ", "The result is complete all the same."),
    advice && element("button", { className: "button", onclick: () => picker.click() }, "Choose the video"), picker));
  load(source);
}

function highlightButton({ result: { highlight }, play }) {
  return element("button", { className: "pill play", onclick: () => play(...highlight) },
    `Highlight ${range(...highlight)}`);
}

function heading(view) {
  const { video, duration, title, caption, tags, highlight, warning } = view.result;
  return element("header", {},
    element("p", { className: "muted" }, `${video} \u00b7 ${clock(duration)}`),
    element("h1", { tabIndex: -1, dir: "auto" }, title || video),
    caption && caption !== title && element("p", { className: "caption" }, caption),
    tags?.length > 0 && element("p", { className: "muted tags" }, `Tags: ${tags.join(", ")}`),
    warning && note(warning),
    highlight && highlightButton(view));
}

function timeline(view) {
  const { result: { duration, curve, highlight, events }, go, watch } = view;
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
    events.forEach(({ start, end }, index) => {
      const lane = lanes.find((each) => each.end <= start) ??
        lanes[lanes.push({ node: element("div", { className: "lane" }) }) - 1];
      const bar = element("button", { onclick: () => go(start) }, String(index + 1));
      bar.dataset.event = index;
      labelEvent(bar, events);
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

function labelEvent(bar, events) {
  const index = Number(bar.dataset.event), { start, end, sentence } = events[index];
  Object.assign(bar, { title: sentence, ariaLabel: `Event ${index + 1}, ${range(start, end)}: ${sentence}` });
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

// One that only repeats the paragraph is left out.
function description({ result: { description: text, paragraph } }) {
  return text && !paragraph.startsWith(text) && element("section", { className: "card", ariaLabel: "Description" },
    element("h2", {}, "Description"), element("p", { dir: "auto" }, text));
}

function story({ result: { paragraph, events }, go, watch }) {
  if (!events) return [];
  const items = events.map(({ start, end, sentence }, index) => {
    const button = element("button", { onclick: () => go(start) },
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

// The lines of speech, as a `list` that follows the player. Each of its `rows` has an `item` and its `words`.
// Tab reaches one line, and the arrow keys the others, since there may be thousands.
function transcriptList({ result: { speech, language }, go, watch }) {
  const rows = speech.map(({ start, text }) => {
    const words = element("span", { className: "words", dir: "auto", lang: language ?? "" }, text);
    const time = element("span", { className: "time" }, clock(start));
    return { words, item: element("li", {}, element("button", { tabIndex: -1, onclick: () => go(start) }, time, words)) };
  });
  const list = element("ol", { className: "lines", ariaLabel: "Lines of speech" }, ...rows.map(({ item }) => item));
  let now = null, reached = null, touched = -Infinity;

  function reach(item) {
    for (const [each, tabIndex] of [[reached, -1], [reached = item, 0]]) {
      each?.querySelectorAll("button").forEach((button) => { button.tabIndex = tabIndex; });
    }
  }

  reach(rows[0].item);
  list.addEventListener("focusin", ({ target }) => reach(target.closest("li") ?? reached));
  list.onkeydown = (event) => {
    const next = { ArrowDown: reached.nextSibling, ArrowUp: reached.previousSibling, Home: list.firstChild, End: list.lastChild };
    if (!next[event.key] || event.target.tagName !== "BUTTON") return;
    event.preventDefault();
    next[event.key].firstChild.focus();
  };
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
    list.addEventListener(type, () => { touched = performance.now(); }, { passive: true });
  }
  watch((time) => {
    const item = rows[speech.findLastIndex(({ start }) => start <= time + 0.01)]?.item;
    if (item === now) return;
    now?.classList.remove("now");
    (now = item)?.classList.add("now");
    if (!item || performance.now() - touched < HANDS_OFF_MS || list.querySelector("textarea:focus")) return;
    if (!list.contains(document.activeElement)) reach(item);
    list.scrollTop = item.offsetTop - (list.clientHeight - item.offsetHeight) / 2;  // This leaves the page where it is.
  });
  return { list, rows };
}

function fileLink({ result, url }, label, ending, text) {
  const href = url(new Blob([text], { type: "application/octet-stream" }));
  const download = (result.video.replace(/\.[^.]*$/, "") || "video") + ending;
  return !isEmptyFile(text) && element("a", { className: "button", download, href }, label);
}

function transcript(view) {
  const { result } = view;
  return result.speech?.length > 0 && element("section", { className: "card", ariaLabel: "Transcript" },
    element("h2", {}, "Transcript"), transcriptList(view).list,
    element("div", { className: "row foot" }, element("span", { className: "muted" }, subtitlesLabel(result)),
      ...Object.entries(result.speech_subtitles).map(([form, text]) =>
        fileLink(view, DOWNLOADS[form][0], speechEnding(result, form), text))));
}

function chapters({ result, go }) {
  return result.chapters?.length > 1 && element("section", { className: "card", ariaLabel: "Chapters" },
    element("h2", {}, "Chapters"),
    element("ol", { className: "lines" }, ...result.chapters.map(({ start, name }) => element("li", {},
      element("button", { onclick: () => go(start) },
        element("span", { className: "time" }, clock(start)), element("span", { className: "words", dir: "auto" }, name))))));
}

function downloads(view) {
  const { result } = view, link = (form) => result.subtitles && fileLink(view, ...DOWNLOADS[form], result.subtitles[form]);
  const notes = (result.subtitle_warnings ?? []).map((text) => note(text, "subtitle-warning"));
  return element("section", { className: "card", ariaLabel: "Download" },
    element("h2", {}, "Download"),
    element("div", { className: "row" }, link("chapters"), fileLink(view, "JSON", ".json", JSON.stringify(result, null, 2))),
    link("srt") && element("div", { className: "row foot" },
      element("span", { className: "muted" }, "The paragraph as subtitles"), link("srt"), link("vtt")),
    ...notes);
}
