// A new part type, from nothing but its shape.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { field, form } from "../ui/form.js";
import { upload } from "../ui/upload.js";
import { requireMeshUnit } from "./asking.js";
import { fieldOptions, loadSchema } from "./form/schema.js";

const REASON = "New part type";
const SOURCES = {
  rectangle: ["Rectangle", "A flat part, by its width and height"],
  mesh: ["Mesh", "Any shape, from an STL, OBJ or UFF file"],
  scan: ["Scan", "The points and bands of a vibrometer's scan"],
  none: ["No surface", "For a resonance or Barkhausen test alone"],
};

export async function showNew({ root, signal }) {
  const { properties } = await loadSchema("part-type", signal);
  const ask = (key, more) => field({ ...fieldOptions(key, properties[key]), name: key, ...more });
  const file = (label, help) => field({ name: "file", label, help, type: "file", required: true });
  const bands = () => [
    ask("low_hz"),
    ask("high_hz"),
    ask("speed_hz", { help: "Only for a part that runs by itself. Left empty, the shaker excites it" }),
  ];
  const fieldsFor = {
    rectangle: () => [
      h("div.columns", ask("width_m", { required: true }), ask("height_m", { required: true })),
      h("div.columns", bands()),
    ],
    mesh: () => [
      h("div.columns", file("Mesh file", "The side that faces the laser, or a solid"), ask("mesh_unit"), ask("side")),
      h("div.columns", bands()),
    ],
    scan: () => [file("Scan file", "UFF, or a table of points and lines"), h("div.columns", bands())],
    none: () =>
      field({
        name: "step",
        label: "Test",
        options: [
          ["resonance", "Resonance"],
          ["barkhausen", "Barkhausen"],
        ],
      }),
  };
  const shape = h("div.stack");
  let source;
  const choose = (chosen) => fill(shape, fieldsFor[(source = chosen)]());
  const choices = Object.entries(SOURCES).map(([key, [title, text]]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name: "source", checked: key === "rectangle", onchange: () => choose(key) }),
      h("span", h("b", title), h("span.help", text)),
    ),
  );
  choose("rectangle");

  async function onSubmit({ file, step, ...values }) {
    if (source === "mesh") requireMeshUnit(file, values.mesh_unit);
    const saved = step
      ? await api.post("/recipes", { reason: REASON, toml: withoutSurface(values, step) })
      : await upload("/recipes/part-type", { reason: REASON, file, part_type: JSON.stringify({ ...values, source }) });
    go(["recipes", saved.number, step ? "tests" : "surface"]);
  }
  const actions = h("a.button", { href: href(["recipes"]) }, "Cancel");
  const names = h(
    "div.columns",
    ask("name", { required: true, help: "As operators and records name it. It cannot change later" }),
    ask("description"),
  );
  const sources = h("fieldset.choices", h("legend", "Surface from"), h("div.columns", choices));
  fill(
    root,
    h(
      "section.card.stack.new-part",
      h("h1", "New part type"),
      form({ submit: "Create", onSubmit, actions }, names, sources, shape),
    ),
  );
}

/** A JSON string is a TOML string too. */
const withoutSurface = ({ name, description }, step) =>
  `name = ${JSON.stringify(name)}\ndescription = ${JSON.stringify(description)}\n\n[${step}]\n`;
