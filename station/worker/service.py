"""Answers requests from the sessions that it holds. It knows nothing of sockets."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import structlog
import torch

from station.erp.problem import Problem
from station.erp.review import review
from station.erp.session import Session
from station.erp.taught import Lesson
from station.radiation.matrix import Radiation
from station.worker.admission import Refused, admit_problem, admit_references, admit_samples
from station.worker.faults import WorkerFault
from station.worker.protocol import (
    Add,
    Close,
    Conclude,
    Conclusion,
    Done,
    Draw,
    Failure,
    Hello,
    Open,
    Reply,
    Request,
    Resume,
    Review,
    Teach,
    Working,
)
from station.worker.settings import Device

if TYPE_CHECKING:
    from station.erp.paper.session import PaperSession

MAX_SESSIONS = 32  # the longest unused goes first; if its station is still there, it sends the samples again
_NUMERICAL = (ArithmeticError, np.linalg.LinAlgError, torch.linalg.LinAlgError)  # type: ignore[attr-defined]

log = structlog.get_logger()


@dataclass
class _Held:
    problem: Problem
    session: "Session | PaperSession"
    samples: int = 0


class Service:
    def __init__(self, device: Device) -> None:
        self._device = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
        if device == "cuda" and self._device != "cuda":
            raise WorkerFault(f"CUDA was asked for, but torch {torch.__version__} finds no CUDA device")
        self.device_name = self._device
        if self._device == "cuda":
            self.device_name += f" ({torch.cuda.get_device_name()})"
            # Loads CUDA and its solvers now, rather than in the first part's time.
            torch.linalg.eigh(torch.eye(2, dtype=torch.float64, device="cuda"))
        self.sessions: OrderedDict[tuple[bytes, str], _Held] = OrderedDict()
        self._matrices: OrderedDict[bytes, Radiation] = OrderedDict()  # the last that each station sent

    def answer(self, station: bytes, cycle: str, request: Request | Reply) -> Reply:
        """Never raises. Two stations may use the same name for a cycle.

        Teaching and reviews touch no session, so another thread may ask for them.
        """
        key = station, cycle
        try:
            return self._answer(key, request)
        except Exception as error:
            if isinstance(request, Open | Add | Resume | Conclude):
                self.sessions.pop(key, None)  # it may be half updated
            if isinstance(error, _NUMERICAL):
                return Failure("numerical", str(error) or type(error).__name__)
            if isinstance(error, ValueError if isinstance(request, Teach) else Refused):
                return Failure("input", str(error))
            log.exception("request failed", cycle=cycle, request=type(request).__name__)
            return Failure("internal", f"{type(error).__name__}: {error}")

    def _answer(self, key: tuple[bytes, str], request: Request | Reply) -> Reply:
        match request:
            case Hello():
                return Done()
            case Open():
                if (problem := self._with_matrix(key[0], request)) is None:
                    return Failure("unknown-cycle", "it no longer held the radiation matrix of this part type")
                admit_problem(problem)
                session = self._session(problem)
                self.sessions[key] = _Held(problem, session)
                if len(self.sessions) > MAX_SESSIONS:
                    self.sessions.popitem(last=False)
                return session.start() or Working()
            case Add() | Resume() | Conclude() | Draw():
                held = self.sessions.get(key)
                if held is None or held.samples != request.held:
                    return Failure("unknown-cycle", "it no longer held the samples of this cycle")
                self.sessions.move_to_end(key)
                if isinstance(request, Conclude):
                    return Conclusion(held.session.conclude())
                if isinstance(request, Draw):
                    return held.session.draw()
                if isinstance(request, Resume):
                    if isinstance(held.session, Session):
                        return Failure("message", "there is nothing to resume")
                    return held.session.resume() or Working()
                admit_samples(held.problem, [request.sample], held.samples)
                held.samples += 1
                return held.session.add(request.sample) or Working()
            case Close():
                self.sessions.pop(key, None)
                return Done()
            case Review():
                admit_problem(request.problem)
                admit_samples(request.problem, request.samples)
                return review(request.problem, request.samples, request.cut_short, self._device)
            case Teach():
                return self._teach(request)
        return Failure("message", f"{type(request).__name__} is not a request")

    def _with_matrix(self, station: bytes, request: Open) -> Problem | None:
        """The problem made whole again; None if the matrix that it names is not here."""
        if not (request.matrix or request.problem.radiation):
            return request.problem
        matrix = request.problem.radiation or self._matrices.get(station)
        if matrix is None or request.matrix not in (None, matrix.digest):
            return None
        self._matrices[station] = matrix
        self._matrices.move_to_end(station)
        if len(self._matrices) > MAX_SESSIONS:
            self._matrices.popitem(last=False)
        return replace(request.problem, radiation=matrix)

    def _session(self, problem: Problem) -> "Session | PaperSession":
        if problem.paper is None:
            return Session(problem, self._device)
        from station.erp.paper.session import PaperSession  # most workers never need GPyTorch

        return PaperSession(problem, problem.paper, self._device)

    def _teach(self, request: Teach) -> Lesson:
        from station.erp.teaching import teach  # most workers never teach, and start sooner without

        problem = request.problem
        admit_problem(problem)
        admit_references(problem, request.references)
        lesson = teach(problem, request.references, request.modes, self._device)
        if not (problem.paper and problem.paper.warm_start):
            return lesson
        from station.erp.paper.survey import pretrain

        return replace(lesson, model=pretrain(problem, problem.paper, lesson.model, self._device))
