// Keeps the connection to lipflow, and shows whether it runs, sees and hears.

import {showDetails} from "./details.js";
import * as devices from "./devices.js";
import {$, write} from "./elements.js";
import {isSpeaking, showListening} from "./listen.js";
import {showPhrases, wirePhrases} from "./phrases.js";

const PATIENCE = 2500, RETRY = 1000, MOST_QUEUED = 500_000;  // milliseconds; bytes
const SIGHTS = {face: "Sees a face", covered: "Mouth covered", "no face": "No face", "no camera": "No camera"};
const SOUNDS = {sound: "Hears sound", "only zeros": "Microphone is mute", "no microphone": "No microphone"};
let socket, watchdog, isFirst = true;

function command(name, parts = {}) {
  const isOpen = socket.readyState === WebSocket.OPEN;
  if (isOpen) socket.send(JSON.stringify({do: name, ...parts}));
  return isOpen;
}

function sendMedia(time, rate, body) {
  if (socket.readyState !== WebSocket.OPEN || socket.bufferedAmount > MOST_QUEUED) return;
  const message = new Uint8Array(12 + body.byteLength), header = new DataView(message.buffer);
  header.setFloat64(0, time, true);
  header.setUint32(8, rate, true);
  message.set(new Uint8Array(body), 12);
  socket.send(message);
}

function sign(id, text, isGood) {
  write($(id), text);
  $(id).classList.toggle("good", isGood);
}

function showStopped() {
  document.body.classList.add("stopped");
  document.title = "Stopped · lipflow";
  $("stopped").hidden = false;
  sign("running", "Stopped", false);
  sign("sees", "Sees nothing", false);
  sign("hears", "Hears nothing", false);
  write($("guess"), "");
  devices.stop();
}

function showSenses({sees, hears, advice, level, size, face, lips, picture, lesson}) {
  const isIdle = sees === "no camera" && hears !== "sound";
  document.body.classList.remove("stopped");
  $("stopped").hidden = true;
  sign("running", isIdle ? "Not listening" : lesson ? "Recording takes" : "Listening", !isIdle);
  sign("sees", SIGHTS[sees], sees === "face");
  sign("hears", SOUNDS[hears], hears === "sound");
  const lack = isIdle ? "Not listening" : sees === "no camera" && document.hidden ? "Sound only" : "";
  document.title = lack ? `${lack} · lipflow` : "lipflow";
  write($("advice"), advice);
  $("level").value = level ?? -70;
  $("relayed").hidden = !picture;
  if (picture) $("relayed").src = `data:image/jpeg;base64,${picture}`;
  const [box, contour] = $("overlay").children;
  if (size) $("overlay").setAttribute("viewBox", `-0.5 -0.5 ${size.join(" ")}`);
  ["x", "y", "width", "height"].forEach((name, index) => box.setAttribute(name, face?.[index] ?? 0));
  contour.setAttribute("points", lips?.join(" ") ?? "");
}

function show(state) {
  clearTimeout(watchdog);
  watchdog = setTimeout(showStopped, PATIENCE);
  document.body.classList.toggle("watching", !state.phrases);
  if (state.feeder === "none") command("claim");
  if (state.feeder === "you") devices.start(sendMedia, isSpeaking);
  if (state.feeder === "another") devices.stop();
  $("elsewhere").hidden = state.feeder !== "another";
  if (state.complaint) {
    write($("complaint").firstChild, `${state.complaint}.`);
    $("complaint").hidden = false;
  }
  showSenses(state);
  showListening(state, command, isFirst);
  if (state.phrases) showPhrases(state, command);
  showDetails(state);
  isFirst = false;
}

function connect() {
  socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  socket.onmessage = ({data}) => show(JSON.parse(data));
  socket.onclose = () => {
    showStopped();
    isFirst = true;
    setTimeout(connect, RETRY);
  };
}

function showPart() {
  const parts = [...document.querySelectorAll("main > section")];
  const chosen = parts.find(part => `#${part.id}` === location.hash) ?? parts[0];
  for (const part of parts) part.hidden = part !== chosen;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${chosen.id}` ? "page" : null;
  scrollTo(0, 0);
}

$("claim").onclick = () => command("claim");
$("complaint").lastChild.onclick = () => $("complaint").hidden = true;
onhashchange = showPart;
wirePhrases(command);
showPart();
connect();
