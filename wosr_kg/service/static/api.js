// Calls to the service, with its token if it asks for one. An error's message is fit to be shown.

import { button, element } from "./dom.js";

const PATIENCE_MS = 60_000;
let signingIn = null;

export const token = () => sessionStorage.getItem("token");

function askForToken() {
  const field = element("input", {
    id: "token",
    type: "password",
    autocomplete: "current-password",
    required: "",
    pattern: "\\s*[!-~]+\\s*",
  });
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", { id: "sign-in-title" }, "This service asks for a token"),
    element("input", { hidden: "", autocomplete: "username", value: "wosr" }), // a password manager files it under this
    element("label", {}, "Token", field),
    element("p", { id: "token-hint" }, token() ? "That token was refused." : "It is kept in this tab only."),
    button("Continue", null, { class: "primary" }),
  );
  const dialog = document.body.appendChild(element("dialog", { "aria-labelledby": "sign-in-title" }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (field.checkValidity()) sessionStorage.setItem("token", field.value.trim());
      dialog.remove();
      signingIn = null;
      resolve();
    };
  });
}

/** The response and its text, whatever its status. */
export async function send(path, { headers, signal, ...options } = {}) {
  const sent = token();
  const patience = AbortSignal.timeout(PATIENCE_MS);
  let response, text;
  try {
    response = await fetch(path, {
      ...options,
      headers: { ...headers, ...(sent && { Authorization: `Bearer ${sent}` }) },
      signal: AbortSignal.any([patience, signal ?? patience]),
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new Error(patience.aborted ? "The service did not answer in time." : "The service cannot be reached.");
  }
  if (response.status !== 401 || !response.headers.get("WWW-Authenticate")?.startsWith("Bearer"))
    return { response, text };
  if (sent === token()) await (signingIn ??= askForToken());
  return send(path, { headers, signal, ...options });
}

/** An error has a `problem` if the request was at fault. Any other is worth another try. */
async function call(path, options) {
  const { response, text } = await send(path, options);
  let answer = null;
  try {
    answer = JSON.parse(text);
  } catch {
    // A proxy's error page, or an answer that was cut short.
  }
  if (response.ok && answer) {
    if (answer.as_of) dispatchEvent(new CustomEvent("dated", { detail: answer.as_of }));
    return answer;
  }
  if (typeof answer?.detail === "string") {
    throw Object.assign(new Error(answer.detail), { problem: response.status < 500 ? answer : null });
  }
  throw new Error(
    response.ok ? "The service's answer arrived damaged." : `The service is not available (HTTP ${response.status}).`,
  );
}

export const get = (path, parameters = {}, signal = undefined) =>
  call(`${path}?${new URLSearchParams(parameters)}`, { signal });

export const post = (path, body, signal) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

/** What went wrong, with a button that tries again. */
export const failure = (error, retry) =>
  element("div", { class: "problem", role: "alert" }, element("p", {}, error.message), button("Try again", retry));

/** Gives a function whose every call aborts what its last signal was given to. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
