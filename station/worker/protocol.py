"""The messages between station and worker. On the wire each is an envelope frame, then its packed body."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, Field

from drivers.arrays import Floats
from station.codec import Frame, pack, unpack
from station.erp.estimate import Advice, Drawing, Estimate, Reviewed
from station.erp.problem import Problem
from station.erp.samples import Sample
from station.erp.taught import Lesson, Reference

VERSION = 3
MAX_JSON_BYTES = 4 << 20
MAX_MESSAGE_BYTES = 8 << 30  # a full scan of 20,000 nodes and 3,200 lines is 1 GB


@dataclass(frozen=True)
class Hello:
    pass


@dataclass(frozen=True)
class Open:
    problem: Problem
    matrix: str | None = None  # the digest of the problem's radiation, if that is left out because it was sent last


@dataclass(frozen=True)
class Add:
    held: int  # how many samples the session must hold already
    sample: Sample


@dataclass(frozen=True)
class Resume:
    held: int


@dataclass(frozen=True)
class Conclude:
    held: int


@dataclass(frozen=True)
class Draw:
    held: int


@dataclass(frozen=True)
class Close:
    pass


@dataclass(frozen=True, eq=False)
class Teach:
    problem: Problem
    references: tuple[Reference, ...]
    modes: Floats | None


@dataclass(frozen=True, eq=False)
class Review:
    problem: Problem
    samples: tuple[Sample, ...]
    cut_short: bool  # the cycle ran out of time


@dataclass(frozen=True)
class Done:
    pass


@dataclass(frozen=True)
class Working:
    """In place of advice that takes long. Each `Resume` does one more step, so no deadline has to span them all."""


@dataclass(frozen=True)
class Conclusion:
    estimate: Estimate | None


@dataclass(frozen=True)
class Failure:
    cause: Literal["message", "unknown-cycle", "numerical", "input", "internal"]
    text: str


Request = Hello | Open | Add | Resume | Conclude | Draw | Close | Teach | Review
Reply = Done | Working | Advice | Conclusion | Drawing | Lesson | Reviewed | Failure
LONG_KINDS = (Teach.__name__, Review.__name__)  # no laser waits for these
_KINDS = {kind.__name__: kind for kind in get_args(Request | Reply)}


class Envelope(BaseModel, frozen=True, strict=True):
    """Unknown fields are let through, so that a peer of another version can be told why it is refused."""

    version: int
    cycle: str = Field(max_length=256)  # empty outside a cycle
    sequence: int  # a reply repeats the cycle and sequence of its request
    kind: str
    device: str = ""  # in every reply, since a remote worker may come back on another device at any time


def encode(body: Request | Reply, cycle: str, sequence: int, device: str = "") -> list[bytes]:
    envelope = Envelope(version=VERSION, cycle=cycle, sequence=sequence, kind=type(body).__name__, device=device)
    frames = [envelope.model_dump_json().encode(), *pack(body)]
    _check_size(frames)
    return frames


def read_envelope(frames: Sequence[Frame]) -> Envelope:
    """Raises ValueError for a malformed envelope."""
    _check_size(frames[:1])
    return Envelope.model_validate_json(bytes(frames[0]))


def read_body(envelope: Envelope, frames: Sequence[Frame]) -> Request | Reply:
    """Raises ValueError for a malformed body or another version."""
    if envelope.version != VERSION:
        raise ValueError(
            f"protocol versions {envelope.version} and {VERSION} do not match: "
            "install the same release for station and worker"
        )
    if envelope.kind not in _KINDS:
        raise ValueError(f"unknown kind of message {envelope.kind!r}")
    _check_size(frames)
    return unpack(_KINDS[envelope.kind], frames[1:])


def _check_size(frames: Sequence[Frame]) -> None:
    if any(len(frame) > MAX_JSON_BYTES for frame in frames[:2]):
        raise ValueError(f"a message's JSON may take at most {MAX_JSON_BYTES:,} bytes")
    if sum(map(len, frames)) > MAX_MESSAGE_BYTES:
        raise ValueError(f"a message may take at most {MAX_MESSAGE_BYTES:,} bytes")
