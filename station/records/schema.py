"""The tables. A change here needs a migration, and REVISION set to it."""

import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    text,
)

REVISION = "0004"

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def to_us(moment: datetime) -> int:
    """Moments are stored as microseconds since 1970, which keeps the indexes small."""
    return (moment - _EPOCH) // _MICROSECOND


def from_us(us: int) -> datetime:
    return _EPOCH + us * _MICROSECOND


def serial_key(serial: str) -> str:
    """What serials are matched by. Caps Lock, a stray blank or another input method makes no failed part a new one."""
    return unicodedata.normalize("NFKC", serial).strip().casefold()


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# What many cycles have in common, stored once: a recipe's TOML, and the names and limits of its checks.
texts = Table(
    "texts",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("sha256", LargeBinary, nullable=False, unique=True),
    Column("text", Text, nullable=False),
)

# Each combination that has occurred of the fields with few values. Whichever of them a search names, it picks
# kinds from this small table, and one index then leads straight to the newest cycles of each.
kinds = Table(
    "kinds",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("recipe", String, nullable=False),
    Column("revision", Integer),
    Column("purpose", String, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("verdict", String, nullable=False),
    Column("reason_code", Integer, nullable=False),
    Column("worst_check", String),  # of a failed or inconclusive part
    Column("first_verdict", Boolean, nullable=False),  # on this production part under this recipe
    Index("ix_kinds_recipe", "recipe", "revision"),
)

# What is searched and listed. The three search indexes hold every column that a search tests.
cycles = Table(
    "cycles",
    metadata,
    Column("number", Integer, primary_key=True),  # the order of saving, which no change of the clock upsets
    Column("id", String, nullable=False, unique=True),
    Column("kind", Integer, ForeignKey(kinds.c.number), nullable=False),
    Column("serial", String, nullable=False),
    Column("serial_key", String, nullable=False),
    Column("batch", String),
    Column("started_us", BigInteger, nullable=False),
    Column("ended_us", BigInteger, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("risk", Float),
    Column("reason", Text, nullable=False),
    Column("raw", Boolean, nullable=False),  # it has samples that were not thinned
    Column("surface", LargeBinary),  # its key in `surfaces`
    Index("ix_cycles_kind", "kind", "started_us", "number", "serial_key"),
    Index("ix_cycles_batch", "batch", "kind", "started_us", "number", "serial_key"),
    Index("ix_cycles_serial", "serial_key", "kind", "started_us", "batch"),
    Index("ix_cycles_raw", "started_us", sqlite_where=text("raw = 1")),
)

# The rest of each record, as compressed JSON.
details = Table(
    "details",
    metadata,
    Column("cycle", Integer, ForeignKey(cycles.c.number), primary_key=True),
    Column("recipe_toml", Integer, ForeignKey(texts.c.number), nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# The checks' values once more, in a form that charts read by the thousand.
readings = Table(
    "readings",
    metadata,
    Column("cycle", Integer, ForeignKey(cycles.c.number), primary_key=True),
    Column("layout", Integer, ForeignKey(texts.c.number), nullable=False),
    Column("data", LargeBinary, nullable=False),
)


def _packed(name: str, key: Column[Any]) -> Table:
    """What `station.codec` packs. A row for each frame keeps every value small."""
    position = Column("position", Integer, primary_key=True)
    return Table(name, metadata, key, position, Column("data", LargeBinary, nullable=False))


frames = _packed("frames", Column("cycle", Integer, ForeignKey(cycles.c.number), primary_key=True))  # the samples
field_maps = _packed("field_maps", Column("cycle", Integer, ForeignKey(cycles.c.number), primary_key=True))
surfaces = _packed("surfaces", Column("sha256", LargeBinary, primary_key=True))

# The cycles whose record has a dense scan.
dense_scans = Table(
    "dense_scans",
    metadata,
    Column("cycle", Integer, ForeignKey(cycles.c.number), primary_key=True),
    Column("recipe", String, nullable=False),
    Column("started_us", BigInteger, nullable=False),
    Index("ix_dense_scans_recipe", "recipe", "started_us"),
)

# Cycles that have begun and have no verdict yet.
attempts = Table(
    "attempts",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False),  # a name from `presence`
    Column("record", Text, nullable=False),
)

releases = Table(
    "releases",
    metadata,
    Column("serial_key", String, primary_key=True),
    Column("recipe", String, primary_key=True),
    Column("verdicts", Integer, primary_key=True),  # how many tries the part had; the next one uses the release up
)

# A row for each save, in order. `forwarded` holds the number of the last one that the server has confirmed.
outbox = Table(
    "outbox",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("cycle", Integer, ForeignKey(cycles.c.number), nullable=False),
)
forwarded = Table("forwarded", metadata, Column("number", Integer, nullable=False))

# Triggers refuse to change or delete an entry.
audit = Table(
    "audit",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("at_us", BigInteger, nullable=False, index=True),
    Column("who", String, nullable=False, index=True),
    Column("action", String, nullable=False, index=True),
    Column("subject", String, nullable=False, index=True),
    Column("detail", Text, nullable=False),
)
