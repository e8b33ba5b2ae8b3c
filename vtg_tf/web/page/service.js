// Calls the service. It remembers nothing, so each call carries the video or its features.

const STAGES = {
  waiting: "Waiting for a turn", reading: "Reading the video", listening: "Listening", writing: "Writing",
  indexing: "Preparing the search", cutting: "Cutting",
};
const POLL_MS = 2000;
const BY_STATUS = {  // For a proxy's error pages, which are not the service's JSON.
  413: "A proxy in front of the service refuses a request of this size.",
  502: "A proxy in front of the service cannot reach it.",
  503: "The service is not available now.",
  504: "A proxy in front of the service stopped waiting for it.",
};
const UPLOAD_HEADERS = { Accept: "application/x-ndjson", "Content-Type": "application/octet-stream" };

export const limits = {}, abilities = {};
export const hooks = { onUnauthorized() {} };
// Tells of "back" when the service answers again, after a request was lost.
export const connection = new EventTarget();
let token = "", connecting = null, wasLost = false, poll;

// `status` is the HTTP status, or 0 if there was no answer. A request is `lost` if the service never refused it.
export class Refusal extends Error {
  constructor(message, status = 0, { busy = false, lost = false } = {}) {
    super(message);
    Object.assign(this, { status, busy, lost });
  }
}

export function setToken(text) {
  token = text.trim();
  connecting = null;
}

function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

function authorization() {
  if (!limits.needs_token) return {};
  if (/^[!-~]+$/.test(token)) return { Authorization: `Bearer ${token}` };
  hooks.onUnauthorized();
  throw new Refusal(token ? "The token is wrong." : "Enter the access token first.", 401);
}

function parsed(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

const isAlive = () => fetch("healthz").then(({ ok }) => ok, () => false);

function answered() {
  if (!wasLost) return;
  wasLost = false;
  clearTimeout(poll);
  connection.dispatchEvent(new Event("back"));
}

function awaitReturn() {
  wasLost = true;
  clearTimeout(poll);
  poll = setTimeout(async () => (await isAlive() ? answered() : wasLost && awaitReturn()), POLL_MS);
}

function refusal(status, text, retryAfter) {
  if (status === 401) hooks.onUnauthorized();
  const { error } = parsed(text), lost = !error && [502, 503].includes(status);
  if (lost) awaitReturn();
  const cause = error ?? BY_STATUS[status] ?? `The service answered with status ${status}.`;
  return new Refusal(cause, status, { busy: status === 503 && Boolean(retryAfter), lost });
}

// A browser tells no more than that a request failed, so this looks for the cause.
async function lost(file) {
  if (file && !await file.slice(0, 1).arrayBuffer().catch(() => null)) {
    return new Refusal("The file cannot be read any more. It may have been moved or changed.");
  }
  const alive = await isAlive();
  if (alive) wasLost = true;  // Then only the next request that succeeds shows that all is well.
  else awaitReturn();
  return new Refusal(alive ? "The connection broke before the service had answered." :
    "The service does not answer. Is it still running?", 0, { lost: true });
}

// Runs `action`, which uses the network, and names the cause if that fails.
async function online(action, file) {
  try {
    return await action();
  } catch (error) {
    throw error instanceof TypeError ? await lost(file) : error;
  }
}

async function call(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw refusal(response.status, await response.text(), response.headers.get("Retry-After"));
  answered();
  return response;
}

// Learns the limits and the abilities. It also tries the token, before a long upload would.
export function connect() {
  connecting ??= online(async () => {
    Object.assign(limits, await (await call("api/limits")).json());
    Object.assign(abilities, await (await call("api/abilities", { headers: authorization() })).json());
  }).catch((error) => {
    connecting = null;
    throw error;
  });
  return connecting;
}

// Half an emoji, which cutting a text can leave, is not JSON to a strict parser.
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed?.() ?? value : value);

// Resolves to the answer as JSON, or with `as: "blob"` as a file.
export async function post(path, body, { parameters, signal, as = "json" } = {}) {
  await connect();
  const headers = { ...authorization(), "Content-Type": "application/json" };
  const options = { method: "POST", headers, signal, body: JSON.stringify(body, wellFormed) };
  return online(async () => (await call(address(path, parameters), options))[as]());
}

// Reads an answer's lines as they come. `end` gives the last line's result, or raises its error.
function lineReader(onProgress, { onData, onPreview }) {
  let rest = "", last = {};
  return {
    add(text) {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (const line of lines) {
        last = parsed(line);
        if (last.data) onData(last.data);
        else if (last.preview) onPreview(last.preview);
        else if (last.stage) onProgress(STAGES[last.stage], last.done < 1 ? last.done : undefined);
      }
    },
    async end() {
      if (last.result) return last.result;
      throw last.error ? new Refusal(last.error, last.status) : await lost();
    },
  };
}

export const decoded = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

// `onPreview` gets the result as soon as it lacks only the features.
export async function analyze(file, parameters, { signal, onProgress, onPreview, route = "analyze" }) {
  const request = new XMLHttpRequest();  // Unlike fetch, it tells how far the upload is.
  const lines = lineReader(onProgress, { onPreview });
  let read = 0;
  signal.throwIfAborted();
  request.open("POST", address(route, parameters));
  for (const header of Object.entries({ ...UPLOAD_HEADERS, ...authorization() })) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => onProgress("Uploading", total ? loaded / total : 1);
  request.onprogress = () => {
    if (request.status === 200) lines.add(request.responseText.slice(read));
    read = request.responseText.length;
  };
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  signal.throwIfAborted();
  if (!request.status) throw await lost(file);
  if (request.status !== 200) {
    throw refusal(request.status, request.responseText, request.getResponseHeader("Retry-After"));
  }
  request.onprogress();
  const result = await lines.end();
  answered();
  return result;
}

// Resolves to a clip, a reel or a thumbnail. Unlike XMLHttpRequest, fetch need not hold it as one text.
export async function cut(path, file, parameters, { signal, onProgress }) {
  await connect();
  const pieces = [], lines = lineReader(onProgress, { onData: (data) => pieces.push(new Blob([decoded(data)])) });
  const options = { method: "POST", headers: { ...UPLOAD_HEADERS, ...authorization() }, body: file, signal };
  onProgress("Uploading");
  await online(async () => {
    const { body } = await call(address(path, parameters), options);
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await reader.read(); !part.done; part = await reader.read()) lines.add(part.value);
  }, file);
  return new Blob(pieces, { type: (await lines.end()).type });
}
