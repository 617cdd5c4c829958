"""Where jobs run: in spawned processes, unless on a cluster. Few results are held at a time."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from itertools import islice
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, Protocol

import pebble

from reportgen import interpreter
from reportgen.errors import InputError, option, options_as_flags

JOBS_FOR_EACH_WORKER = 2  # one running and one waiting, so that none stands idle


@dataclass(frozen=True)
class JobFailure:
    """A job that gave no result."""

    message: str


class Executor(Protocol):
    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        """Yields each job with its result or a JobFailure, as they finish."""

    def close(self) -> None: ...


def attempt(function: Callable[[Any], Any], job: Any) -> Any:
    """Returns the job's result, or a JobFailure for whatever it raises."""
    try:
        with options_as_flags():  # the site reads the same, whoever built it
            return function(job)
    except InputError as error:
        return JobFailure(str(error))
    except Exception as error:  # noqa: BLE001 - whatever goes wrong may cost only this model
        return JobFailure(f"It failed unexpectedly, with {type(error).__name__}: {error}")


class NoWorkers:
    """Runs the jobs in this process, one after another."""

    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        return ((job, attempt(function, job)) for job in jobs)

    def close(self) -> None:
        pass


def _prepare_worker() -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the other cores have workers of their own
    interpreter.tune(long_lived=True)


class _Worker(SpawnProcess):
    def start(self) -> None:
        """Starts without the caller's script, which spawning would run again in each worker."""
        with interpreter.GLOBAL_STATE_LOCK:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Spawning(SpawnContext):
    Process = _Worker


class LocalPool:
    """
    Worker processes on this machine. In Pebble's pool a worker's death costs only its job, where
    ProcessPoolExecutor would fail them all. They are spawned, since forking after WeasyPrint has
    loaded can crash.
    """

    def __init__(self, size: int) -> None:
        context: Any = _Spawning()
        self._pool = pebble.ProcessPool(size, initializer=_prepare_worker, context=context)
        self._room = JOBS_FOR_EACH_WORKER * size

    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        waiting = iter(jobs)
        busy: dict[futures.Future[Any], Any] = {}
        while True:
            for job in islice(waiting, self._room - len(busy)):
                busy[self._pool.schedule(attempt, (function, job))] = job
            if not busy:
                return
            for future in futures.wait(busy, return_when=futures.FIRST_COMPLETED).done:
                yield busy.pop(future), _result(future)

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()


def _result(future: futures.Future[Any]) -> Any:
    try:
        return future.result()
    except pebble.ProcessExpired as death:
        with options_as_flags():
            return JobFailure(
                f"Its worker process died (exit code {death.exitcode}), perhaps for want of "
                f"memory. Run again, or with fewer {option('jobs')}."
            )
    except futures.BrokenExecutor:
        raise InputError(
            "A worker process died as it started, perhaps for want of memory. Run again to "
            f"resume, or with fewer {option('jobs')}."
        ) from None
