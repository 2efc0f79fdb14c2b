// A teaching or training job under way. All that it shows comes from the station, so a reload loses nothing.

import { api, path } from "../../core/api.js";
import { fill, h, redrawing } from "../../core/dom.js";
import { count, significant } from "../../core/format.js";
import { loadSurface } from "../../core/part.js";
import { reload } from "../../core/router.js";
import { station, stationChanged } from "../../core/station.js";
import { benchNotice } from "../../ui/bench.js";
import { ask } from "../../ui/dialog.js";
import { field, form } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";
import { jobProgress } from "../../ui/job.js";
import { surfaceMap } from "../../ui/map/index.js";
import { toast } from "../../ui/notice.js";

export function runningJob(job, draft, needs, signal) {
  const [prompt, parts, title] = [h("div"), h("div.stack"), h("h2")];
  const drawPrompt = redrawing(prompt, (turn) => turn && nextPart(job, needs));
  const drawParts = redrawing(parts, (detail) => detail && partsSoFar(detail));
  const map = draft.values.erp && liveMap(signal);
  const aside = h("section.card.stack", { hidden: true }, parts, map);
  function onChange({ kind, waiting, message, detail }) {
    title.textContent = kind === "training" ? "Training" : detail ? "Teach-in" : "Teaching";
    aside.hidden = !detail;
    drawPrompt(waiting && message);
    drawParts(detail);
    // For the scanner. At first the form is not yet in the page.
    requestAnimationFrame(() => prompt.contains(document.activeElement) || prompt.querySelector("input")?.focus());
  }
  const progress = jobProgress(job, { signal, onChange, mayCancel });
  progress.done
    .then(({ revision }) => toast(`Saved as revision ${revision}.`))
    .catch((error) => error.status === 404 && toast("The station has restarted: start this again.", "warn"))
    .then(() => signal.aborted || reload());
  return [
    benchNotice(signal),
    h("div.split.teach-in", h("section.card.stack", title, progress.element, prompt), aside),
  ];
}

function mayCancel({ detail }) {
  if (!detail?.taken.length) return true;
  const text = h("p", `Nothing is learnt from the ${count(detail.taken.length, "part")} measured so far.`);
  return ask({ title: "Stop the teach-in?", submit: "Stop it", danger: true, onSubmit: () => {} }, text);
}

function nextPart(job, needs) {
  const quantities = needs?.known ?? [];
  function onSubmit({ serial, ...values }) {
    const known = quantities.map(({ name }) => [name, values[`known.${name}`]]).filter(([, value]) => value !== null);
    return api.post(path`/jobs/${job.id}/confirm`, { serial, known: Object.fromEntries(known) });
  }
  const known = ({ name, unit, span }) =>
    field({
      name: `known.${name}`,
      label: name,
      unit,
      type: "number",
      help: span?.map((each) => significant(each, 5)).join(" to "),
    });
  const source = station.status?.simulated ? "the simulator's own value" : "the value in your table";
  return form(
    { submit: "Measure this part", onSubmit },
    field({ name: "serial", label: "Serial", required: true, help: "Scan or type it once the part is in the fixture" }),
    quantities.length > 0 && [
      h("div", h("h3", "Known values"), h("p.help", `An empty field takes ${source}.`)),
      h("div.settings", quantities.map(known)),
    ],
  );
}

function partsSoFar({ parts, taken, refused }) {
  return [
    h("h2", `${taken.length} of ${count(parts, "part")} measured`),
    taken.length > 0 &&
      h(
        "div.row",
        taken.map((serial) => h("span.chip.tone-reference", serial)),
      ),
    Object.entries(refused).map(([serial, why]) =>
      h("p", h("span.badge.tone-warn", icon("fault"), "Refused"), ` ${serial}: ${why}`),
    ),
  ];
}

/** The laser's points on the part that is being measured. */
function liveMap(signal) {
  const map = surfaceMap({ signal });
  let asked;
  async function update() {
    const { part } = station;
    map.element.hidden = part?.purpose !== "teaching";
    if (map.element.hidden) return;
    if (part !== asked) await loadSurface((asked = part));
    if (!part.surface) return;
    fill(map.element.querySelector(".map-legend"), `${part.serial}: ${count(part.points.length, "point")}`);
    map.set({ surface: part.surface, points: part.points, live: true });
  }
  stationChanged.listen(update, signal);
  update();
  return map.element;
}
