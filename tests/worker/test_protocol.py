import dataclasses
import json
import threading
import types
import typing

import numpy as np
import pytest
import zmq
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from station.codec import pack, unpack
from station.erp.estimate import Advice
from station.erp.samples import Sweep
from station.worker import protocol
from station.worker.protocol import Add, Done, Failure, Hello, Open, Review

quick = settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


def values(kind):
    """Follows the declared types, so that a new field or action is covered as soon as it is added."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return st.builds(kind, **{name: values(hint) for name, hint in typing.get_type_hints(kind).items()})
    if origin is np.ndarray:
        return hnp.arrays(typing.get_args(args[1])[0], hnp.array_shapes(min_side=0, max_side=3))
    if origin in (types.UnionType, typing.Union):
        return st.one_of(*map(values, args))
    if origin is tuple:
        return st.lists(values(args[0]), max_size=3).map(tuple) if ... in args else st.tuples(*map(values, args))
    return st.from_type(kind)


def assert_same(got, sent):
    assert type(got) is type(sent)
    if dataclasses.is_dataclass(sent):
        for field in dataclasses.fields(sent):
            assert_same(getattr(got, field.name), getattr(sent, field.name))
    elif isinstance(sent, tuple):
        for pair in zip(got, sent, strict=True):
            assert_same(*pair)
    elif isinstance(sent, np.ndarray):
        assert (got.dtype, got.shape, got.tobytes()) == (sent.dtype, sent.shape, sent.tobytes())
        assert got.flags.writeable
    else:
        assert repr(got) == repr(sent)


def decode(frames):
    envelope = protocol.read_envelope(frames)
    return envelope, protocol.read_body(envelope, frames)


@pytest.mark.parametrize("kind", typing.get_args(protocol.Request | protocol.Reply))
@settings(quick, max_examples=25)
@given(data=st.data())
def test_every_message_arrives_as_it_left(kind, data):
    sent, cycle = data.draw(values(kind)), data.draw(st.text(max_size=40))
    envelope, got = decode(protocol.encode(sent, cycle, 7))
    assert (envelope.cycle, envelope.sequence) == (cycle, 7)
    assert_same(got, sent)


def test_arrays_travel_raw_and_little_endian_whatever_their_layout():
    header, raw = pack(Sweep(np.array([1, 9, 258, 9], dtype=">i8")[::2]))
    assert json.loads(header) == {"nodes": {"$array": "int64", "shape": [2]}, "stretch": 1}
    assert raw == bytes([1, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0, 0, 0, 0, 0, 0])


def test_numpy_scalars_arrive_as_plain_numbers(measure):
    got = unpack(Add, pack(Add(np.int64(3), measure(np.int32(5)))))
    assert_same((got.held, got.sample.node), (3, 5))


@pytest.mark.parametrize(
    "frames",
    [
        [],
        [b'{"nodes": {"$array": "object", "shape": [1]}}', bytes(8)],
        [b'{"nodes": {"$array": "int64", "shape": [1000000000000]}}', bytes(8)],
        [b'{"nodes": {"$array": "int64", "shape": "x"}}', bytes(8)],
        [b'{"nodes": {"$array": "int64", "shape": [-1]}}', bytes(8)],
        [b'{"nodes": {"$array": "int64", "shape": [1]}}'],
        [b'{"nodes": {"$array": "int64", "shape": [1]}}', bytes(8), bytes(8)],
        [b'{"nodes": {"$array": "int64", "shape": [1]}, "other": 1}', bytes(8)],
        [b'{"nodes": [1]}'],
        [b"[" * 100_000],
    ],
)
def test_frames_that_do_not_fit_are_refused(frames):
    with pytest.raises(ValueError, match=r"\w"):
        unpack(Sweep, frames)


def test_size_limits_hold_in_both_directions(monkeypatch):
    big = Advice((Sweep(np.arange(1000)),))
    frames = protocol.encode(big, "a", 1)
    monkeypatch.setattr(protocol, "MAX_MESSAGE_BYTES", 4000)
    with pytest.raises(ValueError, match="at most 4,000 bytes"):
        protocol.encode(big, "a", 1)
    with pytest.raises(ValueError, match="at most 4,000 bytes"):
        decode(frames)
    with pytest.raises(ValueError, match="JSON may take at most"):
        decode([b" " * (protocol.MAX_JSON_BYTES + 1)])


@pytest.fixture
def exchange(server):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.connect(server.address)

        def exchange(frames):
            socket.send_multipart(frames)
            return decode(socket.recv_multipart())

        yield exchange


def test_another_version_is_told_so_under_its_own_cycle(exchange):
    envelope = {"version": 99, "cycle": "A", "sequence": 4, "kind": "Novel", "more": 1}
    envelope, reply = exchange([json.dumps(envelope).encode(), b"?"])
    assert (envelope.cycle, envelope.sequence, reply.cause) == ("A", 4, "message")
    assert f"versions 99 and {protocol.VERSION}" in reply.text


def test_a_reply_is_not_a_request(exchange):
    assert exchange(protocol.encode(Done(), "", 1))[1] == Failure("message", "Done is not a request")


def test_long_requests_that_a_station_has_given_up_do_not_pile_up(server, problem, monkeypatch):
    resume, reviewed = threading.Event(), []

    def review(problem, *_):
        resume.wait(30)
        reviewed.append(problem.seed)
        return Done()

    monkeypatch.setattr("station.worker.service.review", review)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.connect(server.address)
        for seed in range(10):
            socket.send_multipart(protocol.encode(Review(dataclasses.replace(problem, seed=seed), (), False), "", seed))
        socket.send_multipart(protocol.encode(Hello(), "", 10))
        assert decode(socket.recv_multipart())[0].sequence == 10
        resume.set()
        while decode(socket.recv_multipart())[0].sequence != 9:
            pass
    assert len(reviewed) <= 2


def test_a_repeated_sample_is_not_counted_twice(exchange, tally, problem, measure):
    exchange(protocol.encode(Open(problem), "A", 1))
    frames = protocol.encode(Add(0, measure(3)), "A", 2)
    assert isinstance(exchange(frames)[1], Advice)
    assert exchange(frames)[1].cause == "unknown-cycle"


@settings(quick, max_examples=200)
@given(data=st.data())
def test_the_server_answers_damaged_frames_and_lives_on(exchange, tally, problem, measure, data):
    frames = protocol.encode(data.draw(st.sampled_from([Open(problem), Add(0, measure(1))])), "A", 1)
    which = data.draw(st.integers(0, len(frames) - 1))
    at, cut = data.draw(st.integers(0, len(frames[which]))), data.draw(st.integers(0, 9))
    frames[which] = frames[which][:at] + data.draw(st.binary(max_size=9)) + frames[which][at + cut :]
    assert isinstance(exchange(frames)[1], Failure | Advice)
    assert exchange(data.draw(st.lists(st.binary(), min_size=1, max_size=4)))[1].cause == "message"
    envelope, reply = exchange(protocol.encode(Hello(), "", 2))
    assert (reply, envelope.device) == (Done(), "cpu")
