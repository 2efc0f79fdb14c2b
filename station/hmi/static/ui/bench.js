// What the bench needs of whoever holds it: a reset after a fault, or the probe placed.

import { api } from "../core/api.js";
import { h, redrawing } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { station, stationChanged } from "../core/station.js";
import { actionButton, notice } from "./notice.js";

const REQUESTS = { 1: "Place the Barkhausen probe on the part.", 2: "Take the Barkhausen probe away." };

export function benchNotice(signal) {
  const element = h("div.bench-notice");
  const draw = redrawing(element, ({ fault, request }) => {
    const told = (tone, text, button) => notice(tone, h("div.heading", h("p", text), button));
    if (fault)
      return told(
        "fail",
        [h("b", sentence(fault.message)), " ", fault.remedy],
        actionButton("Reset", () => api.post("/reset")),
      );
    return (
      request > 0 &&
      told(
        "warn",
        h("b", REQUESTS[request]),
        actionButton("Done", () => api.post("/acknowledge", { request })),
      )
    );
  });
  const update = () => draw({ fault: station.status?.fault, request: station.status?.request });
  stationChanged.listen(update, signal);
  update();
  return element;
}
