// A closed surface's radiation matrix, which teaching, the limits and the review all need first.

import { api } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { reload } from "../core/router.js";
import { jobProgress } from "../ui/job.js";
import { actionButton, notice } from "../ui/notice.js";

export const lacksRadiation = (review) => review.obstacles.some((each) => each.kind === "radiation");

export async function showRadiation({ draft, signal }) {
  const jobs = await api.get("/jobs", { signal });
  const last = jobs.find((job) => job.kind === "radiation" && job.recipe === draft.info.number);
  const progress = last?.state === "running" && jobProgress(last, { signal });
  if (progress) progress.done.catch(() => {}).then(() => signal.aborted || reload());
  const start = () => api.post(`${draft.revisionRoute}/radiation`).then(reload);
  return h(
    "section.card.stack",
    h("h2", "First, compute how the surface radiates"),
    h("p", "A closed surface needs this once. It can take minutes, and production goes on meanwhile."),
    last?.state === "failed" && notice("fail", sentence(last.message)),
    progress ? progress.element : h("div.row", actionButton("Compute", start, { class: "primary" })),
  );
}
