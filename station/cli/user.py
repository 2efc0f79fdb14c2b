"""`station user`."""

import argparse
import sys
from getpass import getpass

from station.access.credentials import MAX_PASSWORD_CHARACTERS, checked_name
from station.access.roles import Role
from station.access.tokens import Tokens
from station.access.users import Users
from station.cli.status import Status
from station.errors import BadInput
from station.records.audit import command_line_user
from station.records.store import Store


def run(args: argparse.Namespace) -> Status:
    with Store(args.data) as store:
        users, who = Users(store), command_line_user()
        tokens = Tokens(store).all()
        match args.action:
            case "add":
                role = Role(args.role or (Role.OPERATOR if users.has_administrator() else Role.ADMINISTRATOR))
                user = users.add(checked_name(args.name), role, _new_password(), who)
                print(f"added {user.name} as {user.role}")
            case "list":
                for user in users.all():
                    print(f"{user.name}\t{user.role}")
            case "password":
                users.set_password(args.name, _new_password(), who)
            case "role":
                users.set_role(args.name, Role(args.role), who)
            case "remove":
                users.remove(args.name, who)
        left = Tokens(store).all()
    for token in tokens:
        if token not in left:
            print(f"revoked the token {token.name}, which {token.created_by} made")
    return Status.OK


def _new_password() -> str:
    """Never an argument, which other users of the machine could read."""
    if not sys.stdin.isatty():
        try:
            return sys.stdin.buffer.readline(8 * MAX_PASSWORD_CHARACTERS).decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise BadInput("the password on standard input is not UTF-8 text") from error
    password = getpass("Password: ")
    if getpass("Again: ") != password:
        raise BadInput("the two passwords differ")
    return password
