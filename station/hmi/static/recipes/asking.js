// What the technician's requests share.

import { ApiError } from "../core/api.js";
import { h } from "../core/dom.js";
import { ask } from "../ui/dialog.js";
import { field } from "../ui/form.js";

export const reasonField = (value) =>
  field({
    name: "reason",
    label: "Reason",
    value,
    required: true,
    autofocus: true,
    maxlength: 1000,
    help: "Kept in the audit log, with your name",
  });

/** A dialog for a change that the audit log keeps. `reason` is a suggestion. */
export function askReason({ text, reason, ...dialog }, ...children) {
  return ask(dialog, text && h("p", text), children, reasonField(reason));
}

/** Throws as the station would, so that `form` shows the message beside this field. */
export function refuse(name, message) {
  throw new ApiError(422, { message, faults: [{ path: [name], message }] });
}

export function requireMeshUnit(file, unit) {
  if (/\.(stl|obj)$/i.test(file.name) && !unit) refuse("mesh_unit", "choose the unit in which the part was drawn");
}
