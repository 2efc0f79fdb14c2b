// The row at the bottom: what to test, and Start, Abort and Reset.

import { api } from "../core/api.js";
import { h, redrawing } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { may } from "../core/session.js";
import { setAside, station } from "../core/station.js";
import { toast } from "../ui/notice.js";
import { PURPOSES } from "../ui/verdict.js";
import { starter } from "./headline.js";
import { catchScans } from "./wedge.js";

const KEPT_RECIPE = "line.recipe";
const CHOICES = ["production", "master-good", "master-bad"];

export function controls({ signal }) {
  if (!may("operator")) return signInFirst(signal);
  const recipe = h("select", {
    "aria-label": "Recipe",
    onchange: () => localStorage.setItem(KEPT_RECIPE, recipe.value),
  });
  const purpose = h(
    "select",
    { "aria-label": "Kind of part" },
    CHOICES.map((value) => h("option", { value }, PURPOSES[value])),
  );
  const serial = h("input", { "aria-label": "Serial", autocomplete: "off", spellcheck: "false" });
  const start = h("button.primary", { type: "submit" });
  const abort = h("button.danger", { type: "button", onclick: () => order("/abort") }, "Abort");
  const reset = h("button", { type: "button", onclick: () => order("/reset").then(() => setAside()) }, "Reset");
  const element = h("form.line-controls", { onsubmit: submit }, recipe, purpose, serial, start, abort, reset);

  const drawRecipes = redrawing(recipe, (names) => {
    const kept = localStorage.getItem(KEPT_RECIPE);
    // A real part is never judged by a recipe that nobody chose, nor by the successor of one that was withdrawn.
    const chosen = kept ? names.includes(kept) : station.status?.simulated && names.length > 0;
    return [
      !chosen && h("option", { value: "" }, "Choose a recipe"),
      names.map((name) => h("option", { value: name, selected: name === kept }, name)),
    ];
  });

  async function refresh() {
    const recipes = await api.get("/recipes", { signal }).catch(() => null); // the banner tells why
    if (recipes) drawRecipes(recipes.filter((each) => each.active).map((each) => each.name));
  }

  function show() {
    const { link, status } = station;
    const up = link === "up";
    const who = starter(status);
    serial.placeholder = who === "plc" ? "The PLC starts the tests" : "Scan or type a serial";
    start.textContent = who === "lines" ? "Send" : "Start";
    start.disabled = !up;
    start.classList.toggle("primary", up && status.ready && who !== "plc");
    purpose.hidden = who !== "screen";
    recipe.hidden = who === "plc";
    abort.disabled = !(up && (status.running || status.mode === "testing"));
    reset.disabled = !up || status.mode === "testing";
    reset.classList.toggle("primary", up && status.mode === "fault");
  }

  async function submit(event) {
    event.preventDefault();
    const part = { serial: serial.value.trim(), recipe: recipe.value || null };
    if (!part.serial) return serial.focus();
    serial.value = "";
    setAside();
    try {
      if (starter(station.status) === "lines") await api.post("/scan", part);
      else await api.post("/start", { ...part, purpose: purpose.value });
      purpose.value = "production";
    } catch ({ status, message, reason }) {
      if (status && station.status.ready) setAside({ kind: "refused", serial: part.serial, message, reason });
      else toast(`${part.serial}: ${sentence(message)}`, "fail");
    }
  }

  catchScans(serial, signal);
  serial.addEventListener("keydown", ({ key }) => {
    if (key === "Enter" && start.disabled) refuseScan(serial, "it was scanned while there was no connection");
  });
  const escaped = ({ key }) => key === "Escape" && !document.querySelector("dialog") && abort.click();
  document.addEventListener("keydown", escaped, { signal });
  recipe.addEventListener("pointerenter", refresh);
  return { element, show, refresh };
}

function order(route) {
  return api.post(route).catch((error) => toast(sentence(error.message), "fail"));
}

/** In plain view, or the last verdict would seem to be the new part's. */
function refuseScan(serial, message) {
  setAside({ kind: "refused", serial: serial.value, message });
  serial.value = "";
}

function signInFirst(signal) {
  const serial = h("input", {
    "aria-label": "Serial",
    placeholder: "Sign in to start, abort and reset",
    autocomplete: "off",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    refuseScan(serial, "sign in to test parts");
  };
  catchScans(serial, signal);
  const element = h(
    "form.line-controls",
    { onsubmit },
    serial,
    h("a.button.primary", { href: "#/sign-in" }, "Sign in"),
  );
  return { element, show() {}, refresh() {} };
}
