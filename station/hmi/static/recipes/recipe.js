// One recipe: the path from its surface to production, with the step that is open below it.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/router.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { conflict } from "./conflict.js";
import { openDraft } from "./draft.js";
import { PATH, progressOf } from "./path.js";
import { lacksRadiation, showRadiation } from "./radiation.js";
import { saveBar } from "./saving.js";
import { showLimits } from "./steps/limits.js";
import { showReview } from "./steps/review.js";
import { continueFrom, showRevisions } from "./steps/revisions.js";
import { showSurface } from "./steps/surface.js";
import { showTeach } from "./steps/teach.js";
import { showTests } from "./steps/tests.js";

const SHOW = {
  surface: showSurface,
  tests: showTests,
  teach: showTeach,
  limits: showLimits,
  review: showReview,
  revisions: showRevisions,
};
const NEED_RADIATION = ["teach", "limits", "review"];
const REVIEW_S = 120; // of a large mesh

let reviewed = { key: null };

export async function showRecipe({ root, path: [number, asked], signal }) {
  const draft = await openDraft(number, signal);
  const body = h("div.stack.recipe-body", h("p.empty", "Loading…"));
  const links = h("nav.path", { "aria-label": "Steps" });
  fill(root, heading(draft), links, body);
  root.classList.add("recipe");
  const drawLinks = (review, open) => fill(links, pathLinks(draft, review && progressOf(draft, review), open));
  drawLinks(null, asked);
  if (draft.overtaken) return fill(body, await conflict(draft, signal));

  const review = await reviewOf(draft, asked, signal);
  const progress = progressOf(draft, review);
  const open = Object.hasOwn(SHOW, asked) ? asked : (progress.next ?? "tests");
  if (open !== asked) history.replaceState(null, "", href(["recipes", draft.info.number, open]));
  drawLinks(review, open);
  const show = lacksRadiation(review) && NEED_RADIATION.includes(open) ? showRadiation : SHOW[open];
  fill(body, rolledBack(draft), await show({ draft, review, signal }));
  root.append(saveBar(draft, body, open, signal));
}

/** It reads the mesh and the models, so the steps that only edit make do with the last one of this revision. */
async function reviewOf(draft, step, signal) {
  const key = JSON.stringify([draft.info, draft.saved.saved_at]);
  if (reviewed.key !== key || step === "review" || lacksRadiation(reviewed.review)) {
    reviewed = { key, review: await api.get(`${draft.revisionRoute}/review`, { signal, timeout_s: REVIEW_S }) };
  }
  return reviewed.review;
}

function heading({ info, saved }) {
  const production = info.active ? `Revision ${info.active} is in production` : "Not in production";
  return h(
    "div.heading",
    h("h1", h("a.muted", { href: href(["recipes"]) }, "Recipes"), h("span.muted", " / "), info.name),
    h("span.muted", `PLC number ${info.number}`),
    h(`span.chip.tone-${info.active ? "pass" : "stopped"}`, production),
    saved.state === "draft" && h("span.chip.tone-active", `Draft: revision ${saved.revision}`),
  );
}

function pathLinks({ info }, progress, open) {
  const link = (step, ...children) =>
    h("a", { href: href(["recipes", info.number, step]), "aria-current": step === open && "step" }, children);
  const steps = Object.entries(PATH).map(([step, title], i) => {
    const { done, text } = progress?.steps[step] ?? {};
    const mark = h(
      `span.path-mark.${done ? "done" : step === progress?.next ? "next" : "open"}`,
      done ? icon("ok") : i + 1,
    );
    return link(step, mark, h("span", h("b", title), h("small", text ?? "\u00a0")));
  });
  return [steps, link("revisions", h("b", "Revisions"))];
}

/** An edit starts from the newest revision, which after a roll-back is the one that was rejected. */
function rolledBack(draft) {
  const { info, saved } = draft;
  if (saved.state !== "retired" || !info.active) return null;
  const button = h(
    "button",
    { onclick: () => continueFrom(draft, info.active) },
    `Continue from revision ${info.active}…`,
  );
  return notice("warn", h("div.row", `You are looking at revision ${saved.revision}, which was rolled back.`, button));
}
