// Sends files to the station. One that takes a while shows its progress, and can be cancelled.

import { ApiError, noAnswer, url } from "../core/api.js";
import { h } from "../core/dom.js";
import { percent } from "../core/format.js";

const UNNOTICED_MS = 500;
const SILENCE_MS = 600_000; // the station may have a large mesh to read

/** Answers as `api.post` does. An array repeats its field, and what is empty is left out. */
export function upload(route, values, { signal } = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) {
    for (const each of [value].flat()) if (each != null && each !== "") body.append(name, each);
  }
  const request = new XMLHttpRequest(); // fetch does not tell how much it has sent
  const abort = () => request.abort();
  const dialog = progressDialog(request);
  const showing = setTimeout(() => document.body.appendChild(dialog).showModal(), UNNOTICED_MS);
  let silence;

  return new Promise((resolve, reject) => {
    function heard() {
      clearTimeout(silence);
      silence = setTimeout(() => {
        reject(noAnswer());
        abort();
      }, SILENCE_MS);
    }
    request.upload.addEventListener("progress", heard);
    request.onabort = () => reject(signal?.reason ?? new ApiError(0, { message: "the upload was cancelled" }));
    request.onerror = () => reject(noAnswer());
    request.onload = () => {
      const { status, response } = request;
      if (!response) reject(noAnswer());
      else if (status < 300) resolve(response);
      else reject(new ApiError(status, response));
    };
    signal?.addEventListener("abort", abort);
    request.open("POST", url(route));
    request.responseType = "json";
    request.send(body);
    heard();
  }).finally(() => {
    [showing, silence].forEach(clearTimeout);
    signal?.removeEventListener("abort", abort);
    dialog.close();
    dialog.remove();
  });
}

/** Once all is sent the station acts on it whatever the browser does, so Cancel then goes away. */
function progressDialog(request) {
  const bar = h("progress", { max: 1, value: 0, "aria-label": "Progress" });
  const message = h("p", { role: "status" }, "Sending.");
  const cancel = h("button", { onclick: () => request.abort() }, "Cancel");
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    bar.value = loaded / total;
    message.textContent = `${percent(loaded / total, 0)} sent.`;
  });
  request.upload.addEventListener("load", () => {
    message.textContent = "The station is reading the files.";
    cancel.hidden = true;
  });
  return h(
    "dialog",
    { "aria-label": "Upload", oncancel: () => cancel.hidden || cancel.click() },
    h("div.stack", h("h2", "Upload"), h("div.job", h("div", message, bar), cancel)),
  );
}
