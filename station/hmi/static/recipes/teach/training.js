// Trains the resonance test, which then knows how each dimension moves each mode.

import { api } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { href, reload } from "../../core/router.js";
import { field, form } from "../../ui/form.js";
import { notice } from "../../ui/notice.js";
import { upload } from "../../ui/upload.js";
import { anyReport } from "./report.js";

/** `last` is the recipe's newest job, if there is one. */
export function trainingCard(draft, needs, last) {
  const { model, dimensions } = draft.values.resonance;
  const start = (route) => async (values) => {
    const to = `${draft.revisionRoute}/${route}`;
    await (values.table ? upload(to, values) : api.post(to));
    reload();
  };
  const builtIn = model.geometry
    ? form(
        { submit: "Train by finite elements", onSubmit: start("train") },
        h(
          "p",
          `Solves the built-in ${model.geometry} across its tolerances, which takes minutes. If it is stopped, it resumes.`,
        ),
      )
    : h(
        "p.muted",
        "None is chosen. It is under ",
        h("a", { href: href(["recipes", draft.info.number, "tests"]) }, "Tests and bands"),
        ", in More settings.",
      );
  const help = `CSV or Excel, with a row for each solved part: ${dimensions.map((each) => each.name).join(", ")} in mm, and f1, f2 … in Hz`;
  const table = form(
    { submit: "Upload and train", onSubmit: start("train-table") },
    field({ name: "table", label: "Table of solved parts", type: "file", required: true, help }),
  );
  const ways = h(
    "div.columns.wide",
    h("div.stack", h("h3", "A built-in shape"), builtIn),
    h("div.stack", h("h3", "Your own solver"), table),
  );
  if (needs.training) {
    return h(
      "section.card.stack",
      h("h2", "First, train the resonance test"),
      h(
        "p",
        "To tell dimensions from a ring, it needs solved parts that cover their tolerances. Production goes on meanwhile.",
      ),
      ways,
    );
  }
  const result = last?.kind === "training" && last.result;
  return h(
    "section.card.stack",
    notice("plain", `The resonance test is trained${result ? ` on ${result.solved} solved parts` : ""}.`),
    result && h("details", h("summary", "Its modes"), anyReport({ modes: result.modes })),
    h("details", h("summary", "Train again"), ways),
  );
}
