"""A ZeroMQ socket to one life of a worker."""

import asyncio
import itertools
from contextlib import suppress
from typing import Any, cast

import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from station.errors import BadInput
from station.worker import protocol
from station.worker.faults import WorkerLost, WorkerUnfit
from station.worker.keys import StationKeys
from station.worker.process import WorkerProcess

START_TIMEOUT_S = 120.0  # the first import of torch, behind a virus scanner
EXIT_TIMEOUT_S = 2.0
# A worker that does not like a handshake hangs up, so ZeroMQ can name only one of the causes for certain.
_REFUSALS = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
_monitors = itertools.count()


class SocketLink:
    """`peer` is a remote worker's endpoint, or a local worker, which then ends with the link."""

    def __init__(self, peer: str | WorkerProcess, timeout_s: float, needs_cuda: bool, keys: StationKeys | None) -> None:
        self.device: str | None = None
        self._peer = peer
        self._timeout_s = timeout_s
        self._needs_cuda = needs_cuda
        self._keys = keys
        self._sequence = itertools.count(1)
        self._socket: zmq.asyncio.Socket | None = None
        self._monitor: zmq.asyncio.Socket | None = None
        self._ending: asyncio.Future[Any]  # a local worker's exit, or a remote one's refusal

    async def ask(self, cycle: str, request: protocol.Request, effort: float) -> protocol.Reply:
        timeout_s = self._timeout_s * effort
        try:
            socket = self._socket or await self._open()
            async with asyncio.timeout(timeout_s):
                sequence = await self._send(socket, cycle, request)
                return await self._reply(socket, cycle, sequence)
        except TimeoutError:
            if self.device is None and isinstance(self._peer, str):
                raise WorkerUnfit(f"no worker answered at {self._peer} within {timeout_s:.3g} s") from None
            raise WorkerLost(f"it did not answer {type(request).__name__} within {timeout_s:.3g} s") from None
        except zmq.ZMQError as error:
            raise WorkerLost(f"its socket failed: {error}") from error

    async def tell(self, cycle: str, request: protocol.Request) -> None:
        if self._socket:
            with suppress(zmq.ZMQError):
                await self._send(self._socket, cycle, request)

    async def close(self) -> None:
        if self._socket and not self._socket.closed:
            self._ending.cancel()
            if self._monitor:
                self._socket.disable_monitor()
                self._monitor.close(linger=0)
            self._socket.close()
        if isinstance(self._peer, WorkerProcess):
            self._peer.kill()
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(self._peer.exit_status), EXIT_TIMEOUT_S)

    async def _open(self) -> zmq.asyncio.Socket:
        peer = self._peer
        endpoint = peer if isinstance(peer, str) else await _announced_endpoint(peer)
        self._socket = socket = zmq.asyncio.Context.instance().socket(zmq.DEALER)
        # Long enough for a last Close to reach a remote worker; it delays nothing here.
        socket.linger = 100
        socket.maxmsgsize = protocol.MAX_MESSAGE_BYTES
        if self._keys:
            socket.curve_publickey, socket.curve_secretkey = self._keys.own.public, self._keys.own.secret
            socket.curve_serverkey = self._keys.worker
        if isinstance(peer, str):
            # The default address is made from a file descriptor, which the next socket may get before it is free.
            self._monitor = socket.get_monitor_socket(_REFUSALS, f"inproc://refusals-{next(_monitors)}")
            self._ending = asyncio.ensure_future(self._monitor.recv_multipart())
        else:
            self._ending = asyncio.wrap_future(peer.exit_status)
        socket.connect(endpoint)
        return socket

    async def _send(self, socket: zmq.asyncio.Socket, cycle: str, request: protocol.Request) -> int:
        sequence = next(self._sequence)
        try:
            frames = protocol.encode(request, cycle, sequence)
        except ValueError as error:
            raise BadInput(f"too much data for the worker: {error}") from error
        await socket.send_multipart(frames, zmq.DONTWAIT, copy=False)
        return sequence

    async def _reply(self, socket: zmq.asyncio.Socket, cycle: str, sequence: int) -> protocol.Reply:
        try:
            while True:
                frames = await self._receive(socket)
                envelope = protocol.read_envelope(frames)
                # Anything else answers a request that was cancelled, or one that wanted no answer.
                if (envelope.cycle, envelope.sequence) == (cycle, sequence):
                    break
            reply = cast(protocol.Reply, protocol.read_body(envelope, frames))
        except (ValueError, MemoryError) as error:
            raise WorkerUnfit(f"the worker's reply cannot be read: {error}") from error
        if self._needs_cuda and not envelope.device.startswith("cuda"):
            raise WorkerUnfit(f"CUDA was asked for, but the worker runs on {envelope.device}")
        self.device = envelope.device
        return reply

    async def _receive(self, socket: zmq.asyncio.Socket) -> list[bytes]:
        receiving = asyncio.ensure_future(socket.recv_multipart())
        try:
            await asyncio.wait([receiving, self._ending], return_when=asyncio.FIRST_COMPLETED)
        finally:
            receiving.cancel()
        if receiving.cancelled():
            raise self._ended()
        return receiving.result()

    def _ended(self) -> WorkerLost | WorkerUnfit:
        if not isinstance(self._peer, str):
            return WorkerLost("its process ended")
        if self.device is not None or self._ending.cancelled():  # it answered before, so a new link may do
            return WorkerLost("it broke off the connection")
        if parse_monitor_message(self._ending.result())["event"] == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            why = "does not admit this station: copy the station's .key file into the worker's station_keys_dir"
        elif self._keys:
            why = "hung up in the handshake: worker_key_file is not its key, or it runs without keys"
        else:
            why = "hung up in the handshake: if it runs with keys, set key_file and worker_key_file under [worker]"
        return WorkerUnfit(f"the worker at {self._peer} {why}")


async def _announced_endpoint(process: WorkerProcess) -> str:
    try:
        line = await asyncio.wait_for(asyncio.wrap_future(process.announcement), START_TIMEOUT_S)
    except TimeoutError:
        raise WorkerUnfit(f"the worker did not start within {START_TIMEOUT_S:.0f} s") from None
    if not line:
        raise WorkerLost("its process ended while starting")
    if not line.startswith("tcp://"):
        raise WorkerUnfit(f"the worker cannot start: {line}")
    return line
