// The part's shape, and where on it the laser cannot measure.

import { api } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { sentence } from "../../core/format.js";
import { reload } from "../../core/router.js";
import { field } from "../../ui/form.js";
import { notice } from "../../ui/notice.js";
import { upload } from "../../ui/upload.js";
import { askReason, requireMeshUnit } from "../asking.js";
import { section } from "../form/fields.js";
import { regionEditor } from "../form/regions.js";
import { fieldOptions } from "../form/schema.js";
import { mendedAt } from "../path.js";
import { saving } from "../saving.js";

export async function showSurface({ draft, review, signal }) {
  if (!draft.values.erp)
    return h("section.card", h("p.empty", "Only the ERP test needs a surface, and this recipe has none."));
  const unusable = review.obstacles.filter((each) => mendedAt(each) === "surface");
  const { mesh, width_m } = draft.base.surface;
  const surface = (mesh || width_m) && (await api.get(`${draft.revisionRoute}/surface`, { signal }).catch(refused));
  const editor = surface && regionEditor(draft, surface, signal);
  const picture = editor?.picture ?? h("p.empty", "There is no surface to show yet.");
  return [
    unusable.map((each) => notice("fail", sentence(each.message))),
    h(
      "div.split.regions",
      h("section.card.stack", picture),
      h("div.stack", editor && h("section.card.stack", editor.list), h("section.card.stack", shape(draft))),
    ),
  ];
}

/** The review says why. */
function refused(error) {
  if (error.status !== 422) throw error;
}

function shape(draft) {
  const { mesh } = draft.values.surface;
  const scanned = mesh?.endsWith(".npz");
  const keys = !mesh ? ["width_m", "height_m"] : scanned ? [] : ["mesh_unit", "side"];
  const without = ["unreachable", "mesh", "mesh_unit", "side", "width_m", "height_m", scanned && "node_pitch_m"].filter(
    (key) => !keys.includes(key),
  );
  const toRectangle = () => {
    draft.set(["surface"], { ...draft.values.surface, mesh: null, mesh_unit: null });
    reload();
  };
  const buttons = h(
    "div.row",
    h("button", { onclick: () => uploadMesh(draft) }, mesh ? "Replace the mesh…" : "Use a mesh…"),
    mesh && h("button", { onclick: toRectangle }, "Use a rectangle"),
  );
  return [
    h("h2", "Shape"),
    mesh && h("p", scanned ? "The points of a scan" : `The mesh ${mesh}`),
    section(draft, ["surface"], { first: keys, without }, buttons),
  ];
}

async function uploadMesh(draft) {
  function onSubmit({ reason, files, mesh_unit }) {
    requireMeshUnit(files, mesh_unit);
    const surface = { ...draft.values.surface, width_m: null, height_m: null, mesh: files.name, mesh_unit };
    const values = JSON.stringify({ ...draft.values, surface });
    return saving(draft, upload(`${draft.route}/files`, { reason, files, values, based_on: draft.based_on }));
  }
  const saved = await askReason(
    {
      title: "Upload a mesh",
      text: "This saves a new draft, together with any other changes of yours.",
      submit: "Upload and save",
      onSubmit,
    },
    field({ name: "files", label: "Mesh file", type: "file", required: true, help: "STL, OBJ or UFF" }),
    field({ ...fieldOptions("mesh_unit", draft.schema.properties.surface.properties.mesh_unit), name: "mesh_unit" }),
  );
  if (saved) reload();
}
