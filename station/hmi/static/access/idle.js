// A panel is shared. Whoever may change limits is signed out once they have left it alone.

import { api } from "../core/api.js";
import { may, sessionChanged } from "../core/session.js";
import { connect } from "../core/stream.js";

const IDLE_MS = 15 * 60_000;
const CHECK_MS = 5000;
const TOUCHED = "touched_ms"; // kept in the browser, since its tabs share the login and it outlasts them

export function signOutWhenIdle() {
  const left = () => may("technician") && Date.now() - Number(localStorage.getItem(TOUCHED) ?? Date.now()) > IDLE_MS;
  const check = () => left() && api.post("/logout").then(connect, () => {}); // or else at the next check
  const touched = () => (left() ? check() : localStorage.setItem(TOUCHED, Date.now()));
  for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, touched, { capture: true });
  sessionChanged.listen(check);
  setInterval(check, CHECK_MS);
}
