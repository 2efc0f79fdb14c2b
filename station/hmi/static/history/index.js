// Stored cycles, newest first.

import { api, url } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, cycleSeconds, dateTime, duration, percent } from "../core/format.js";
import { href } from "../core/router.js";
import { searchForm, searchQuery } from "../ui/search.js";
import { pagedTable } from "../ui/table.js";
import { badge, PURPOSES, VERDICTS } from "../ui/verdict.js";

const ANY = ["", "Any"];
const EXPORTS = { csv: "CSV", "csv-eu": "CSV (Europe)", json: "JSON", dfq: "Q-DAS" };
const COLUMNS = [
  { title: "Started", cell: (cycle) => dateTime(cycle.started_at) },
  {
    title: "Serial",
    class: "wrap",
    cell: (cycle) => h("a", { href: href(["cycle", cycle.id]) }, h("strong", cycle.serial)),
  },
  { title: "Verdict", cell: badge },
  {
    title: "Reason",
    class: "wrap",
    cell: (cycle) => (cycle.verdict === "pass" && cycle.purpose === "production" ? "" : cycle.reason),
  },
  { title: "Recipe", class: "wrap", cell: (cycle) => cycle.recipe },
  { title: "Attempt", class: "number", cell: (cycle) => cycle.attempt },
  { title: "Time", class: "number", cell: (cycle) => duration(cycleSeconds(cycle)) },
  { title: "Bench", cell: (cycle) => (cycle.simulated ? "Simulated" : "Real") },
];

export default async function ({ root, query: asked, signal }) {
  const query = searchQuery(asked);
  const [recipes, counts, list] = await Promise.all([
    api.get("/recipes", { signal }),
    api.get("/cycles/counts", { query, signal }),
    pagedTable(COLUMNS, "/cycles", { query, signal }, "No cycle matches."),
  ]);
  const fields = [
    { name: "serial_prefix", label: "Serial starts with" },
    { name: "recipe", label: "Recipe", options: [ANY, ...recipes.map(({ name }) => [name, name])] },
    {
      name: "verdict",
      label: "Verdict",
      options: [ANY, ...Object.entries(VERDICTS).map(([key, { word }]) => [key, word])],
    },
    { name: "purpose", label: "Kind of part", options: [ANY, ...Object.entries(PURPOSES)] },
    { name: "batch", label: "Batch" },
  ];
  const download = ([format, title]) =>
    h("a.button", { href: url("/cycles/export", { ...query, format }), download: true }, title);
  const yieldText = counts.first_tested > 0 && `, first-pass yield ${percent(counts.first_pass_yield)}`;
  fill(
    root,
    h(
      "div.heading",
      h("div", h("h1", "History"), h("p.muted", count(counts.total, "cycle"), yieldText)),
      h("span.muted", "Export as"),
      Object.entries(EXPORTS).map(download),
    ),
    searchForm("history", asked, fields),
    h("section.card", list),
  );
  root.querySelector("input").select(); // ready for a scan
}
