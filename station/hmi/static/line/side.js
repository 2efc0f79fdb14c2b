// The column at the side: the shift, the latest parts, and the station's health.

import { api } from "../core/api.js";
import { h, redrawing } from "../core/dom.js";
import { capital, cycleSeconds, date, percent, time } from "../core/format.js";
import { href } from "../core/router.js";
import { station } from "../core/station.js";
import { tell } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { table } from "../ui/table.js";
import { badge } from "../ui/verdict.js";

const RECENT = 12;
const HEALTH = {
  ok: { word: "OK", tone: "plain", shape: "ok" },
  warning: { word: "Warning", tone: "warn", shape: "doubt" },
  fault: { word: "Fault", tone: "fault", shape: "fault" },
  unknown: { word: "Unknown", tone: "stopped", shape: "unknown" },
};
const RANKS = ["unknown", "ok", "warning", "fault"];
const BY_RECIPE = ["masters", "drift"];
const NAMES = { daq: "DAQ", modbus: "PLC Modbus", opcua: "PLC OPC UA", lines: "I/O lines" };

const nameOf = ({ name }) => NAMES[name] ?? capital(name);
const healthBadge = ({ state }, text) =>
  h(`span.badge.tone-${HEALTH[state].tone}`, icon(HEALTH[state].shape), h("span", text));

export function side({ signal }) {
  const shift = h("section.card.line-shift");
  const recent = h("div.line-recent-list");
  const health = h("button.card.line-health", { onclick: showHealth });
  const element = h("aside.line-side", shift, h("section.card.line-recent", h("h2", "Recent parts"), recent), health);
  const drawShift = redrawing(shift, shiftCounts);
  const drawRecent = redrawing(recent, (items) => (items.length ? items.map(recentPart) : h("p.empty", "None yet.")));
  const drawHealth = redrawing(health, (parts) => [
    h("h2", "Health"),
    parts.map((each) => healthBadge(each, nameOf(each))),
  ]);
  let parts = [];
  let asked = 0;

  async function refresh() {
    const mine = ++asked;
    const page = await api.get("/cycles", { query: { limit: RECENT }, signal }).catch(() => null); // the banner tells why
    if (page && mine === asked) parts = page.items;
    show();
  }

  function show() {
    const up = station.link === "up";
    for (const card of element.children) card.classList.toggle("blank", !up);
    health.disabled = !up;
    if (!up) return;
    drawShift(station.status.shift);
    drawRecent(parts);
    drawHealth(condensed(station.status.health));
  }

  function usualSeconds(recipe) {
    const good = parts.find((part) => part.recipe === recipe && part.verdict === "pass");
    return good && cycleSeconds(good);
  }

  return { element, show, refresh, usualSeconds };
}

/** What the station lists for each recipe takes one place on the card, in its worst state. */
function condensed(health) {
  const states = new Map();
  for (const { kind, name, state } of health) {
    const key = BY_RECIPE.includes(kind) ? kind : name;
    if (RANKS.indexOf(state) > RANKS.indexOf(states.get(key))) states.set(key, state);
  }
  return [...states].map(([name, state]) => ({ name, state }));
}

function shiftCounts({ since, total, verdicts: { pass = 0, fail = 0 }, first_pass_yield }) {
  const figure = (title, value) => h("div", h("dt", title), h("dd", value));
  return [
    h("h2", `Shift since ${time(since).slice(0, 5)}`),
    h(
      "dl",
      figure("First-pass yield", percent(first_pass_yield)),
      figure("Passed", pass),
      figure("Failed", fail),
      figure("Other", total - pass - fail),
    ),
  ];
}

function recentPart(cycle) {
  return h(
    "a",
    { href: href(["cycle", cycle.id]) },
    h("span.line-recent-serial", cycle.serial),
    badge(cycle),
    h("time", date(cycle.ended_at) === date(Date.now()) ? time(cycle.ended_at) : date(cycle.ended_at)),
  );
}

function showHealth() {
  const columns = [
    { title: "Part", cell: nameOf },
    { title: "State", cell: (each) => healthBadge(each, HEALTH[each.state].word) },
    { title: "Detail", cell: (each) => each.detail, class: "wrap" },
  ];
  tell("Health", table(columns, station.status.health));
}
