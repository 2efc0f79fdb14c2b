// What teaching learnt, and the limits that it proposes. They are taken only on request.

import { api } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { number, percent, quantity } from "../../core/format.js";
import { go } from "../../core/router.js";
import { notice, toast } from "../../ui/notice.js";
import { table } from "../../ui/table.js";
import { askReason } from "../asking.js";
import { figures } from "../figures.js";
import { bandTitle, UNSET_DB } from "../form/bands.js";
import { stepName } from "../form/schema.js";
import { same } from "../values.js";
import { anyReport } from "./report.js";
import { USUAL_PARTS } from "./ways.js";

const LEAST_COVERAGE = 0.9;

export function lessonCards(draft, lessons, signal) {
  return Object.entries(lessons).map(([step, { report, refused }]) => {
    const { references, outliers = [], ...rest } = report;
    const title = `${stepName(step)}: taught from ${references.length - (step === "erp" ? outliers.length : 0)} ${report.simulated ? "simulated " : ""}parts`;
    return h(
      "section.card.stack",
      h("div.heading", h("h2", title), acceptButton(draft, { [step]: lessons[step] }, signal)),
      outliers.length > 0 && notice("warn", `Left out, as unlike the rest: ${outliers.join(", ")}.`),
      Object.entries(refused).map(([serial, why]) => notice("warn", `${serial} was refused: ${why}.`)),
      step === "erp" ? erpReport(report) : [h("p.help", references.join(", ")), anyReport(rest)],
    );
  });
}

/** Hidden while there is nothing new to accept, or other changes are unsaved. */
export function acceptButton(draft, lessons, signal) {
  const limits = Object.fromEntries(Object.entries(lessons).map(([step, lesson]) => [step, lesson.limits]));
  const holds = (wanted, actual) =>
    wanted && typeof wanted === "object"
      ? Object.keys(wanted).every((key) => holds(wanted[key], actual?.[key]))
      : same(wanted, actual);
  if (holds(limits, draft.base)) return null;

  async function accept() {
    const saved = await askReason({
      title: "Accept the proposed limits",
      text: "They replace the present limits in a new draft, where you can still adjust them. They describe the taught parts, not what your customer accepts.",
      reason: "Limits as teaching proposed",
      submit: "Accept",
      onSubmit: ({ reason }) => api.post(`${draft.route}/limits`, { reason, limits, based_on: draft.saved.revision }),
    });
    if (!saved) return;
    toast(`Saved as revision ${saved.revision}.`);
    go(["recipes", draft.info.number, "limits"]);
  }
  const button = h("button.primary", { onclick: accept, hidden: draft.unsaved }, "Accept the proposed limits…");
  draft.changed.listen(() => (button.hidden = draft.unsaved), signal);
  return button;
}

function erpReport({ references, outliers, bands, leave_one_out: { points, coverage_95 }, proposed_max_unusualness }) {
  const errors_db = bands.map((each) => each.error_db).filter((each) => each !== null);
  const range = (lower, upper) =>
    upper === UNSET_DB ? "not set" : lower === null ? `up to ${number(upper)}` : `${number(lower)} to ${number(upper)}`;
  const column = (title, cell) => ({ title, cell, class: "number" });
  const bandColumns = [
    { title: "Band", cell: bandTitle },
    column("Mean, dB", (each) => number(each.mean_db)),
    column("Spread (SD), dB", (each) => number(each.sd_db, 2)),
    column("Error, dB", (each) => number(each.error_db, 2)),
    column("Limits then, dB", (each) => range(each.lower_limit_db, each.limit_db)),
    column("Proposed, dB", (each) => h("b", range(each.proposed_lower_limit_db, each.proposed_limit_db))),
  ];
  const partColumns = [
    {
      title: "Part",
      class: "wrap",
      cell: (each) => [each.serial, outliers.includes(each.serial) && h("span.muted", " (left out)")],
    },
    column("Unusualness", (each) => number(each.unusualness, 2)),
  ];
  return [
    references.length < USUAL_PARTS &&
      notice("warn", `Fewer than ${USUAL_PARTS} parts tell the spread poorly, so good parts may miss these limits.`),
    coverage_95 !== null &&
      coverage_95 < LEAST_COVERAGE &&
      notice("warn", "The intervals held less often than they state. Teach more parts, or more points on each."),
    figures([
      ["Outliers", outliers.length || "None"],
      [`Largest error at ${points} points`, errors_db.length > 0 && quantity(Math.max(...errors_db), "dB", 2)],
      ["Coverage of 95 % intervals", percent(coverage_95, 0)],
      ["Proposed unusualness limit", number(proposed_max_unusualness, 2)],
    ]),
    h("p.help", "Error and coverage come from judging each part by a model that was taught on the others."),
    h("div.lesson-tables", table(bandColumns, bands), table(partColumns, references)),
  ];
}
