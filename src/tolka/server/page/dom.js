// Making elements. Strings always become text nodes, so users' markup stays text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Makes `items` of a container one stop for Tab, with the arrow keys moving among them. */
export function rove(container, items) {
  const steps = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
  container.addEventListener("keydown", (event) => {
    if (!(event.key in steps) || event.altKey || event.shiftKey) return;
    const all = [...container.querySelectorAll(items)];
    all.at((all.indexOf(event.target) + steps[event.key]) % all.length)?.focus();
    event.preventDefault();
  });
  container.addEventListener("focusin", (event) => {
    for (const each of container.querySelectorAll(items)) {
      each.tabIndex = each === event.target ? 0 : -1;
    }
  });
}

/** Replaces a field's selection as typing would, so that undo still works. */
export function type(field, text) {
  field.focus();
  document.execCommand(text ? "insertText" : "delete", false, text);
}
