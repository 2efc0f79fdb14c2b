import io

import pytest

from station.access.logins import Logins
from station.access.roles import Role
from station.access.tokens import Tokens
from station.cli.arguments.access import ROLES
from station.cli.main import main


@pytest.fixture
def station(tmp_path, monkeypatch, capsys, quick_hashes):
    def run(*words, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([*words, "--data", str(tmp_path)])
        return status, "".join(capsys.readouterr())

    return run


def test_users_are_added_changed_and_removed(station, store):
    assert station("user", "add", "admin", stdin=b"first password\n") == (0, "added admin as administrator\n")
    assert station("user", "add", "shift-a", stdin=b"other password") == (0, "added shift-a as operator\n")
    assert station("user", "role", "shift-a", "technician")[0] == 0
    assert station("user", "list") == (0, "admin\tadministrator\nshift-a\ttechnician\n")
    assert station("user", "password", "admin", stdin="\ufeffsüß und salzig\r\n".encode())[0] == 0
    assert Logins(store, 60).open("admin", "süß und salzig", "here")
    Tokens(store).add("mes", Role.OPERATOR, "shift-a")
    assert station("user", "remove", "shift-a") == (0, "revoked the token mes, which shift-a made\n")
    assert station("user", "list") == (0, "admin\tadministrator\n")


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        (("user", "add", "admin"), b"", "8 to 256 characters"),
        (("user", "add", "admin"), b"\xff\xfe password", "not UTF-8"),
        (("user", "remove", "nobody"), b"", "no user 'nobody'"),
        (("token", "revoke", "nothing"), b"", "no token 'nothing'"),
    ],
)
def test_bad_input_names_its_cause(station, words, stdin, cause):
    status, output = station(*words, stdin=stdin)
    assert status == 2
    assert cause in output


def test_a_token_is_printed_once(station, store):
    secret = station("token", "add", "mes", "--role", "technician")[1].strip()
    assert Tokens(store).identify(secret).role is Role.TECHNICIAN
    listed = station("token", "list")[1]
    assert listed.startswith("mes\ttechnician\t")
    assert secret not in listed
    assert station("token", "revoke", "mes")[0] == 0
    assert Tokens(store).identify(secret) is None


def test_the_command_line_offers_every_role():
    assert tuple(Role) == ROLES
