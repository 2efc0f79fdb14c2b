// What the quality tabs share.

import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { field } from "../ui/form.js";
import { notice } from "../ui/notice.js";
import { plot } from "../ui/plot.js";

/** One of the API's figures in a card, with its title as the heading. It is drawn once the card is in the page. */
export function figureCard(figure, signal, ...beside) {
  if (!figure) return null;
  const { title, ...layout } = structuredClone(figure.layout);
  const element = h("div.plot", { style: layout.height ? { height: `${layout.height}px` } : null });
  const heading = new DOMParser().parseFromString(title.text.replace("<br>", ": "), "text/html").body.textContent;
  const card = h("section.card.quality-figure", h("div.heading", h("h2", heading), beside), element);
  requestAnimationFrame(() => element.isConnected && plot(element, figure.data, layout, { signal }));
  return card;
}

export const card = (title, ...children) => h("section.card.stack", h("h2", title), children);

export const sideBySide = (...cards) => h("div.columns.quality-pair", cards);

/** Remarks on an answer, in one quiet paragraph. */
export function remarks({ simulated, notes = [] }) {
  const texts = [...(simulated ? ["these parts are simulated"] : []), ...notes];
  return texts.length > 0 && h("p.help", texts.map(sentence).join(" "));
}

export const warnings = (texts) => texts.map((text) => notice("warn", sentence(text)));

/** Large figures, from [title, value, detail]. */
export function headlines(items) {
  return h(
    "dl.card.quality-headlines",
    items.map(([title, value, detail]) => h("div", h("dt", title), h("dd", value), h("dd.help", detail))),
  );
}

/** A select that acts at once. */
export function choice(label, names, value, onChoice) {
  const made = field({
    name: label,
    label,
    value,
    options: names.map((name) => [name, name]),
    onchange: () => onChoice(made.read()),
  });
  made.classList.add("quality-choice");
  return made;
}

/** The first and the last day of a tab's query. */
export function days(query, show) {
  const day = (name, label) =>
    field({ name, label, type: "date", value: query[name], onblur: (event) => changed(name, event) });
  const changed = (name, { target }) => target.value !== (query[name] ?? "") && show({ [name]: target.value });
  const onkeydown = (event) => event.key === "Enter" && event.target.blur();
  return h("div.card.quality-days", { onkeydown }, day("from", "From"), day("to", "To"));
}
