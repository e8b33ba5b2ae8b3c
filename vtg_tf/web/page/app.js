// Takes a video, uploads it, shows the progress, and hands the result to viewer.js.
"use strict";

const STAGES = { waiting: "Waiting for a turn", reading: "Reading the video", writing: "Writing" };
const $ = (id) => document.getElementById(id);
let limits = {}, request = null, clearResult = () => {};

function show(screen) {
  $("start").hidden = screen !== "start";
  $("working").hidden = screen !== "working";
  $("another").hidden = screen !== "result";
}

function startOver(error = "") {
  request?.abort();
  clearResult();
  show("start");
  $("error").textContent = error;
  $("choose").focus();
}

function report(stage, share) {
  const bar = document.querySelector("progress");
  if ($("stage").textContent !== stage) $("stage").textContent = stage;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

function lastLine(text) {
  try {
    return JSON.parse(text.trimEnd().split("\n").at(-1));
  } catch {
    return {};  // Half a line, or a proxy's error page.
  }
}

function finish(file, { result, error }, status) {
  if (!result) return startOver(error ?? `The service gave no result (status ${status}).`);
  const source = URL.createObjectURL(file), clear = showResult($("result"), result, source);
  clearResult = () => {
    clear();
    URL.revokeObjectURL(source);
  };
  show("result");
  document.querySelector(".result h1").focus();
}

function send(file) {
  const token = $("token").value.trim();
  if (file.size > limits.max_upload_mb * 2 ** 20) {
    return startOver(`${file.name} is over the limit of ${limits.max_upload_mb} MB.`);
  }
  if (limits.needs_token && !/^[!-~]+$/.test(token)) {
    startOver("Enter the access token first.");
    return $("token").focus();
  }
  startOver();
  $("name").textContent = file.name;
  report("Uploading", 0);
  show("working");
  $("cancel").focus();

  const own = request = new XMLHttpRequest();  // Unlike fetch, it tells how far the upload is.
  own.open("POST", `api/analyze?${new URLSearchParams({ name: file.name })}`);
  own.setRequestHeader("Accept", "application/x-ndjson");
  own.setRequestHeader("Content-Type", "application/octet-stream");
  if (limits.needs_token) own.setRequestHeader("Authorization", `Bearer ${token}`);
  own.upload.onprogress = ({ loaded, total }) => report("Uploading", total ? loaded / total : 1);
  own.onprogress = () => {
    const { stage, done } = lastLine(own.responseText);
    if (stage) report(STAGES[stage], stage === "reading" ? done : undefined);
  };
  own.onload = () => finish(file, lastLine(own.responseText), own.status);
  own.onerror = () => startOver("The upload failed. Is the service still running?");
  own.send(file);
}

$("choose").onclick = () => $("file").click();
$("cancel").onclick = $("another").onclick = () => startOver();
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = "";  // So that the same file can be chosen again.
  if (file) send(file);
};
document.ondragover = (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  const { files } = event.dataTransfer;
  if (files.length > 1) startOver("Drop one video at a time.");
  else if (files.length) send(files[0]);
};

fetch("api/limits").then((response) => response.json()).then((answer) => {
  limits = answer;
  $("token-field").hidden = !limits.needs_token;
  $("limits").textContent = `Up to ${limits.max_upload_mb} MB and ${limits.max_minutes} minutes. ` +
    "The service deletes it as soon as it has answered.";
});
