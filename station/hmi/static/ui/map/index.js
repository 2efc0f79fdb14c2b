// A part's surface, flat or curved, with a field, points and a marker on it. Dragging turns a curved part.

import { fill, h } from "../../core/dom.js";
import { token } from "../tokens.js";
import { drawGlance, drawMarker, drawPoint } from "./marks.js";
import { paint, rasterise } from "./raster.js";
import { colouring, legend } from "./scales.js";
import { faceOn, framed, turned } from "./view.js";

const BARE = [205, 211, 218];
const HATCH = [
  [110, 118, 128],
  [240, 242, 244],
];
const DRAG_PX = 6;

/**
 * The map takes the size that CSS gives `element`. `onPick(position_m, index)` gets the node under a click.
 * `set` takes any of these, and draws again only what is a new object:
 *   surface: { nodes_m, pitch_m, reachable }, where what is out of reach is hatched
 *   field:   { positions_m, areas_m2, values, range: [low, high], unit, scale: "level" | "doubt" | "difference" }
 *   points:  [{ position_m, status, label }]; with `live`, the last one stands out
 *   glances: [position_m]
 *   marker:  { position_m, tone }, the tone being a colour's token such as "fail"
 */
export function surfaceMap({ title, signal, onPick }) {
  const canvas = h("canvas", { role: "img", "aria-label": title ?? "The part's surface", class: onPick && "picking" });
  const key = h("div.map-legend");
  const caption = title && h("figcaption", title);
  const element = h("figure.map", caption, h("div.map-area", canvas), key);
  const [ground, hatching] = [h("canvas"), h("canvas")];
  let shown = { surface: null, field: null, points: [], glances: [], marker: null, live: false };
  let size, view, frame, visible, drag;

  const nodes = () => shown.surface?.nodes_m ?? shown.field?.positions_m;

  function set(changes) {
    const before = shown;
    shown = { ...shown, ...changes };
    const differs = (...names) => names.some((name) => shown[name] !== before[name]);
    if (nodes() !== (before.surface?.nodes_m ?? before.field?.positions_m) || (before.marker && !shown.marker))
      view = null;
    if (differs("field")) fill(key, shown.field && legend(shown.field));
    if (differs("surface", "field") || !view) layOut();
    if (differs("marker")) faceMarker();
    if (differs(...Object.keys(changes))) draw();
  }

  function layOut() {
    frame = null;
    if (!nodes()?.length || !size?.width || !size.height) return;
    const { surface, field } = shown;
    const pitches_m = field ? field.areas_m2.map(Math.sqrt) : surface.nodes_m.map(() => surface.pitch_m);
    view ??= faceOn(nodes());
    frame = framed(view, nodes(), surface?.pitch_m ?? Math.max(...pitches_m), size.width, size.height);
    const raster = rasterise(frame, field?.positions_m ?? nodes(), pitches_m, field?.values ?? pitches_m);
    visible = raster.visible;
    paint(ground, raster, field ? colouring(field) : () => BARE);
    hatching.hidden = !surface?.reachable?.includes(false);
    if (hatching.hidden) return;
    const reach = rasterise(
      frame,
      surface.nodes_m,
      surface.nodes_m.map(() => surface.pitch_m),
      surface.reachable,
    );
    paint(hatching, reach, (share, column, row) => (share < 0.6 ? HATCH[Number((column + row) % 7 > 2)] : null));
  }

  function faceMarker() {
    if (!frame || !shown.marker || visible(shown.marker.position_m)) return;
    view = turned(view, Math.PI, 0);
    layOut();
  }

  function draw() {
    const pen = canvas.getContext("2d");
    pen.reset();
    canvas.dataset.points = frame ? shown.points.length : 0;
    if (!frame) return;
    const { points, glances, marker, live } = shown;
    pen.scale(canvas.width / size.width, canvas.height / size.height);
    for (const layer of [ground, hatching]) if (!layer.hidden) pen.drawImage(layer, 0, 0, size.width, size.height);
    for (const position of glances) if (visible(position)) drawGlance(pen, frame.project(position));
    for (const point of points) {
      if (visible(point.position_m))
        drawPoint(pen, frame.project(point.position_m), point, live && point === points.at(-1));
    }
    if (marker && visible(marker.position_m))
      drawMarker(pen, frame.project(marker.position_m), token(marker.tone ?? "active"), size);
  }

  function pick({ offsetX, offsetY }) {
    const distances = nodes().map((node) => {
      const [x, y] = frame.project(node);
      return visible(node) ? Math.hypot(x - offsetX, y - offsetY) : Infinity;
    });
    const least = Math.min(...distances);
    const index = distances.indexOf(least);
    if (least < 12 + frame.scale * (shown.surface?.pitch_m ?? 0)) onPick(nodes()[index], index);
  }

  canvas.addEventListener("pointerdown", (event) => {
    drag = frame && { x: event.clientX, y: event.clientY, view, flat: frame.flat, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || drag.flat || !event.buttons) return;
    const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!(drag.moved ||= Math.hypot(across, down) > DRAG_PX)) return;
    view = turned(drag.view, across / 100, down / 100);
    layOut();
    draw();
  });
  canvas.addEventListener("click", (event) => onPick && frame && !drag?.moved && pick(event));

  const watcher = new ResizeObserver(([{ contentRect }]) => {
    size = contentRect;
    const density = Math.max(2, devicePixelRatio); // also sharp on paper
    Object.assign(canvas, { width: density * size.width, height: density * size.height });
    layOut();
    faceMarker();
    draw();
  });
  watcher.observe(canvas);
  signal.addEventListener("abort", () => watcher.disconnect());
  return { element, caption, set, frame: () => frame, visible: (position) => visible(position) };
}
