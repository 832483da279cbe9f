// Small helpers for the document. Text only ever goes in as text.

export const $ = id => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function button(text, onclick, {kind = "slight", label = text} = {}) {
  const element = make("button", {className: kind, type: "button", onclick}, text);
  if (label !== text) element.setAttribute("aria-label", label);
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Rebuilds an element only when its facts change, so that selection and focus are left alone.
export function render(element, facts, children) {
  const key = JSON.stringify(facts);
  if (element.dataset.facts === key) return;
  const focused = [...element.querySelectorAll("button")].indexOf(document.activeElement);
  element.dataset.facts = key;
  element.replaceChildren(...children().filter(Boolean));
  const buttons = element.querySelectorAll("button");
  if (focused >= 0) buttons[Math.min(focused, buttons.length - 1)]?.focus();
}

export function ask(question, agreement, ...content) {
  write($("question"), question);
  write($("agree"), agreement);
  $("asked").replaceChildren(...content);
  $("asking").returnValue = "";
  $("asking").showModal();
  return new Promise(resolve => $("asking").onclose = () => resolve($("asking").returnValue === "yes"));
}
