"""The people who may log in."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.exc import IntegrityError

from station.access.credentials import checked_name, hash_password, key_of
from station.access.roles import Role
from station.access.tables import logins, users
from station.access.tokens import revoke_made_by
from station.errors import Conflict, NotFound
from station.records.audit import add_entry
from station.records.store import Store


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    created_at: datetime


class Users:
    """Calls block."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[User]:
        with self._store.reading("read the users") as connection:
            return [_user(row) for row in connection.execute(select(users).order_by(users.c.key))]

    def has_administrator(self) -> bool:
        with self._store.reading("read the users") as connection:
            return _administrators(connection) > 0

    def add(self, name: str, role: Role, password: str, who: str, *, first: bool = False) -> User:
        """With `first`, only while the station has no administrator."""
        user = User(checked_name(name), role, datetime.now(UTC))
        row = vars(user) | {"key": key_of(name), "password_hash": hash_password(password)}
        with self._store.transaction("add the user") as connection:
            if first and _administrators(connection):
                raise Conflict("the station already has an administrator")
            try:
                connection.execute(users.insert(), row)
            except IntegrityError:
                raise Conflict(f"there is already a user {user.name!r}") from None
            add_entry(connection, who, "user.add", user.name, f"as {role}")
        return user

    def set_password(self, name: str, password: str, who: str) -> None:
        password_hash = hash_password(password)
        with self._store.transaction("change the password") as connection:
            user = _change(connection, name, password_hash=password_hash)
            add_entry(connection, who, "user.password", user.name)

    def set_role(self, name: str, role: Role, who: str) -> User:
        with self._store.transaction("change the role") as connection:
            before = _change(connection, name)
            user = _change(connection, name, role=role)
            _keep_an_administrator(connection, before)
            add_entry(connection, who, "user.role", user.name, f"from {before.role} to {role}")
            revoke_made_by(connection, user.name, role, who)
        return user

    def remove(self, name: str, who: str) -> None:
        with self._store.transaction("remove the user") as connection:
            user = _change(connection, name)
            connection.execute(users.delete().where(users.c.key == key_of(name)))
            _keep_an_administrator(connection, user)
            add_entry(connection, who, "user.remove", user.name)
            revoke_made_by(connection, user.name, None, who)


def _change(connection: Connection, name: str, **values: str) -> User:
    """Ends the user's logins, as every change does."""
    key = key_of(name)
    connection.execute(logins.delete().where(logins.c.user_key == key))
    if values:
        connection.execute(users.update().where(users.c.key == key).values(values))
    row = connection.execute(select(users).where(users.c.key == key)).first()
    if row is None:
        raise NotFound(f"there is no user {name!r}")
    return _user(row)


def _keep_an_administrator(connection: Connection, changed: User) -> None:
    if changed.role is Role.ADMINISTRATOR and not _administrators(connection):
        raise Conflict(f"{changed.name!r} is the last administrator: make another one first")


def _administrators(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(users.c.role == Role.ADMINISTRATOR)) or 0


def _user(row: Row) -> User:  # type: ignore[type-arg]
    return User(row.name, Role(row.role), row.created_at.replace(tzinfo=UTC))
