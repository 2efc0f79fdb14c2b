// Type-1 studies and gauge R&R, from stored study cycles or from a table.

import { api, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, percent, quantity, significant } from "../core/format.js";
import { may } from "../core/session.js";
import { station } from "../core/station.js";
import { benchNotice } from "../ui/bench.js";
import { ask } from "../ui/dialog.js";
import { field, form } from "../ui/form.js";
import { toast } from "../ui/notice.js";
import { table } from "../ui/table.js";
import { upload } from "../ui/upload.js";
import { card, choice, figureCard, headlines, remarks, sideBySide } from "./parts.js";

const figure = (title, cell) => ({ title, class: "number", cell });
const marked = (text, poor) => h("span", { class: poor && "quality-poor" }, text);
const index = (value) => marked(number(value, 2), value != null && value < 1.33);
const share = (value) => marked(percent(value), value > 0.3);
const CHECK = {
  title: "Check",
  class: "wrap",
  cell: (each) => (each.unit ? `${each.name} (${each.unit})` : each.name),
};
const COLUMNS = {
  "type-1": [
    CHECK,
    figure("Mean", ({ type_one }) => significant(type_one.mean, 5)),
    figure("SD", ({ type_one }) => significant(type_one.sd)),
    figure("Cg", ({ type_one }) => index(type_one.cg)),
    figure("Cgk", ({ type_one }) => index(type_one.cgk)),
    figure("Bias", ({ type_one }) => significant(type_one.bias)),
    figure("p of the bias", ({ type_one }) => number(type_one.bias_p, 3)),
  ],
  "r&r": [
    CHECK,
    figure("Repeatability SD", ({ crossed }) => significant(crossed.repeatability)),
    figure("Reproducibility SD", ({ crossed }) => significant(crossed.reproducibility)),
    figure("R&R SD", ({ crossed }) => significant(crossed.gauge)),
    figure("Of the total", ({ crossed }) => share(crossed.share_of_total)),
    figure("Of the tolerance", ({ crossed }) => share(crossed.share_of_tolerance)),
    figure("Categories", ({ crossed }) => number(crossed.categories, 0)),
  ],
};
const TERMS = [
  { title: "Source", cell: (term) => term.source },
  figure("DF", (term) => term.dof),
  figure("Sum of squares", (term) => significant(term.sum_of_squares, 4)),
  figure("F", (term) => significant(term.f, 4)),
  figure("p", (term) => number(term.p, 3)),
];
const HELP =
  "Readings of one part make a type-1 study, and those of several a gauge R&R. They are the cycles that were started as a study, " +
  "or else a table with the columns part and operator, and one for each check.";

export default function ({ root, recipe, signal }) {
  const result = h("div.stack");

  async function evaluate({ table: file, since, serial, ...options }) {
    const query = { recipe, serial, since: since && new Date(since).toISOString(), ...options };
    const study = await (file
      ? upload("/gauge/study", { table: file, ...options }, { signal })
      : api.get("/gauge/study", { query, signal }));
    const choose = (check) =>
      evaluate({ table: file, since, serial, ...options, check, reference: null }).catch((error) =>
        toast(error.message, "fail"),
      );
    fill(result, report(study, recipe, choose, signal));
  }

  const fields = h(
    "div.columns.quality-fields",
    field({ name: "since", label: "Cycles since", type: "datetime-local" }),
    field({ name: "serial", label: "Only this serial" }),
    field({ name: "tolerance", label: "Tolerance", type: "number", placeholder: "Between the limits" }),
    field({ name: "reference", label: "Reference value", type: "number", placeholder: "For the bias" }),
    field({ name: "check", label: "Of the check" }),
  );
  const sheet = may("technician") && field({ name: "table", label: "Or a table (CSV or Excel)", type: "file" });
  const actions =
    may("technician") && h("button", { type: "button", onclick: () => takeReading(recipe, signal) }, "Take a reading");
  fill(
    root,
    h("section.card", form({ submit: "Evaluate", onSubmit: evaluate, actions }, h("p.muted", HELP), fields, sheet)),
    result,
  );
}

async function takeReading(recipe, signal) {
  let asked = false;
  function onSubmit({ serial, batch }) {
    asked = true;
    const order = { serial, recipe, batch: batch || null, purpose: "study", wait: true };
    return api.post("/start", order, { timeout_s: 3600 }).finally(() => (asked = false));
  }
  const started = await ask(
    { title: "Take a reading", submit: "Start", onSubmit },
    h("p", "Put the part in the fixture afresh for each reading."),
    field({ name: "serial", label: "Serial", required: true }),
    field({ name: "batch", label: "Operator", help: "Needed only if several share this login." }),
    benchNotice(signal),
  );
  if (started) toast(`${started.result.serial}: ${started.result.message}`);
  else if (asked && !signal.aborted && station.status.running?.purpose === "study") await api.post("/abort");
}

function report(study, recipe, choose, signal) {
  const { kind, checks, figures, gauge_sd_db } = study;
  const crossed = checks.find(({ name }) => name === study.check).crossed;
  const size = `${count(study.parts, "part")}, ${count(study.operators, "operator")}, ${count(study.trials, "trial")}`;
  const summary = headlines([
    [study.source, kind === "type-1" ? "Type-1 study" : "Gauge R&R", size],
    ...(crossed ? [["Of the total spread", percent(crossed.share_of_total), study.check]] : []),
    ...(gauge_sd_db == null ? [] : [["Gauge error", quantity(gauge_sd_db, "dB", 2), "what the recipe should state"]]),
  ]);
  const adopt =
    may("technician") &&
    gauge_sd_db != null &&
    h("div.card.row", h("button", { onclick: () => setGaugeError(study, recipe) }, "Put it in a draft"));
  return [
    h("div.quality-top", summary, adopt),
    remarks(study),
    sideBySide(
      figureCard(
        figures.readings,
        signal,
        checks.length > 1 &&
          choice(
            "Check",
            checks.map(({ name }) => name),
            study.check,
            choose,
          ),
      ),
      figureCard(figures.components, signal),
    ),
    card("Every check", table(COLUMNS[kind], checks)),
    crossed &&
      card(
        `${study.check}: analysis of variance`,
        table(TERMS, crossed.terms),
        crossed.pooled && h("p.help", "The interaction is weak, and counts as repeatability."),
      ),
  ];
}

async function setGaugeError({ gauge_sd_db, source }, recipe) {
  const onSubmit = async ({ reason }) => {
    const { latest } = await api.get(path`/recipes/${recipe}`);
    return api.post(path`/recipes/${recipe}/limits`, { reason, based_on: latest, limits: { erp: { gauge_sd_db } } });
  };
  const draft = await ask(
    { title: "Set the gauge error", submit: "Save as a draft", onSubmit },
    h(
      "p",
      `A new draft of ${recipe} will state ${quantity(gauge_sd_db, "dB", 2)}. Production goes on as it is until that is activated.`,
    ),
    field({ name: "reason", label: "Reason", value: `Gauge study: ${source}`, required: true }),
  );
  if (draft) toast(`Saved as revision ${draft.revision}. Review and activate it under Recipes.`);
}
