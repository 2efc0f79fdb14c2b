// What is drawn on top of a map.

import { token } from "../tokens.js";

export function drawPoint(pen, [x, y], { status, label }, newest) {
  const radius = label ? 11 : newest ? 6 : 3.5;
  const missed = status === "missed";
  ring(pen, x, y, radius, 1.5, missed ? token("ink") : "#fff");
  pen.fillStyle = missed ? "#fff" : token(newest ? "active" : "ink");
  pen.fill();
  if (!label) return;
  Object.assign(pen, { fillStyle: missed ? token("ink") : "#fff", font: `bold 13px ${token("font")}` });
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" }).fillText(label, x, y + 1);
}

export function drawGlance(pen, [x, y]) {
  pen.fillStyle = "#fff";
  pen.fillRect(x - 1.5, y - 1.5, 3, 3);
  pen.fillStyle = token("active");
  pen.fillRect(x - 1, y - 1, 2, 2);
}

/** Smaller near the canvas's edge, so that it stays whole and on its place. */
export function drawMarker(pen, [x, y], colour, { width, height }) {
  const line = 4;
  const room = Math.min(x, y, width - x, height - y) - line;
  const radius = Math.max(line, Math.min(room, Math.max(14, Math.min(width, height) / 14)));
  ring(pen, x, y, radius, 2 * line, "#fff");
  ring(pen, x, y, radius, line, colour);
}

function ring(pen, x, y, radius, lineWidth, strokeStyle) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { lineWidth, strokeStyle }).stroke();
}
