// The steps from a surface to production, and how far a revision has come.

import { count, percent } from "../core/format.js";
import { stepNames } from "./form/schema.js";

export const PATH = {
  surface: "Surface",
  tests: "Tests and bands",
  teach: "Teach",
  limits: "Limits",
  review: "Review and activate",
};

const MENDED_AT = { recipe: "surface", limits: "limits", model: "teach", bench: "tests" };

/** The step at which an obstacle of the review is mended. */
export const mendedAt = ({ kind, message }) =>
  kind === "bench" && /surface/.test(message) ? "surface" : MENDED_AT[kind];

/** `steps` has { done, text } for each, and `next` is the first that is not done. */
export function progressOf({ info, saved }, review) {
  const has = (kind) => review.obstacles.some((each) => each.kind === kind);
  const models = Object.entries(review.models);
  const taught = models.length > 0 && models.every(([, model]) => model.taught);
  const active = info.active === saved.revision;
  const reach =
    review.erp && `${percent(review.erp.reachable_share, review.erp.reachable_share < 1 ? 1 : 0)} reachable`;
  const usable = !review.obstacles.some((each) => mendedAt(each) === "surface");
  const steps = {
    surface: {
      done: usable,
      text: !usable ? "Cannot be used" : has("radiation") ? "Closed" : (reach ?? "Not needed"),
    },
    tests: { done: !has("recipe"), text: stepNames(models.map(([step]) => step)) },
    teach: { done: taught, text: taught ? "Taught" : review.needs?.training ? "Not trained" : "Not taught" },
    limits: { done: !has("limits"), text: has("limits") ? "Not set" : "Set" },
    review: {
      done: active,
      text: active ? "In production" : review.obstacles.length ? count(review.obstacles.length, "obstacle") : "Ready",
    },
  };
  return { steps, next: active ? null : Object.keys(steps).find((step) => !steps[step].done) };
}
