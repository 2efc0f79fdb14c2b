// The guided alignment: jog the beam onto known points, look at the fit, verify it, and save it.

import { api } from "../core/api.js";
import { fill, h, redrawing, stylesheet } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { stationChanged } from "../core/station.js";
import { benchNotice } from "../ui/bench.js";
import { ask } from "../ui/dialog.js";
import { actionButton, notice } from "../ui/notice.js";
import { jogCard } from "./jog.js";
import { pointsCard } from "./points.js";

await stylesheet(import.meta.resolve("./alignment.css"));

const FOCUS_S = 90; // the slowest call

export default async function ({ root, signal }) {
  let view;
  let turn = Promise.resolve();

  /** One call at a time, so that the last answer is the newest. `request` is made when its turn comes. */
  function call(request) {
    const answered = turn.then(() => request(view)).then(show);
    turn = answered.catch(() => {});
    return answered;
  }
  const post = (action, body) =>
    call(() =>
      api.post(`/alignment/${action}`, typeof body === "function" ? body(view) : body, { timeout_s: FOCUS_S }),
    );
  const refresh = () => call(() => api.get("/alignment", { signal }));

  async function finish() {
    const text = h("p", "The points are not saved, and will be forgotten. The bench keeps the alignment that it had.");
    if (!view.points.length || view.saved) await post("finish");
    else
      await ask(
        { title: "Finish without saving?", submit: "Finish", danger: true, onSubmit: () => post("finish") },
        text,
      );
  }

  const cards = [jogCard(post), pointsCard(post, (index) => call(() => api.delete(`/alignment/points/${index}`)))];
  const work = h(
    "div.aligning",
    cards.map((card) => card.element),
  );
  const end = actionButton("Finish", finish);
  const held = h("span.muted");
  const before = h("div");
  const drawBefore = redrawing(before, (idle) => idle && introduction(idle, () => post("begin")));

  function show(answer) {
    view = answer;
    const { job, in_use, points } = view;
    const running = job?.state === "running";
    work.hidden = !job?.waiting;
    end.hidden = !running;
    held.textContent = !running
      ? ""
      : job.waiting
        ? `${job.user} holds the bench, and no part is tested`
        : "Waiting for the bench…";
    drawBefore(!running && { job, in_use, kept: points.length });
    for (const card of cards) card.show(view);
  }

  await refresh();
  const concernsIt = (event) => event?.type === "snapshot" || event?.job?.kind === "alignment";
  stationChanged.listen((event) => concernsIt(event) && refresh().catch(() => {}), signal); // a lost connection has its banner
  fill(root, h("div.heading", h("h1", "Alignment"), held, end), benchNotice(signal), before, work);
}

function introduction({ job, in_use, kept }, begin) {
  const steps = [
    "Put a part in the fixture. Choose four or more points whose coordinates you know, spread over all of it.",
    "Jog the beam onto each point, type its coordinates, and add it.",
    "Look at the residuals, and steer to a further point to verify the fit.",
    "Save it. The bench then steers by it.",
  ];
  return h(
    "section.card.stack.alignment-start",
    h("h2", "Teach the mirrors where the part is"),
    job?.state === "failed" && notice("warn", `The last alignment ended early: ${job.message}.`),
    h("p", "Do this once the scan head is mounted, and whenever the head or the fixture has moved."),
    h(
      "ol",
      steps.map((step) => h("li", step)),
    ),
    h("p", h("b", "In use now: "), sentence(in_use)),
    notice(
      "warn",
      "The laser is on and production stops meanwhile. Left alone for ten minutes, the station parks the beam and takes parts again.",
    ),
    h(
      "div.row",
      actionButton(kept ? `Continue with ${kept} point(s)` : "Begin the alignment", begin, { class: "primary" }),
    ),
  );
}
