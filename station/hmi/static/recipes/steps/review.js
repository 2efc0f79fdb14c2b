// All that a technician should know of a revision, and the button that puts it into production.

import { api } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { date, duration, millimetres, number, percent, sentence } from "../../core/format.js";
import { href, reload } from "../../core/router.js";
import { notice, toast } from "../../ui/notice.js";
import { askReason } from "../asking.js";
import { changes } from "../changes.js";
import { figures } from "../figures.js";
import { forecastCard } from "../forecast.js";
import { mendedAt, PATH } from "../path.js";
import { saveFirst } from "../saving.js";

export async function showReview({ draft, review, signal }) {
  const { erp, active, revision, obstacles } = review;
  const inProduction = active === revision;
  const judgeable = !obstacles.some((each) => ["recipe", "limits", "model"].includes(each.kind));
  const diff = changes(draft.schema, review.diff, draft.saved.values);
  return [
    draft.unsaved && saveFirst(`this is revision ${revision}, as it was saved`),
    inProduction ? running(draft) : decision(draft, review),
    erp && h("section.card.stack", outlook(review)),
    judgeable && (await forecastCard(draft, signal, !inProduction)),
    !inProduction &&
      h(
        "section.card.stack",
        active
          ? [h("h2", `Changes from revision ${active}, which is in production`), diff]
          : h("details", h("summary", "All its settings"), h("div.stack", diff)),
      ),
  ];
}

function running({ info }) {
  const text = h(
    "div",
    h("h2", `Revision ${info.active} is in production`),
    h("p", `The PLC selects it by number ${info.number}, and the operator by its name.`),
  );
  return h("section.card.heading", text, h("a.button.primary", { href: href([]) }, "Test a part"));
}

function decision(draft, review) {
  const { revision, active, obstacles, erp } = review;
  async function activate() {
    const done = await askReason({
      title: `Activate revision ${revision}`,
      text: `From the next part on, it judges every ${review.name}.${active ? ` You can roll back to revision ${active}.` : ""}`,
      submit: "Activate",
      onSubmit: ({ reason }) => api.post(`${draft.revisionRoute}/activate`, { reason, based_on: active }),
    });
    if (!done) return;
    toast(`Revision ${revision} is in production.`);
    reload();
  }
  const button = h(
    "button.primary",
    { onclick: activate, disabled: obstacles.length > 0 || draft.unsaved },
    "Activate…",
  );
  return h(
    "section.card.stack",
    h(
      "div.heading",
      h("h2", `Revision ${revision} ${obstacles.length ? "cannot be activated yet" : "is ready for production"}`),
      button,
    ),
    obstacles.map((each) =>
      notice(
        each.kind === "hidden-surface" ? "warn" : "fail",
        h("div.heading", h("p", sentence(each.message)), remedy(draft, review, each)),
      ),
    ),
    erp &&
      !erp.taught &&
      !obstacles.length &&
      notice("warn", "The ERP test is not taught. It will work, but each part takes several times as long."),
  );
}

function remedy(draft, { erp }, { kind, message }) {
  if (kind === "bench" && /align/i.test(message))
    return h("a.button", { href: href(["alignment"]) }, "Go to Alignment");
  const step = mendedAt({ kind, message });
  if (step) return h("a.button", { href: href(["recipes", draft.info.number, step]) }, `Go to ${PATH[step]}`);
  async function accept() {
    const done = await askReason({
      title: "Accept the hidden surface",
      text: `Parts will pass although the laser cannot see ${percent(1 - erp.reachable_share)} of their surface. Say why that is acceptable.`,
      submit: "Accept",
      onSubmit: (signed) => api.post(`${draft.revisionRoute}/accept-hidden`, signed),
    });
    if (done) reload();
  }
  return h("button", { onclick: accept }, "Accept the hidden surface…");
}

function outlook({ erp, acceptance }) {
  const shown = figures([
    ["Expected ERP time", duration(erp.expected_cycle_s)],
    ["At the longest", duration(erp.longest_cycle_s)],
    ["Size, mm", erp.size_m.map((each) => number(1000 * each, 0)).join("\u00a0×\u00a0")],
    ["Reachable surface", percent(erp.reachable_share)],
    ["Smallest patch covered", millimetres(erp.smallest_patch_m)],
  ]);
  return [
    h("h2", "Time and coverage"),
    shown,
    h(
      "p.help",
      "A loose patch that is smaller can slip between the sweep's glances. A finer sweep pitch covers smaller ones.",
    ),
    acceptance &&
      h("p.help", `${acceptance.author} accepted the hidden surface on ${date(acceptance.at)}: ${acceptance.reason}`),
  ];
}
