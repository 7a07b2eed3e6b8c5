// Buttons for the letters that a keyboard lacks.

import { element, rove, type } from "./dom.js";

/** Ties a toolbar to a field, and returns the function that fills it. */
export function letterButtons(toolbar, field) {
  let letters = [];
  let capitals = false;

  function draw() {
    // The capital of ß is two letters, which any keyboard has.
    const cased = (letter) =>
      capitals && letter.toUpperCase().length === letter.length ? letter.toUpperCase() : letter;
    letters.forEach((letter, index) => (toolbar.children[index].textContent = cased(letter)));
    toolbar.querySelector(".shift")?.setAttribute("aria-pressed", capitals);
  }

  function press(event) {
    const letter = event.currentTarget.textContent;
    type(field, event.shiftKey && letter !== "ß" ? letter.toUpperCase() : letter);
    capitals = false;
    draw();
  }

  function shift() {
    capitals = !capitals;
    draw();
  }

  rove(toolbar, "button");
  // The field keeps its focus, and a phone its keyboard.
  toolbar.addEventListener("mousedown", (event) => event.preventDefault());

  return (shown) => {
    letters = shown;
    const button = (properties, ...text) =>
      element("button", { type: "button", tabIndex: -1, ...properties }, ...text);
    const buttons = letters.map(() => button({ onclick: press }));
    if (letters.some((letter) => letter !== letter.toUpperCase())) {
      buttons.push(button({ className: "shift", ariaLabel: "Capital", onclick: shift }, "⇧"));
    }
    if (buttons.length) buttons[0].tabIndex = 0;
    toolbar.replaceChildren(...buttons);
    draw();
  };
}
