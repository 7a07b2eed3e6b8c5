// Translating files, chosen or dropped on the page.

import { call } from "./api.js";
import { $, element } from "./dom.js";

const MOST_FLAGS = 20;

/** `direction` gives the chosen languages at the moment when a file is sent. */
export function acceptFiles(about, direction) {
  async function translate(file, { source, target }) {
    const state = element("span", { className: "quiet working" }, "Translating…");
    const row = element("li", { className: "card" }, element("strong", {}, file.name), state);
    $("files").prepend(row);
    row.scrollIntoView({ block: "nearest" });
    try {
      if (file.size > about.megabytes * 2 ** 20) {
        throw new Error(`The file is larger than ${about.megabytes} MB.`);
      }
      const form = new FormData();
      for (const [name, value] of Object.entries({ source, target, file })) form.set(name, value);
      const { translatedFileUrl, flags = [] } = await call("translate_file", form);
      // Held by the page, the file outlasts the few minutes for which the server keeps it.
      const fetched = await fetch(`download_file/${translatedFileUrl.split("/").pop()}`);
      if (!fetched.ok) throw new Error("The translation could not be fetched.");
      const download = decodeURIComponent(fetched.headers.get("Content-Disposition").split("''")[1]);
      const href = URL.createObjectURL(await fetched.blob());
      const label = `Download in ${about.languages[target].name}`;
      state.replaceWith(element("a", { className: "primary", href, download }, label));
      if (flags.length) row.append(flagList(flags));
    } catch (error) {
      state.replaceWith(element("span", { className: "problem" }, error.message));
    }
  }

  function flagList(flags) {
    const lines = flags
      .slice(0, MOST_FLAGS)
      .map(({ place, doubts }) => `${place}: ${doubts.map((code) => about.doubts[code]).join(" ")}`);
    if (flags.length > MOST_FLAGS) lines.push(`${flags.length - MOST_FLAGS} more places`);
    const summary = `${flags.length} ${flags.length === 1 ? "place" : "places"} to check`;
    const items = lines.map((line) => element("div", {}, line));
    return element("details", { className: "doubt" }, element("summary", {}, summary), ...items);
  }

  async function translateAll(files) {
    const chosen = direction();
    for (const file of files) await translate(file, chosen);
  }

  $("file").accept = about.suffixes.join(",");
  $("file").multiple = true;
  $("upload").title = about.suffixes.join(" ");
  $("upload").onclick = () => $("file").click();
  $("file").onchange = () => {
    translateAll([...$("file").files]);
    $("file").value = "";
  };
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("translator").classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") translateAll([...event.dataTransfer.files]);
    });
  }
}
