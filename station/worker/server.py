"""The worker process. Importing this module imports torch."""

import asyncio
import gc
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch
import zmq
from threadpoolctl import threadpool_limits
from zmq.auth.base import Authenticator

from station.codec import Frame
from station.worker import protocol
from station.worker.faults import WorkerFault
from station.worker.keys import WorkerKeys
from station.worker.protocol import Failure
from station.worker.service import Service
from station.worker.settings import Device, endpoint

MAX_THREADS = 4  # the matrices are small, and a container may see many more cores than it may use
_POLL_MS = 200  # on Windows, Ctrl-C is only seen between polls
_BUSY_POLL_MS = 5  # while a long request is under way
_MAX_ERROR_CHARS = 2000


def run(
    address: str,
    device: Device,
    on_ready: Callable[[str], None],
    keys: WorkerKeys | None = None,
    on_alive: Callable[[], None] = lambda: None,
) -> None:
    """Be the worker until interrupted. `on_ready` is given the address, and `on_alive` is called between requests."""
    with Server(address, device, keys) as server:
        _share_cores()
        gc.freeze()  # a full collection over torch's objects would hold up the laser
        on_ready(server.address)
        try:
            server.serve(threading.Event(), on_alive)
        except KeyboardInterrupt:
            if server.busy:
                os._exit(0)  # Python would wait for the teaching, which can take an hour and saves nothing
            raise


class Server:
    """Answers cycles at once. Teaching and reviews take turns in a second thread, so that no cycle waits for them."""

    def __init__(self, address: str, device: Device, keys: WorkerKeys | None = None) -> None:
        bound = endpoint(address, has_keys=keys is not None)
        self.service = Service(device)
        self._background = ThreadPoolExecutor(1, "long-requests")
        self._long: deque[tuple[bytes, Future[list[bytes]]]] = deque()
        self._socket: zmq.SyncSocket = zmq.Context().socket(zmq.ROUTER)
        self._socket.linger = 0
        self._socket.maxmsgsize = protocol.MAX_MESSAGE_BYTES
        # Served by this class's loop: pyzmq's own thread takes an event loop that ZeroMQ cannot use on Windows.
        self._gate = Authenticator(self._socket.context)
        self._gate.start()
        if keys:
            self._gate.configure_curve_callback(credentials_provider=keys)
            self._socket.curve_publickey, self._socket.curve_secretkey = keys.own.public, keys.own.secret
            self._socket.curve_server = True
        try:
            self._socket.bind(bound)
        except zmq.ZMQError as error:
            self._socket.context.destroy()
            raise WorkerFault(f"the worker cannot listen at {bound}: {error}") from error
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self._background.shutdown(wait=False, cancel_futures=True)
        self._socket.context.destroy()

    @property
    def busy(self) -> bool:
        """Whether a teaching or a review is under way."""
        return bool(self._long)

    def serve(self, stop: threading.Event, on_alive: Callable[[], None] = lambda: None) -> None:
        poller = zmq.Poller()
        for socket in (self._socket, self._gate.zap_socket):
            poller.register(socket, zmq.POLLIN)
        while not stop.is_set():
            on_alive()
            waiting = dict(poller.poll(_BUSY_POLL_MS if self._long else _POLL_MS))
            if self._gate.zap_socket in waiting:
                asyncio.run(self._gate.handle_zap_message(self._gate.zap_socket.recv_multipart()))
            if self._socket in waiting:
                # Not copied: running out of memory here, rather than in `respond`, would end the worker.
                sender, *frames = self._socket.recv_multipart(copy=False)
                self._take(sender.bytes, [frame.buffer for frame in frames])
            while self._long and self._long[0][1].done():
                station, reply = self._long.popleft()
                self._socket.send_multipart([station, *reply.result()])

    def _take(self, station: bytes, frames: Sequence[Frame]) -> None:
        if not _is_long(frames):
            self._socket.send_multipart([station, *self.respond(station, frames)])
            return
        # A station asks for one thing at a time, so it has given up on whatever of its own still waits.
        self._long = deque((whose, reply) for whose, reply in self._long if whose != station or not reply.cancel())
        self._long.append((station, self._background.submit(self.respond, station, frames)))

    def respond(self, station: bytes, frames: Sequence[Frame]) -> list[bytes]:
        cycle, sequence = "", 0
        try:
            envelope = protocol.read_envelope(frames)
            cycle, sequence = envelope.cycle, envelope.sequence
            reply = self.service.answer(station, cycle, protocol.read_body(envelope, frames))
            return protocol.encode(reply, cycle, sequence, self.service.device_name)
        except Exception as error:  # other stations' parts depend on this process, whatever one of them sends
            failure = Failure("message", (str(error) or type(error).__name__)[:_MAX_ERROR_CHARS])
            return protocol.encode(failure, cycle, sequence, self.service.device_name)


def _is_long(frames: Sequence[Frame]) -> bool:
    try:
        return protocol.read_envelope(frames).kind in protocol.LONG_KINDS
    except ValueError:
        return False


def _share_cores() -> None:
    """Leave a core to the station. torch's own count, which follows OMP_NUM_THREADS, is never exceeded."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    threads = max(1, min(cores - 1, torch.get_num_threads(), MAX_THREADS))
    torch.set_num_threads(threads)
    threadpool_limits(threads)
