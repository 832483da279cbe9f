// The phrases, their takes, and the training.

import {$, ask, button, make, render, write} from "./elements.js";

const STAGES = {reading: "Watching the takes", "cross-validating": "Ready. Checking which phrases look alike"};

async function watch(take, title, command) {
  const src = URL.createObjectURL(await (await fetch(`takes/${encodeURIComponent(take)}`)).blob());
  const film = make("video", {src, controls: true, autoplay: true, muted: true, loop: true});
  if (await ask(title, "Redo this take", film)) command("redo", {take});
  film.remove();
  URL.revokeObjectURL(src);
}

function takeButtons(takes, name, command) {
  return takes.map((take, index) => {
    const label = `Take ${index + 1} of ${name}`;
    return button(`Take ${index + 1}`, () => watch(take, label, command), {label});
  });
}

function row({text, takes, sayable}, fixed, command) {
  const rename = async () => {
    const field = make("input", {value: text, dir: "auto", maxLength: 200, required: true, ariaLabel: "The phrase"});
    const note = make("p", {className: "quiet"}, takes.length ? "Its takes go with it." : "");
    if (await ask("Rename the phrase", "Rename", field, note)) command("rename", {text, to: field.value});
  };
  const remove = async () => await ask(`Remove “${text}”?`, "Remove") && command("remove", {text});
  return make("li", {},
    make("span", {className: "words", dir: "auto"}, text),
    make("div", {className: "row"},
      button("Teach", () => command("teach", {text}), {label: `Teach ${text}`}),
      !fixed && button("Rename", rename, {label: `Rename ${text}`}),
      !fixed && button("Remove", remove, {label: `Remove ${text}`})),
    make("div", {className: "row takes"},
      !sayable && make("span", {className: "quiet"}, "It cannot be sounded out, so teach it first."),
      ...takeButtons(takes, text, command)));
}

function showLesson(lesson) {
  const began = lesson && $("lesson").hidden, ended = !lesson && !$("lesson").hidden;
  $("lesson").hidden = !lesson;
  $("book").hidden = Boolean(lesson);
  document.body.classList.toggle("teaching", Boolean(lesson));
  if (began) {
    location.hash = "phrases";
    $("stop").focus({preventScroll: true});
    scrollTo(0, 0);
  }
  if (ended) $("teach").focus({preventScroll: true});
  if (!lesson) return;
  const {number, count, text, fault} = lesson;
  write($("lesson-step"), number ? `${number} of ${count}` : "");
  write($("lesson-text"), text === null ? "Keep still…" : text || "Anything else");
  const help = text ? "Say or mouth it once, and then keep still." : "Talk, yawn, chew or look around, but say none of the phrases.";
  write($("lesson-help"), fault ? `Again: ${fault}.` : text === null ? "" : help);
  $("lesson-help").classList.toggle("fault", Boolean(fault));
}

function showTraining({doing, share, ready, fault, alike = []}, notice) {
  const [words, bar] = $("training").children;
  $("training").hidden = !(doing || ready || fault || notice);
  const stage = doing && (STAGES[doing.split(" ")[0]] ?? (ready ? "Ready" : "Learning, while it listens"));
  write(words, [notice, fault ?? stage ?? (ready && "Ready. It has learnt from your takes.")].filter(Boolean).join(". "));
  Object.assign(bar, {hidden: !doing, value: share ?? 0});
  $("train").hidden = !fault;
  render($("alike"), alike, () => alike.map(([one, other]) => make("li", {}, `“${one}” and “${other}” look alike on the lips. Reword one.`)));
}

export function showPhrases(state, command) {
  const {phrases, fixed, others, remarks} = state;
  render($("list"), [phrases, fixed], () => phrases.map(phrase => row(phrase, fixed, command)));
  render($("others"), others, () => takeButtons(others, "other movements", command));
  render($("remarks"), remarks, () => remarks.map(remark => make("li", {}, remark)));
  $("adding").hidden = fixed;
  $("fixed").hidden = !fixed;
  $("teach").disabled = !phrases.length;
  showLesson(state.lesson);
  showTraining(state.training, state.notice);
}

export function wirePhrases(command) {
  $("adding").onsubmit = event => {
    event.preventDefault();
    if (command("add", {text: $("new").value})) $("new").value = "";
  };
  $("teach").onclick = () => command("teach", {text: ""});
  $("teach-else").onclick = () => command("teach else");
  $("stop").onclick = () => command("stop");
  $("train").onclick = () => command("train");
}
