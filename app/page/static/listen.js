// What was said: in large type, aloud, and in the history, with the means to correct it.

import {$, ask, button, make, render, write} from "./elements.js";

const MOST = 5000, FRESH = 60, ECHO = 300;  // entries; seconds; milliseconds
const entries = new Map();
let latest, quietFrom = 0;

const localVoice = () => {
  const voices = window.speechSynthesis?.getVoices().filter(voice => voice.localService) ?? [];
  return voices.find(voice => voice.default) ?? voices.find(voice => voice.lang.startsWith("en")) ?? voices[0];
};

// While it speaks, it must not hear itself.
export const isSpeaking = () => performance.now() < quietFrom;

function speak(text) {
  const voice = localVoice();
  if (!$("aloud").checked || !voice) return;
  const utterance = Object.assign(new SpeechSynthesisUtterance(text), {voice});
  quietFrom = performance.now() + 2000 + 150 * text.length;  // in case its end is never told
  utterance.onend = utterance.onerror = () => quietFrom = performance.now() + ECHO;
  speechSynthesis.speak(utterance);
}

async function choosePhrase(number, state, command) {
  const choices = make("select", {ariaLabel: "The phrase"}, ...state.phrases.map(({text}) => make("option", {value: text}, text)));
  if (await ask("Which phrase was it?", "Learn from it", choices)) command("correct", {number, text: choices.value});
}

function controls(entry, state, command) {
  const {number, action, note} = entry, corrected = state.corrected?.[number];
  const offered = state.correctable?.includes(number), isRefusal = number < 0;
  const parts = () => [
    note && make("span", {className: `quiet ${action}`}, `${note} `),
    action === "asking" && button("Yes, do it", () => command("answer", {number, yes: true}), {kind: "chief"}),
    action === "asking" && button("No", () => command("answer", {number, yes: false})),
    corrected !== undefined && make("span", {className: "quiet"}, corrected ? `Kept as “${corrected}”` : "Kept as something to ignore"),
    corrected !== undefined && button("Undo", () => command("undo", {number})),
    corrected === undefined && offered && !isRefusal && button("That was wrong", () => command("correct", {number, text: ""})),
    corrected === undefined && offered && state.phrases.length && button("It was this phrase…", () => choosePhrase(number, state, command)),
  ];
  return [[number, action, note, corrected, offered, offered && state.phrases], parts];
}

function add(entry) {
  const time = new Date(1000 * entry.time).toLocaleTimeString([], {timeStyle: "short"});
  const words = make("span", {className: "words", dir: "auto"}, entry.text);
  const row = make("li", {}, make("time", {}, time), words, make("div", {className: "row"}));
  $("history").prepend(row);
  entries.set(entry.number, latest = {row});
  if (entries.size > MOST) {
    entries.delete(entries.keys().next().value);
    $("history").lastChild.remove();
  }
}

let offeredBefore = [];

export function showListening(state, command, isFirst) {
  for (const entry of state.said) {
    if (!entries.has(entry.number)) {
      add(entry);
      if (!isFirst && state.feeder !== "another") speak(entry.text);
    }
    Object.assign(entries.get(entry.number), entry);
  }
  const offered = [...state.correctable ?? [], ...Object.keys(state.corrected ?? {}).map(Number)];
  for (const number of [...offered, ...offeredBefore, ...state.said.map(entry => entry.number)]) {
    const entry = entries.get(number);
    if (entry) render(entry.row.lastChild, ...controls(entry, state, command));
  }
  offeredBefore = offered;
  if (latest) {
    write($("said"), latest.text);
    $("said").classList.toggle("fresh", Date.now() / 1000 - latest.time < FRESH);
    render($("latest"), ...controls(latest, state, command));
  }
  write($("guess"), state.guess && `${state.guess} …`);
  $("hint").hidden = state.phrases?.length !== 0 || state.fixed || Boolean(latest);
  $("refusal").hidden = !state.refusal;
  if (state.refusal) {
    write($("refusal").firstChild, `Not taken: ${state.refusal.reason}.`);
    render($("refusal").lastChild, ...controls(state.refusal, state, command));
  }
  $("voiceless").hidden = !$("aloud").checked || Boolean(localVoice());
}

$("latest").className = $("refusal").lastChild.className = "row";
$("aloud").checked = localStorage.aloud === "true";
$("aloud").onchange = () => localStorage.aloud = $("aloud").checked;
