// The two language menus. The choice is kept in the address, so that it can be bookmarked.

import { $ } from "./dom.js";

export const direction = () => ({ source: $("from").value, target: $("to").value });

/** Returns the function that chooses a direction, or the nearest one that the server has. */
export function languageMenus({ languages }) {
  const wide = matchMedia("(min-width: 46rem)").matches;

  function fill(menu, codes, wanted) {
    const options = codes.map((code) => {
      const { name, own_name } = languages[code];
      return new Option(own_name && wide ? `${name} · ${own_name}` : name, code);
    });
    menu.replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
    menu.value = codes.includes(wanted) ? wanted : codes[0];
    menu.disabled = codes.length < 2;
  }

  const targets = (code) => Object.keys(languages[code].targets);
  const sources = Object.keys(languages).filter((code) => targets(code).length);

  return (from, to) => {
    fill($("from"), sources, from);
    fill($("to"), targets($("from").value), to);
    const { source, target } = direction();
    const pivot = languages[source].targets[target];
    $("pivot").hidden = !pivot;
    if (pivot) $("pivot").textContent = `Translated through ${languages[pivot].name}, so check it closely.`;
    $("swap").disabled = !targets(target).includes(source);
    $("swap").title = $("swap").disabled ? "There is no model for the other direction" : "Swap";
    $("source").lang = source;
    $("target").lang = target;
    document.title = `${languages[source].name} to ${languages[target].name} · Tolka`;
    history.replaceState(null, "", `#${new URLSearchParams({ from: source, to: target })}`);
  };
}
