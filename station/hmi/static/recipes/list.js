// Every part type, and the import of one from a file.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { field } from "../ui/form.js";
import { table } from "../ui/table.js";
import { upload } from "../ui/upload.js";
import { askReason } from "./asking.js";
import { hasUnsaved } from "./draft.js";
import { stepNames } from "./form/schema.js";

export async function showList({ root, signal }) {
  const recipes = await api.get("/recipe-overview", { signal });
  const columns = [
    { title: "PLC number", class: "number", cell: (each) => each.number },
    { title: "Part type", class: "wrap", cell: name },
    { title: "Tests", cell: (each) => stepNames(each.steps) },
    { title: "Taught", cell: taught },
    { title: "In production", cell: (each) => (each.active ? `Revision ${each.active}` : h("span.muted", "No")) },
    { title: "Draft", cell: draft },
  ];
  fill(
    root,
    h(
      "div.heading",
      h("h1", "Recipes"),
      h("button", { onclick: () => importRecipe() }, "Import…"),
      h("a.button.primary", { href: href(["recipes", "new"]) }, "New part type"),
    ),
    h("section.card.recipe-list", table(columns, recipes)),
  );
}

const name = (each) => [h("a", { href: href(["recipes", each.number]) }, each.name), h("p.help", each.description)];

function taught({ steps, taught }) {
  if (taught.length === steps.length) return "Yes";
  return taught.length ? `Only ${stepNames(taught)}` : h("span.muted", "No");
}

function draft(recipe) {
  const unsaved = hasUnsaved(recipe) && h("span.badge.tone-warn", "Unsaved changes");
  return h("div.row", recipe.draft && `Revision ${recipe.draft}`, unsaved);
}

/** As a new part type or, with `into`, as the next revision of that recipe. */
export async function importRecipe(into) {
  const text = into
    ? "The file becomes the next draft of the recipe that it names. Nothing changes in production."
    : "The file becomes a new part type, as a draft. To update one that exists, open it and import under Revisions.";
  const saved = await askReason(
    {
      title: "Import a recipe",
      text,
      submit: "Import",
      onSubmit: (values) => upload("/recipes/import", { ...values, based_on: into?.latest }),
    },
    field({
      name: "file",
      label: "File",
      type: "file",
      required: true,
      accept: ".toml,.zip",
      help: "TOML, or an exported zip",
    }),
  );
  if (saved) go(["recipes", saved.number, "review"]);
}
