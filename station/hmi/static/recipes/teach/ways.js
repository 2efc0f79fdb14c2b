// The forms that start a teaching job: on the bench, from scans, or from recordings.

import { api } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { reload } from "../../core/router.js";
import { field, form } from "../../ui/form.js";
import { upload } from "../../ui/upload.js";
import { refuse } from "../asking.js";
import { stepName, stepNames } from "../form/schema.js";

export const USUAL_PARTS = 10;
const CHANNELS = {
  resonance: ["Microphone's channel", "Hammer's channel"],
  barkhausen: ["Pickup coil's channel", "Magnetiser's channel"],
};

export function waysToTeach(draft, { needs, models }, taught) {
  const ways = [["On the bench", () => onTheBench(draft, needs)]];
  if (models.erp) ways.push(["From scans", () => fromScans(draft)]);
  for (const step in CHANNELS)
    if (models[step]) ways.push([`${stepName(step)} recordings`, () => fromRecordings(draft, needs, step)]);
  const panel = h("div.teach-way");
  const tabs = ways.map(([title], i) => h("button", { role: "tab", onclick: () => choose(i) }, title));
  function choose(chosen) {
    tabs.forEach((tab, i) => (tab.ariaSelected = i === chosen));
    fill(panel, ways[chosen][1]());
  }
  choose(0);
  return [
    h("h2", taught ? "Teach again" : "Teach the station what a good part is like"),
    h("div.tabs", { role: "tablist" }, tabs),
    panel,
  ];
}

function knownField(quantities, required) {
  const columns = quantities.map((each) => each.name).join(", ");
  const help = `CSV or Excel, with the columns serial, ${columns}.${required ? "" : " Without it, you type the values for each part."}`;
  return (
    quantities.length > 0 && field({ name: "known", label: "Table of known values", type: "file", required, help })
  );
}

const spanning = ({ known }) =>
  known.some((each) => each.step === "barkhausen") &&
  h(
    "p",
    "For the Barkhausen limits, the parts must differ in their known values, and at least one must lie beyond a limit.",
  );

function onTheBench(draft, needs) {
  const least = Math.max(...Object.values(needs.least_parts));
  async function onSubmit({ parts, points, known: file }) {
    if (parts < least || parts > needs.most_parts) refuse("parts", `it takes ${least} to ${needs.most_parts} parts`);
    const known = file ? await upload("/known-values", { file }) : {};
    await api.post(`${draft.revisionRoute}/teach`, { parts, points, known });
    reload();
  }
  if (needs.training) return h("p.muted", "Train the resonance test first.");
  return form(
    { submit: "Start the teach-in", onSubmit },
    h(
      "p",
      `You put good parts in the fixture, one by one. This teaches ${stepNames(Object.keys(needs.least_parts))}. Production stops meanwhile.`,
    ),
    h("p.help", "If a teach-in of this revision was interrupted, this goes on from the parts that it had measured."),
    spanning(needs),
    h(
      "div.settings",
      field({
        name: "parts",
        label: "Parts",
        type: "number",
        required: true,
        value: Math.max(USUAL_PARTS, least),
        help: `At least ${least}. They should vary as production does`,
      }),
      draft.values.erp &&
        field({
          name: "points",
          label: "Laser points on each",
          type: "number",
          placeholder: "automatic",
          help: "More points teach finer shapes, and take longer",
        }),
    ),
    knownField(needs.known, false),
  );
}

function uploadForm(draft, route, more, ...children) {
  async function onSubmit(values) {
    await upload(`${draft.revisionRoute}/${route}`, { ...values, ...more });
    reload();
  }
  return form({ submit: "Upload and teach", onSubmit }, children);
}

function fromScans(draft) {
  return uploadForm(
    draft,
    "teach-scans",
    {},
    h("p", "Full scans of good parts teach the ERP test. Production goes on meanwhile."),
    field({
      name: "scans",
      label: "Scans",
      type: "file",
      multiple: true,
      required: true,
      help: "One file for each part, named by its serial",
    }),
    h(
      "details",
      h("summary", "More settings"),
      field({ name: "modes", label: "Finite-element mode shapes", type: "file", help: "A UFF file" }),
    ),
  );
}

function fromRecordings(draft, needs, step) {
  const known = needs.known.filter((each) => each.step === step);
  const [signal, excitation] = CHANNELS[step];
  if (step === "resonance" && needs.training) return h("p.muted", "Train the resonance test first.");
  const channels = [
    field({ name: "signal", label: signal, placeholder: "automatic", help: "Its name or its number" }),
    field({ name: "excitation", label: excitation, placeholder: "automatic", help: "Its name or its number" }),
    field({ name: "rate_hz", label: "Sampling rate", type: "number", unit: "Hz", help: "For files that state none" }),
  ];
  const help = `WAV, TDMS, CSV or MAT. One file for each part, named by its serial; at least ${needs.least_parts[step]}`;
  return uploadForm(
    draft,
    "teach-recordings",
    { step },
    h("p", `Recordings teach the ${stepName(step)} test. Production goes on meanwhile.`),
    spanning({ known }),
    field({ name: "recordings", label: "Recordings", type: "file", multiple: true, required: true, help }),
    knownField(known, true),
    h("details", h("summary", "More settings"), h("div.settings", channels)),
  );
}
