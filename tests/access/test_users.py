import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from station.access import logins as logins_module
from station.access.logins import Logins
from station.access.roles import Role
from station.access.tokens import Tokens
from station.access.users import Users
from station.errors import BadInput, Conflict, NotFound
from station.records.audit import read_entries

pytestmark = pytest.mark.usefixtures("quick_hashes")
PASSWORD = "a long password"


@pytest.fixture
def users(store):
    users = Users(store)
    users.add("admin", Role.ADMINISTRATOR, PASSWORD, "test")
    users.add("Prüfer", Role.TECHNICIAN, PASSWORD, "admin")
    return users


@pytest.fixture
def logins(store, users):
    return Logins(store, 3600)


def test_a_name_is_the_same_in_any_case_and_composition(users, logins):
    typed = unicodedata.normalize("NFD", "PRÜFER ")
    assert logins.open(typed, PASSWORD, "here").identity.name == "Prüfer"
    with pytest.raises(Conflict):
        users.add("prüfer", Role.OPERATOR, PASSWORD, "admin")


@pytest.mark.parametrize(
    "name", ["", " a", "a ", "a/b", "..", "(panel)", "token:mes", "a\n", "<b>", "x" * 65, "\udcff"]
)
def test_a_name_cannot_pass_for_something_else(users, name):
    with pytest.raises(BadInput, match="a name starts"):
        users.add(name, Role.OPERATOR, PASSWORD, "admin")


@pytest.mark.parametrize("password", ["", "1234567", "x" * 257])
def test_a_password_has_a_stated_length(users, password):
    with pytest.raises(BadInput, match="8 to 256"):
        users.set_password("admin", password, "admin")


def test_a_login_expires(store, users):
    now_s = [1000.0]
    logins = Logins(store, 60, lambda: now_s[0])
    token = logins.open("admin", PASSWORD, "here").token
    now_s[0] = 1059
    assert logins.identify(token).role is Role.ADMINISTRATOR
    now_s[0] = 1060
    assert logins.identify(token) is None


@pytest.mark.parametrize(
    "change",
    [
        lambda users: users.set_password("prüfer", "another password", "admin"),
        lambda users: users.set_role("prüfer", Role.OPERATOR, "admin"),
        lambda users: users.remove("prüfer", "admin"),
    ],
)
def test_a_change_ends_that_users_logins_only(users, logins, change):
    theirs, other = (logins.open(name, PASSWORD, "here").token for name in ("Prüfer", "admin"))
    change(users)
    assert logins.identify(theirs) is None
    assert logins.identify(other)


def test_a_password_that_changes_during_its_check_opens_no_login(users, logins, monkeypatch):
    def slow_check(*_):
        users.set_password("admin", "another password", "admin")
        return True

    monkeypatch.setattr(logins_module, "password_matches", slow_check)
    assert logins.open("admin", PASSWORD, "here") is None


def test_the_last_administrator_stays_and_keeps_their_login(users, logins):
    token = logins.open("admin", PASSWORD, "here").token
    with pytest.raises(Conflict, match="last administrator"):
        users.remove("admin", "admin")
    with pytest.raises(Conflict, match="last administrator"):
        users.set_role("admin", Role.TECHNICIAN, "admin")
    assert logins.identify(token).role is Role.ADMINISTRATOR


def test_two_administrators_cannot_remove_each_other(users):
    users.set_role("Prüfer", Role.ADMINISTRATOR, "admin")
    with ThreadPoolExecutor() as pool:
        removals = [pool.submit(users.remove, name, "test") for name in ("admin", "Prüfer")]
    assert sorted(type(each.exception()).__name__ for each in removals) == ["Conflict", "NoneType"]
    assert users.has_administrator()


def test_a_token_has_its_role_until_it_is_revoked(store):
    tokens = Tokens(store)
    secret = tokens.add("mes", Role.OPERATOR, "admin").token
    assert (tokens.identify(secret).name, tokens.identify(secret).role) == ("token:mes", Role.OPERATOR)
    tokens.revoke("MES", "admin")
    assert tokens.identify(secret) is None
    with pytest.raises(NotFound):
        tokens.revoke("mes", "admin")


def test_a_token_outlives_neither_its_maker_nor_their_role(store, users):
    tokens = Tokens(store)
    users.set_role("Prüfer", Role.ADMINISTRATOR, "admin")
    secrets = {role.value: tokens.add(role, role, "Prüfer").token for role in Role}
    secrets["second-hand"] = tokens.add("second-hand", Role.OPERATOR, "token:administrator").token
    secrets["another's"] = tokens.add("another's", Role.ADMINISTRATOR, "admin").token

    def working():
        return {name for name, secret in secrets.items() if tokens.identify(secret)}

    users.set_role("prüfer", Role.TECHNICIAN, "admin")
    assert working() == set(secrets) - {"administrator"}
    with pytest.raises(Conflict, match="revoked"):  # a request that was already under way
        tokens.add("late", Role.OPERATOR, "token:administrator")
    users.remove("prüfer", "admin")
    users.add("Prüfer", Role.ADMINISTRATOR, PASSWORD, "admin")
    assert working() == {"another's"}
    with store.reading("read") as connection:
        assert read_entries(connection, action="token.revoke").items[0].detail == "its maker Prüfer was removed"


def test_all_is_audited_and_no_secret_reaches_the_disk(store, users, logins, tmp_path):
    login = logins.open("admin", PASSWORD, "here").token
    logins.open("admin", "wrong password", "here")
    logins.open("typed-in-the-wrong-box", PASSWORD, "here")
    logins.close(login)
    token = Tokens(store).add("mes", Role.OPERATOR, "admin").token
    Tokens(store).revoke("mes", "admin")
    users.set_role("Prüfer", Role.OPERATOR, "admin")
    users.set_password("Prüfer", PASSWORD, "admin")
    users.remove("Prüfer", "admin")

    with store.reading("read") as connection:
        entries = read_entries(connection).items[::-1]
    assert [(each.action, each.subject) for each in entries] == [
        ("user.add", "admin"),
        ("user.add", "Prüfer"),
        ("login", "admin"),
        ("login.failed", "admin"),
        ("login.failed", "(unknown)"),
        ("logout", "admin"),
        ("token.add", "mes"),
        ("token.revoke", "mes"),
        ("user.role", "Prüfer"),
        ("user.password", "Prüfer"),
        ("user.remove", "Prüfer"),
    ]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("records.sqlite*"))
    assert b"$argon2id$" in stored
    for secret in (PASSWORD, "wrong password", "typed-in-the-wrong-box", login, token):
        assert secret.encode() not in stored
