"""API tokens, for programs. Whoever makes one has seen its secret, so it lasts no longer than their role."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.exc import IntegrityError

from station.access.credentials import checked_name, digest, key_of, new_secret
from station.access.roles import Identity, Role
from station.access.tables import tokens
from station.errors import Conflict, NotFound
from station.records.audit import add_entry
from station.records.store import Store

PREFIX = "eol_token_"
CALLER = "token:"  # before its name, in records and the audit log


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created_by: str
    created_at: datetime


@dataclass(frozen=True)
class IssuedToken(Token):
    token: str  # shown this once


class Tokens:
    """Calls block."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Token]:
        with self._store.reading("read the tokens") as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.key))
            return [Token(row.name, Role(row.role), row.created_by, row.created_at.replace(tzinfo=UTC)) for row in rows]

    def add(self, name: str, role: Role, who: str) -> IssuedToken:
        secret = new_secret(PREFIX)
        with self._store.transaction("add the token") as connection:
            token = Token(checked_name(name), role, _maker(connection, who), datetime.now(UTC))
            try:
                connection.execute(tokens.insert(), vars(token) | {"key": key_of(name), "digest": digest(secret)})
            except IntegrityError:
                raise Conflict(f"there is already a token {token.name!r}") from None
            add_entry(connection, who, "token.add", token.name, f"as {role}")
        return IssuedToken(**vars(token), token=secret)

    def revoke(self, name: str, who: str) -> None:
        with self._store.transaction("revoke the token") as connection:
            if not _revoke(connection, tokens.c.key == key_of(name), who):
                raise NotFound(f"there is no token {name!r}")

    def identify(self, secret: str) -> Identity | None:
        with self._store.reading("check the token") as connection:
            row = connection.execute(select(tokens).where(tokens.c.digest == digest(secret))).first()
        return Identity(CALLER + row.name, Role(row.role), "token") if row else None


def revoke_made_by(connection: Connection, maker: str, role: Role | None, who: str) -> None:
    """Those of a user's tokens that can do more than the user now may: with no role, all of them."""
    beyond = [each for each in Role if role is None or not role.covers(each)]
    why = f"its maker {maker} " + (f"is now {role}" if role else "was removed")
    _revoke(connection, (tokens.c.created_by == maker) & tokens.c.role.in_(beyond), who, why)


def _revoke(connection: Connection, which: ColumnElement[bool], who: str, why: str = "") -> bool:
    names = connection.scalars(tokens.delete().where(which).returning(tokens.c.name)).all()
    for name in names:
        add_entry(connection, who, "token.revoke", name, why)
    return bool(names)


def _maker(connection: Connection, who: str) -> str:
    """A token that makes another passes its own maker on, or the second would outlive them."""
    if not who.startswith(CALLER):
        return who
    maker = connection.scalar(select(tokens.c.created_by).where(tokens.c.name == who.removeprefix(CALLER)))
    if maker is None:
        raise Conflict(f"{who} has been revoked")
    return maker
