"""Q-DAS DFQ. A recipe is a part, and each of its checks a characteristic.

A characteristic has one pair of limits, so a check whose limits changed goes on as a new one, and every value
stays with the limits that it was judged by.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import count

from station.records.queries import Filter
from station.records.record import Check, CycleRecord, Purpose
from station.records.series import Characteristic
from station.records.store import Store

_LONGEST = {1001: 30, 1002: 80, 2001: 20, 2002: 80, 2142: 20, 6: 14, 9: 255, 14: 40}  # by key


def one_population(store: Store, where: Filter) -> Filter:
    """The format cannot tell a master or a simulated part from a product. Real parts go first, if there are any."""
    where = where.model_copy(update={"purpose": where.purpose or Purpose.PRODUCTION})
    real = where.model_copy(update={"simulated": False})
    return real if where.simulated is None and store.search(real, limit=1).items else where


def dfq_lines(read: Callable[[Filter], Iterator[CycleRecord]], where: Filter) -> Iterator[str]:
    """Reads the cycles twice, since the file opens with the number of characteristics."""
    parts: dict[str, dict[Characteristic, None]] = defaultdict(dict)
    for record in read(where):
        for check in _results(record):
            parts[record.recipe][Characteristic.of(check)] = None

    yield f"K0100 {sum(map(len, parts.values()))}\r\n"
    numbers = count(1)
    for part, (recipe, characteristics) in enumerate(parts.items(), 1):
        yield _lines(part, _texts({1001: recipe, 1002: recipe}))
        index = {characteristic: next(numbers) for characteristic in characteristics}
        for characteristic, number in index.items():
            yield _lines(number, _texts(_description(characteristic, number)))
        for record in read(where.model_copy(update={"recipe": recipe})):
            yield _values(record, index)


def _results(record: CycleRecord) -> list[Check]:
    return [check for check in record.checks if check.value is not None and record.verdict.judges_part]


def _description(check: Characteristic, number: int) -> dict[int, object]:
    return {
        2001: number,
        2002: check.name,
        2022: 3,
        2110: check.lower_limit,
        2111: check.upper_limit,
        2142: check.unit,
    }


def _values(record: CycleRecord, index: dict[Characteristic, int]) -> str:
    fields = {
        2: 0,  # valid
        4: f"{record.started_at.astimezone():%d.%m.%Y/%H:%M:%S}",  # the format knows only local time
        6: record.batch and f"#{record.batch}",
        9: record.serial if len(record.serial) > _LONGEST[14] else None,
        14: record.serial,
    }
    shared = _texts(fields)
    # A cycle that was stored since the first reading may have a check that the file has not announced.
    numbered = ((index.get(Characteristic.of(check)), check.value) for check in _results(record))
    return "".join(_lines(number, {1: str(value)} | shared) for number, value in numbered if number)


def _lines(index: int, texts: dict[int, str]) -> str:
    return "".join(f"K{key:04}/{index} {text}\r\n" for key, text in texts.items() if text)


def _texts(fields: Mapping[int, object]) -> dict[int, str]:
    return {key: _text(value)[: _LONGEST.get(key)] for key, value in fields.items() if value is not None}


def _text(value: object) -> str:
    """Control characters separate lines and fields, and the file's alphabet is Windows-1252."""
    text = str(value)
    if not text.isprintable():
        text = "".join(each if each.isprintable() else " " for each in text)
    return text.strip().encode("cp1252", errors="backslashreplace").decode("cp1252")
