// Teaching: the job that runs, or else what has been learnt, and the ways to teach.

import { api } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { sentence } from "../../core/format.js";
import { notice } from "../../ui/notice.js";
import { stepNames } from "../form/schema.js";
import { saveFirst } from "../saving.js";
import { lessonCards } from "../teach/lesson.js";
import { runningJob } from "../teach/running.js";
import { trainingCard } from "../teach/training.js";
import { waysToTeach } from "../teach/ways.js";

export async function showTeach({ draft, review, signal }) {
  const [jobs, lessons] = await Promise.all([
    api.get("/jobs", { signal }),
    api.get(`${draft.revisionRoute}/lessons`, { signal }),
  ]);
  const own = jobs.filter((job) => job.recipe === draft.info.number && ["teaching", "training"].includes(job.kind));
  const running = own.find((job) => job.state === "running");
  if (running) return runningJob(running, draft, review.needs, signal);
  if (draft.unsaved) return saveFirst("teaching works on what is saved");
  if (!review.needs)
    return review.obstacles
      .filter((each) => each.kind === "recipe")
      .map((each) => notice("fail", sentence(each.message)));

  const [last] = own;
  const failed = last?.state === "failed" && Date.parse(last.ended_at) > Date.parse(draft.saved.saved_at);
  const models = Object.entries(review.models);
  const taught = models.every(([, model]) => model.taught);
  const learnt = Object.fromEntries(Object.entries(lessons).filter(([step]) => review.models[step].taught));
  const outdated = models.filter(([step, model]) => model.obstacle && (step === "erp" || lessons[step]));
  const ways = h("section.card.stack", waysToTeach(draft, review, taught));
  const training = draft.values.resonance?.dimensions.length > 0 && trainingCard(draft, review.needs, last);
  const reports = [
    lessonCards(draft, learnt, signal),
    elsewhere(models.filter(([step, model]) => model.taught && !learnt[step])),
  ];
  return [
    failed && notice("fail", h("b", `The ${last.kind} failed. `), sentence(last.message)),
    !failed &&
      review.obstacles.filter((each) => each.kind === "bench").map((each) => notice("warn", sentence(each.message))),
    outdated.map(([, model]) => notice("warn", sentence(model.obstacle))),
    taught ? [reports, ways, training] : review.needs.training ? [training, ways, reports] : [ways, reports, training],
  ];
}

function elsewhere(models) {
  const where = models.some(([, model]) => model.simulated) ? "on the simulator" : "elsewhere";
  return (
    models.length > 0 && notice("plain", `Taught ${where}, with no report: ${stepNames(models.map(([step]) => step))}.`)
  );
}
