// The operator's screen.

import { fill, h, stylesheet } from "../core/dom.js";
import { station, stationChanged } from "../core/station.js";
import { banner } from "./banner.js";
import { controls } from "./controls.js";
import { measurements } from "./measurements.js";
import { side } from "./side.js";
import { warnings } from "./warnings.js";

await stylesheet(import.meta.resolve("./line.css"));

export default function ({ root, signal }) {
  const aside = side({ signal });
  const bottom = controls({ signal });
  const top = banner({ signal, usualSeconds: aside.usualSeconds });
  const middle = measurements({ signal });
  const strip = warnings();
  root.classList.add("line-page");
  fill(root, h("div.line-main", top.element, strip.element, middle.element), aside.element, bottom.element);

  let frame = 0;
  function show() {
    frame = 0;
    for (const each of [strip, aside, bottom, middle]) each.show();
  }
  function refresh() {
    aside.refresh();
    bottom.refresh();
  }
  stationChanged.listen((event) => {
    top.show(); // at once, whatever becomes of the rest
    frame ||= requestAnimationFrame(show);
    if (event?.type === "snapshot" || event?.type === "result") refresh();
  }, signal);
  signal.addEventListener("abort", () => cancelAnimationFrame(frame));
  top.show();
  show();
  if (station.link === "up") refresh();
}
