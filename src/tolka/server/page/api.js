// Calling the server. Addresses are relative, so that the page works below any path.

import { $ } from "./dom.js";

/** The answer as JSON. A refusal is thrown as an error that can be shown as it is. */
export async function call(path, body, signal) {
  const headers = {};
  const key = $("key").value.trim();
  if (/^[!-~]+$/.test(key)) headers["X-API-Key"] = key;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body, wellFormed);
  }
  let response;
  try {
    response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
  } catch {
    throw new Error("The server can’t be reached.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? `The server answered with error ${response.status}.`);
}

// A pasted text can hold half an emoji, which UTF-8 cannot carry.
function wellFormed(_, value) {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}
