// Calls to the service, with its token if it asks for one.

import { byId } from "./dom.js";

let signingIn = null;

function askForToken() {
  signingIn ??= new Promise((resolve) => {
    const dialog = byId("sign-in");
    byId("token-hint").textContent = sessionStorage.getItem("token")
      ? "That token was refused."
      : "It is kept in this tab only.";
    dialog.onclose = () => {
      if (byId("token").checkValidity()) sessionStorage.setItem("token", byId("token").value);
      byId("token").value = "";
      signingIn = null;
      resolve();
    };
    dialog.showModal();
  });
  return signingIn;
}

async function call(path, options) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service cannot be reached.");
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem("token")) await askForToken();
    return call(path, options);
  }
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { problem: answer });
  return answer;
}

export const get = (path, parameters = {}, signal = undefined) =>
  call(`${path}?${new URLSearchParams(parameters)}`, { signal });

export const post = (path, body, signal) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

/** Gives a function whose every call aborts what its last signal was given to. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
