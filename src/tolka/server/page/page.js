// The two panes: translating as the user types.

import { call } from "./api.js";
import { $, element, rove, type } from "./dom.js";
import { acceptFiles } from "./files.js";
import { direction, languageMenus } from "./languages.js";
import { letterButtons } from "./letters.js";
import { sentencePanel } from "./sentence.js";

const PAUSE_MS = 250;

function showProblem(message) {
  $("problem").hidden = !message;
  $("problem").firstChild.textContent = message;
}

function start(about) {
  const setLanguages = languageMenus(about);
  const showLetters = letterButtons($("source-letters"), $("source"));
  const panel = sentencePanel(about, draw);
  // Sentences by their line. Only new lines are sent, and the others keep the user's choices.
  let known = new Map();
  let lines = [];
  let request, timer;

  const translation = () =>
    lines.map((line) => known.get(line).map((each) => each.text).join("")).join("\n");

  async function translate() {
    clearTimeout(timer);
    request?.abort();
    const { signal } = (request = new AbortController());
    const wanted = $("source").value ? $("source").value.split("\n") : [];
    const texts = [...new Set(wanted)].filter((line) => !known.has(line));
    $("target").ariaBusy = true;
    try {
      const found = texts.length
        ? (await call("sentences", { texts, ...direction() }, signal)).texts
        : [];
      texts.forEach((line, index) => known.set(line, found[index]));
      known = new Map(wanted.map((line) => [line, known.get(line)]));
      lines = wanted;
      showProblem("");
    } catch (error) {
      if (signal.aborted) return;
      // The translation of an earlier text must not pass for that of this one.
      lines = [];
      showProblem(error.message);
    }
    $("target").ariaBusy = false;
    draw();
    $("announcement").textContent = translation().slice(0, 500);
  }

  function draw() {
    const drawn = document.createDocumentFragment();
    lines.forEach((line, index) => {
      if (index) drawn.append("\n");
      for (const sentence of known.get(line)) drawn.append(...sentenceNodes(sentence));
    });
    $("target").replaceChildren(drawn);
    const first = selectedNode() ?? $("target").querySelector("span");
    if (first) first.tabIndex = 0;
    if (!selectedNode()) panel.close();
    const flagged = $("target").querySelectorAll(".flagged").length;
    $("flags").hidden = !flagged;
    $("flags").lastChild.textContent = `${flagged} ${flagged > 1 ? "sentences" : "sentence"} to check`;
    $("hint").hidden = !first || flagged > 0;
    $("copy").disabled = !first;
  }

  function sentenceNodes(sentence) {
    const text = sentence.text.trim();
    if (!text) return [sentence.text];
    const [before, after] = sentence.text.split(text);
    const node = element("span", { tabIndex: -1, role: "button", sentence }, text);
    node.ariaExpanded = sentence === panel.selected();
    if (sentence.doubts.length) {
      node.className = "flagged";
      node.title = sentence.doubts.map((code) => about.doubts[code]).join(" ");
    }
    return [before, node, after];
  }

  const selectedNode = () => $("target").querySelector("[aria-expanded=true]");

  function select(node) {
    for (const each of $("target").children) each.ariaExpanded = each === node;
    panel.open(node.sentence, direction());
    $("sentence").focus({ preventScroll: true });
  }

  function deselect() {
    const node = selectedNode();
    panel.close();
    if (!node) return;
    node.ariaExpanded = false;
    node.focus();
  }

  function edited() {
    const { length } = $("source").value;
    $("clear").hidden = !length;
    $("count").textContent =
      length > about.characters * 0.8
        ? `${length.toLocaleString()} of ${about.characters.toLocaleString()} characters`
        : "";
    $("source").style.height = "auto";
    $("source").style.height = `${$("source").scrollHeight}px`;
    clearTimeout(timer);
    timer = setTimeout(translate, length ? PAUSE_MS : 0);
  }

  function turn(from, to) {
    setLanguages(from, to);
    showLetters(about.languages[direction().source].letters);
    known = new Map();
    lines = [];
    draw();
    edited();
    translate();
  }

  function replaceSource(text) {
    $("source").select();
    type($("source"), text);
  }

  async function copy() {
    // The clipboard API is missing on a page that is served over plain HTTP to another machine.
    try {
      await navigator.clipboard.writeText(translation());
    } catch {
      getSelection().selectAllChildren($("target"));
      if (!document.execCommand("copy")) return;
    }
    $("copy").lastChild.textContent = $("announcement").textContent = "Copied";
    setTimeout(() => ($("copy").lastChild.textContent = "Copy"), 1500);
  }

  $("source").oninput = edited;
  $("from").onchange = $("to").onchange = () => turn($("from").value, $("to").value);
  $("swap").onclick = () => {
    const { source, target } = direction();
    // Only a finished translation may take the place of what the user wrote.
    if (lines.length && lines.join("\n") === $("source").value) replaceSource(translation());
    turn(target, source);
  };
  $("clear").onclick = () => replaceSource("");
  $("copy").onclick = copy;
  $("retry").onclick = $("key").onchange = translate;
  $("close").onclick = deselect;
  $("flags").onclick = () => {
    const flagged = [...$("target").querySelectorAll(".flagged")];
    select(flagged[(flagged.indexOf(selectedNode()) + 1) % flagged.length]);
  };
  $("target").onclick = ({ target }) => {
    if (target.sentence && getSelection().isCollapsed) select(target);
  };
  $("target").onkeydown = (event) => {
    if (!event.target.sentence || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    select(event.target);
  };
  document.onkeydown = (event) => {
    if (event.key === "Escape") deselect();
  };
  addEventListener("online", translate);
  $("key-form").hidden = !about.keys;
  $("key-form").onsubmit = (event) => event.preventDefault();
  rove($("target"), "span");
  acceptFiles(about, direction);

  const linked = new URLSearchParams(location.hash.slice(1));
  turn(linked.get("from"), linked.get("to"));
}

$("retry").onclick = () => location.reload();
call("about").then(start, (error) => showProblem(error.message));
