// Users and API tokens, for the administrator.

import { api, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital, dateTime } from "../core/format.js";
import { reload } from "../core/router.js";
import { ROLES } from "../core/session.js";
import { ask, tell } from "../ui/dialog.js";
import { field } from "../ui/form.js";
import { notice, toast } from "../ui/notice.js";
import { table } from "../ui/table.js";
import { checkRepeated, newPasswordFields } from "./passwords.js";

const ROLE_HELP = "An operator tests parts. A technician also edits recipes. An administrator also manages users.";

const nameField = () => field({ name: "name", label: "Name", required: true });
const roleField = (value) =>
  field({ name: "role", label: "Role", value, options: ROLES.map((role) => [role, capital(role)]), help: ROLE_HELP });

/** A button whose dialog changes something, after which the page is drawn afresh. */
const changing = (label, dialog) => h("button", { onclick: async () => (await dialog()) && reload() }, label);

export default async function ({ root, signal }) {
  const [users, tokens] = await Promise.all([api.get("/users", { signal }), api.get("/tokens", { signal })]);
  const columns = (...more) => [
    { title: "Name", class: "wrap", cell: ({ name }) => h("strong", name) },
    { title: "Role", cell: ({ role }) => capital(role) },
    { title: "Added", cell: ({ created_at }) => dateTime(created_at) },
    ...more,
  ];
  const actions = (dialogs) => ({
    title: "",
    cell: (item) =>
      h(
        "div.row.to-right",
        Object.entries(dialogs).map(([label, dialog]) => changing(label, () => dialog(item))),
      ),
  });
  const madeBy = ({ name }) => tokens.filter((token) => token.created_by === name);
  const userActions = actions({
    "Change role": (user) => setRole(user, madeBy(user)),
    "Set password": setPassword,
    Remove: (user) => removeUser(user, madeBy(user)),
  });
  const addedBy = { title: "By", class: "wrap", cell: (token) => token.created_by };
  fill(
    root,
    h("div.heading", h("h1", "Users"), changing("Add user", addUser)),
    h("section.card", table(columns(userActions), users)),
    h(
      "div.heading",
      h("div", h("h2", "API tokens"), h("p.muted", "For programs that use the REST API.")),
      changing("Add token", addToken),
    ),
    h("section.card", table(columns(addedBy, actions({ Revoke: revokeToken })), tokens, "There are no tokens.")),
  );
}

function addUser() {
  const onSubmit = (values) => api.post("/users", checkRepeated(values));
  return ask({ title: "Add a user", submit: "Add", onSubmit }, nameField(), roleField(), newPasswordFields());
}

/** A program that uses one of them would stop. */
function tokensAtStake(text, tokens) {
  const listed = tokens.map(({ name, role }) => `${name} (${role})`).join(", ");
  return listed !== "" && notice("warn", `${text}: ${listed}.`);
}

function setRole({ name, role }, tokens) {
  const onSubmit = (values) => api.put(path`/users/${name}/role`, values);
  return ask(
    { title: `Change the role of ${name}`, submit: "Change", onSubmit },
    roleField(role),
    h("p", "This signs the user out."),
    tokensAtStake("Of the tokens that they made, those with a higher role are revoked", tokens),
  );
}

function setPassword({ name }) {
  const onSubmit = async (values) => {
    await api.put(path`/users/${name}/password`, checkRepeated(values));
    toast(`${name} has a new password.`);
  };
  return ask(
    { title: `Set the password of ${name}`, submit: "Set", onSubmit },
    newPasswordFields(),
    h("p", "This signs the user out."),
  );
}

function removeUser({ name }, tokens) {
  const onSubmit = () => api.delete(path`/users/${name}`);
  return ask(
    { title: `Remove ${name}?`, submit: "Remove", danger: true, onSubmit },
    h("p", "Records and the audit log keep the name."),
    tokensAtStake("The tokens that they made are revoked", tokens),
  );
}

async function addToken() {
  const issued = await ask(
    { title: "Add a token", submit: "Add", onSubmit: (values) => api.post("/tokens", values) },
    nameField(),
    roleField(),
  );
  if (!issued) return false;
  const onfocus = (event) => event.target.select();
  await tell(
    `The token ${issued.name}`,
    field({ name: "token", label: "Copy it now: it is not shown again", value: issued.token, readonly: true, onfocus }),
  );
  return true;
}

function revokeToken({ name }) {
  const onSubmit = () => api.delete(path`/tokens/${name}`);
  return ask(
    { title: `Revoke ${name}?`, submit: "Revoke", danger: true, onSubmit },
    h("p", "Programs that use this token are refused from now on."),
  );
}
