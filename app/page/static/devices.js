// The camera and the microphone. Each works without the other, and comes back by itself.

import {$, make, render, write} from "./elements.js";

const LONGEST_SIDE = 800, MOST_WAITING = 2, LEAST_STEP = 0.025;  // pixels; frames; seconds
const NAMES = {videoinput: "camera", audioinput: "microphone"};
const CAUSES = {
  NotAllowedError: "is not allowed. Allow it beside the browser's address.",
  NotFoundError: "was not found. Plug one in.",
  NotReadableError: "is in use by another program.",
};
const now = () => performance.now() / 1000;

const video = $("own"), coder = new Worker("frames.js");
const streams = {}, troubles = {}, turns = {};
let send = null, context, waiting = 0, grabbed = 0, shown = 0, sent = [], deaf = () => false;

export function start(sender, isDeaf) {
  if (send) return;
  [send, deaf] = [sender, isDeaf];
  openAll();
}

export function stop() {
  send = null;
  Object.keys(NAMES).forEach(close);
  showTroubles();
}

function close(kind) {
  turns[kind] = {};  // an opening that is still under way is no longer wanted
  streams[kind]?.getTracks().forEach(track => track.stop());
  delete streams[kind];
  delete troubles[kind];
  if (kind === "videoinput") video.hidden = true;
  else context = void context?.close();
}

function openAll() {
  for (const kind in NAMES) if (send && !streams[kind]) open(kind);
}

async function open(kind) {
  close(kind);
  const turn = turns[kind], deviceId = localStorage[kind];
  if (deviceId === "none") return listDevices();
  // The ear was trained on sound as it comes, and the browser's cleaning takes speech away too.
  const wanted = kind === "videoinput"
    ? {video: {deviceId, width: 640, height: 480, frameRate: 30}}
    : {audio: {deviceId, echoCancellation: false, noiseSuppression: false, autoGainControl: false}};
  try {
    const stream = await navigator.mediaDevices.getUserMedia(wanted);
    if (turn !== turns[kind]) return stream.getTracks().forEach(track => track.stop());
    streams[kind] = stream;
    stream.getTracks()[0].onended = () => open(kind);
    await (kind === "videoinput" ? film(stream) : hear(stream));
  } catch (error) {
    if (turn === turns[kind]) troubles[kind] = `The ${NAMES[kind]} ${CAUSES[error.name] ?? "could not be opened."}`;
  }
  listDevices();
}

async function listDevices() {
  showTroubles();
  const found = await navigator.mediaDevices.enumerateDevices();
  for (const kind in NAMES) {
    const own = found.filter(device => device.kind === kind && device.deviceId);
    const choices = [...own.map(device => [device.label, device.deviceId]), ["None", "none"]];
    render($(kind), choices, () => choices.map(([text, value]) => make("option", {value}, text)));
    $(kind).value = streams[kind]?.getTracks()[0].getSettings().deviceId ?? "none";
  }
}

function showTroubles() {
  write($("trouble").firstChild, Object.values(troubles).join(" "));
  $("trouble").hidden = !Object.keys(troubles).length;
  $("asleep").hidden = context?.state !== "suspended";
}

function film(stream) {
  Object.assign(video, {srcObject: stream, hidden: false});
  return video.play();
}

function onFrame(_, {captureTime}) {
  video.requestVideoFrameCallback(onFrame);
  shown = now();
  grab(captureTime ? captureTime / 1000 : shown);
}

async function grab(time) {
  if (!send || !streams.videoinput || !video.videoWidth || waiting >= MOST_WAITING || time < grabbed + LEAST_STEP) return;
  const zoom = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const size = {resizeWidth: Math.round(video.videoWidth * zoom), resizeHeight: Math.round(video.videoHeight * zoom)};
  grabbed = time;
  const bitmap = await createImageBitmap(video, zoom < 1 ? size : {}).catch(() => null);
  if (!bitmap) return;  // the camera is starting or stopping, and has no frame
  waiting++;
  coder.postMessage({bitmap, time}, [bitmap]);
}

coder.onmessage = ({data: {jpeg, time}}) => {
  if (jpeg) {
    waiting--;
    // Some browsers freeze a hidden tab's picture, and a face that never moves would refuse all.
    const bytes = new Uint8Array(jpeg), isFrozen = document.hidden && bytes.every((byte, n) => byte === sent[n]);
    sent = bytes;
    if (!isFrozen) send?.(time, 0, jpeg);
  } else if (now() - shown > 0.15) grab(now());  // nothing is drawn while it is out of sight
};

async function hear(stream) {
  const own = context = new AudioContext();
  own.onstatechange = showTroubles;
  await own.audioWorklet.addModule("sound.js");
  const node = new AudioWorkletNode(own, "chunks", {numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit"});
  let offset = Infinity;  // from the sound's clock to the page's; a chunk can only come late
  node.port.onmessage = ({data: {chunk, time}}) => {
    const delay = now() - time - chunk.length / own.sampleRate;
    offset = delay - offset > 2 ? delay : Math.min(delay, offset + 2e-4);
    if (!deaf()) send?.(time + offset, own.sampleRate, chunk.buffer);
  };
  own.createMediaStreamSource(stream).connect(node);
}

video.requestVideoFrameCallback?.(onFrame);
navigator.mediaDevices.ondevicechange = $("retry").onclick = openAll;
for (const event of ["click", "keydown"]) addEventListener(event, () => context?.resume().catch(showTroubles));
for (const kind in NAMES) $(kind).onchange = () => {
  localStorage[kind] = $(kind).value;
  if (send) open(kind);
};
