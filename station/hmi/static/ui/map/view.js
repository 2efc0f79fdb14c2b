// The direction from which a part is seen. A view is three unit vectors: right, up, and towards the viewer.

const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
const SQUARE_ON = 0.95; // a part that faces an axis this well is seen along it, so that x and y stay level
const MARGIN_PX = 18; // around the part, so that a marker on its edge is whole

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const mix = (a, p, b, q) => a.map((each, i) => p * each + q * b[i]);
const unit = (a) => a.map((each) => each / Math.hypot(...a));

/** Along the direction in which the nodes spread least. */
export function faceOn(nodes) {
  const mean = [0, 1, 2].map((i) => nodes.reduce((sum, node) => sum + node[i], 0) / nodes.length);
  const moment = (i, j) => nodes.reduce((sum, node) => sum + (node[i] - mean[i]) * (node[j] - mean[j]), 0);
  const spread = [0, 1, 2].map((i) => [0, 1, 2].map((j) => moment(i, j)));
  const total = spread[0][0] + spread[1][1] + spread[2][2] || 1;
  let toward = [0.02, -0.1, 1];
  for (let turn = 0; turn < 200; turn++)
    toward = unit(
      mix(
        toward,
        1,
        spread.map((row) => dot(row, toward)),
        -1 / total,
      ),
    );
  const axis = AXES.find((each) => Math.abs(dot(each, toward)) > SQUARE_ON);
  if (axis) toward = axis.map((each) => each * Math.sign(dot(axis, toward)));
  const upright = Math.abs(toward[2]) > 0.7 ? AXES[1] : AXES[2];
  const right = unit(cross(upright, toward));
  return [right, cross(toward, right), toward];
}

/** Turned about the screen's vertical and then its horizontal, in radians. */
export function turned([right, up, toward], across, down) {
  const spin = (a, b, angle) => [
    mix(a, Math.cos(angle), b, Math.sin(angle)),
    mix(b, Math.cos(angle), a, -Math.sin(angle)),
  ];
  [right, toward] = spin(right, toward, across);
  [up, toward] = spin(up, toward, -down);
  return [right, up, toward];
}

/** Fits the nodes into a box. `project` gives x, y and the height towards the viewer, all in pixels. */
export function framed(view, nodes, pitch_m, width, height) {
  const ranges = view.map((axis) => {
    const along = nodes.map((node) => dot(node, axis));
    return [Math.min(...along), Math.max(...along)];
  });
  const [wide, tall, deep] = ranges.map(([low, high]) => high - low);
  const middle = ranges.map(([low, high]) => (low + high) / 2);
  const margin = Math.min(MARGIN_PX, width / 10, height / 10);
  const scale = Math.min((width - 2 * margin) / (wide + pitch_m), (height - 2 * margin) / (tall + pitch_m));
  const project = (position) => {
    const [x, y, z] = view.map((axis, i) => scale * (dot(position, axis) - middle[i]));
    return [width / 2 + x, height / 2 - y, z];
  };
  return { width, height, scale, project, flat: deep < pitch_m };
}
