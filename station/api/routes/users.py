"""Users, for the administrator."""

from station.access.roles import Role
from station.access.users import User
from station.api.context import Line, TheDoor
from station.api.gate import ADMINISTRATOR, Who, new_router
from station.api.routes.session import NewPassword
from station.records.fields import Frozen

router = new_router("access")


class NewUser(Frozen):
    name: Line
    role: Role
    password: NewPassword


class RoleChange(Frozen):
    role: Role


class PasswordReset(Frozen):
    password: NewPassword


@router.get("/users", openapi_extra=ADMINISTRATOR)
def list_users(door: TheDoor) -> list[User]:
    return door.users.all()


@router.post("/users", openapi_extra=ADMINISTRATOR, status_code=201)
async def add_user(given: NewUser, door: TheDoor, who: Who) -> User:
    return await door.add_user(given.name, given.role, given.password, who.name)


@router.put("/users/{name}/role", openapi_extra=ADMINISTRATOR)
def set_role(name: Line, given: RoleChange, door: TheDoor, who: Who) -> User:
    """Ends the user's logins, and revokes those of their tokens that have a higher role."""
    return door.users.set_role(name, given.role, who.name)


@router.put("/users/{name}/password", openapi_extra=ADMINISTRATOR, status_code=204)
async def set_password(name: Line, given: PasswordReset, door: TheDoor, who: Who) -> None:
    """Ends the user's logins."""
    await door.set_password(name, given.password, who.name)


@router.delete("/users/{name}", openapi_extra=ADMINISTRATOR, status_code=204)
def remove_user(name: Line, door: TheDoor, who: Who) -> None:
    """Also revokes the tokens that the user made."""
    door.users.remove(name, who.name)
