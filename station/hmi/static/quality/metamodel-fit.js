// Fits a metamodel to the recipe's cycles, or to a table.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { field, form } from "../ui/form.js";
import { jobProgress } from "../ui/job.js";
import { searchQuery } from "../ui/search.js";
import { upload } from "../ui/upload.js";
import { card } from "./parts.js";

const METHODS = [
  ["bootstrap", "Bootstrap (quick)"],
  ["nuts", "NUTS (thorough)"],
];
const GROUPS = [
  [null, "As suits the data"],
  ["condition", "Whole conditions"],
  ["part", "Whole parts"],
];

export function fitForm({ recipe, show, signal }, mayCancel) {
  const running = h("div");

  async function onSubmit({ table, from, to, ...options }) {
    const { since, until } = searchQuery({ from, to });
    const job = await (table
      ? upload("/metamodels/fit-table", { table, ...options }, { signal })
      : api.post(
          "/metamodels/fit-records",
          { recipe, since: since || null, until: until || null, ...options },
          { signal },
        ));
    const { element, done } = jobProgress(job, { signal });
    fill(running, element);
    const { name } = await done.finally(() => fill(running));
    show({ model: name, fit: null });
  }

  const name = (recipe ?? "")
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "-")
    .replace(/^[-_]+/, "")
    .slice(0, 64);
  const cancel = mayCancel && h("button", { type: "button", onclick: () => show({ fit: null }) }, "Back");
  return card(
    "Fit a model",
    form(
      { submit: "Fit", onSubmit, actions: cancel },
      h(
        "p.muted",
        `It learns band level against frequency and operating conditions, from the cycles of ${recipe} or from a table.`,
      ),
      h(
        "div.columns.quality-fields",
        field({ name: "name", label: "Name", value: name, required: true, help: "It replaces a model of this name." }),
        field({ name: "method", label: "Method", options: METHODS }),
        field({ name: "group_by", label: "To check it, hold out", options: GROUPS }),
        field({ name: "from", label: "Cycles from", type: "date" }),
        field({ name: "to", label: "To", type: "date" }),
      ),
      field({
        name: "table",
        label: "Or a table (CSV or Excel)",
        type: "file",
        help: "A frequency, a level and the conditions in each row.",
      }),
      field({
        name: "model",
        label: "Model file (optional)",
        type: "textarea",
        class: "quality-model",
        help: "TOML, with derived predictors and priors.",
      }),
      running,
    ),
  );
}
