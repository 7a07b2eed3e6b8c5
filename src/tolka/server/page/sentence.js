// The panel for one sentence: its doubts, alternatives, memory matches and correction.

import { call } from "./api.js";
import { $, element } from "./dom.js";
import { letterButtons } from "./letters.js";

const ALTERNATIVES = 4;
const MATCHES = 3;

const percent = (share) => `${Math.floor(100 * share)}%`;
const words = (text) => text.trim().split(/(\s+)/);

/** `changed` is called when the user gives a sentence another translation. */
export function sentencePanel(about, changed) {
  const showLetters = letterButtons($("correction-letters"), $("correction"));
  let current = null;

  function choose(text, doubts = []) {
    const { sentence } = current;
    const [, before, after] = sentence.text.match(/^(\s*)(?:[^]*\S)?(\s*)$/);
    Object.assign(sentence, { text: before + text.trim() + after, doubts });
    changed();
    showChoice();
  }

  function showChoice() {
    const { text, doubts } = current.sentence;
    $("doubts").hidden = !doubts.length;
    $("doubts").textContent = doubts.map((code) => about.doubts[code]).join(" ");
    $("correction").value = text.trim();
    allowSending();
    markChosen();
  }

  function markChosen() {
    for (const button of $("sentence").querySelectorAll(".choices button")) {
      button.setAttribute("aria-pressed", button.value === current.sentence.text.trim());
    }
  }

  /** Neither the model's own words nor those just sent are a correction. */
  function allowSending() {
    $("send").disabled = ["", current?.sentence.stored].includes($("correction").value.trim());
  }

  function choice({ text, doubts }, figure, ...shown) {
    const onclick = () => choose(text, doubts);
    const body = element("span", { lang: current.target, dir: "auto", translate: false }, ...shown);
    const score = element("span", { className: "figure" }, figure);
    return element("li", {}, element("button", { value: text.trim(), onclick }, body, score));
  }

  /** The text, with the words marked that another text lacks. */
  function marked(text, other) {
    const shared = new Set(words(other));
    return words(text).map((word) =>
      shared.has(word) || !word.trim() ? word : element("mark", {}, word),
    );
  }

  function showFound(found) {
    $("alternatives").replaceChildren(
      ...[found, ...found.alternatives].map((each) => {
        const figure = each.score === null ? "" : percent(Math.exp(each.score));
        return choice(each, figure, ...marked(each.text, found.text));
      }),
    );
    $("memory").hidden = !found.matches.length;
    $("matches").replaceChildren(
      ...found.matches.map(({ source, target, similarity }) => {
        const from = element("small", { lang: current.source }, ...marked(source, found.source));
        return choice({ text: target }, percent(similarity), from, target);
      }),
    );
    markChosen();
  }

  async function open(sentence, { source, target }) {
    current?.request.abort();
    const request = new AbortController();
    current = { sentence, source, target, request };
    sentence.stored ??= sentence.text.trim();
    $("original").textContent = sentence.source.trim();
    $("original").lang = source;
    $("correction").lang = target;
    $("sent").textContent = "It is stored with its sentence, to improve the model.";
    $("alternatives").replaceChildren(element("li", { className: "quiet working" }, "Searching…"));
    $("memory").hidden = true;
    $("sentence").hidden = false;
    showLetters(about.languages[target].letters);
    showChoice();
    try {
      const texts = [sentence.source];
      const asked = { texts, source, target, alternatives: ALTERNATIVES, matches: MATCHES };
      const [parts] = (await call("sentences", asked, request.signal)).texts;
      // Out of its paragraph, a sentence may be cut once more. It then has no alternatives.
      showFound(parts.length === 1 ? parts[0] : sentence);
    } catch (error) {
      if (request.signal.aborted) return;
      $("alternatives").replaceChildren(element("li", { className: "problem" }, error.message));
    }
    $("sentence").scrollIntoView({ block: "nearest" });
  }

  function close() {
    current?.request.abort();
    current = null;
    $("sentence").hidden = true;
  }

  $("correct").hidden = !about.feedback;
  $("correction").oninput = allowSending;
  $("correct").onsubmit = async (event) => {
    event.preventDefault();
    const sending = current;
    const { sentence, source, target } = sending;
    const s = $("correction").value.trim();
    $("send").disabled = true;
    let outcome = "Thank you. Your correction is saved.";
    try {
      await call("suggest", { q: sentence.source, s, source, target });
      sentence.stored = s;
      if (current === sending) choose(s);
    } catch (error) {
      outcome = `Not saved. ${error.message}`;
    }
    if (current === sending) $("sent").textContent = outcome;
    allowSending();
  };

  return { open, close, selected: () => current?.sentence };
}
