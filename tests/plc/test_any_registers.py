"""Whatever a PLC writes, it becomes an order that the desk takes or refuses, and the echo is what was written."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from station.errors import Refused
from station.plc import registers
from station.plc.signals import Reading
from station.service.desk import Desk
from station.service.orders import Order
from station.service.settings import StationSettings

WORDS = st.integers(0, 0xFFFF) | st.sampled_from([0x4142, 0x2020, 0x4100, 0x7F80, 0x7FC0, 0xFFFF])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(WORDS, min_size=76, max_size=76), st.sampled_from(["high-first", "low-first"]))
def test_any_holding_registers(words, word_order):
    inputs = registers.unpack_inputs(words + [0] * 24, word_order)
    written = b"".join(word.to_bytes(2) for word in words[registers.SERIAL]).partition(b"\0")[0]
    echo = registers.pack_reading(Reading(serial=inputs.serial), word_order)[registers.SERIAL]
    assert b"".join(word.to_bytes(2) for word in echo) == written.ljust(64, b"\0")
    with suppress(Refused):
        order = Order("modbus", inputs.serial, inputs.recipe, batch=inputs.batch, conditions=inputs.conditions)
        taken = Desk(StationSettings()).complete(order)
        assert (taken.serial + taken.batch).isascii()
        assert (taken.serial + taken.batch).isprintable()
