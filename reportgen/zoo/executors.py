"""Where jobs run: in spawned processes, or on a Dask cluster. Few results are held at a time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Protocol

from reportgen import interpreter
from reportgen.errors import InputError, options_as_flags, quoted


@dataclass(frozen=True)
class Lost:
    """A job that gave no result."""

    message: str


class Executor(Protocol):
    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        """Each job with its result or a Lost, as they finish."""

    def close(self) -> None: ...


def attempt(function: Callable[[Any], Any], job: Any) -> Any:
    try:
        with options_as_flags():  # the site reads the same, whoever built it
            return function(job)
    except InputError as error:
        return Lost(str(error))
    except Exception as error:  # noqa: BLE001 - whatever goes wrong may cost only this model
        return Lost(f"It failed unexpectedly, with {type(error).__name__}: {error}")


def _serve(connection: Connection) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the other cores have workers of their own
    interpreter.tune(long_lived=True)
    with suppress(EOFError, OSError):
        while True:
            connection.send(attempt(*connection.recv()))


class LocalPool:
    """
    Each worker has its own pipe, so a death names the job that it cost. ProcessPoolExecutor would
    fail them all. Workers are spawned, since forking after WeasyPrint has loaded can crash.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._workers: dict[Connection, BaseProcess] = {}

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self._workers[ours] = process
        return ours

    def _end(self, connection: Connection) -> int | None:
        process = self._workers.pop(connection)
        process.kill()
        process.join()
        connection.close()
        return process.exitcode

    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        waiting = list(reversed(jobs))
        busy: dict[Any, Any] = {}
        while waiting or busy:
            while waiting and len(busy) < self._size:
                idle = (
                    next((own for own in self._workers if own not in busy), None) or self._start()
                )
                try:
                    idle.send((function, waiting[-1]))
                    busy[idle] = waiting.pop()
                except OSError:  # it died while idle, which is no job's fault
                    self._end(idle)
            for connection in wait(list(busy)):
                assert isinstance(connection, Connection)
                try:
                    result = connection.recv()
                except (EOFError, OSError):
                    result = Lost(
                        f"Its worker process died (exit code {self._end(connection)}), perhaps for "
                        "want of memory. Run again, or with fewer --jobs."
                    )
                yield busy.pop(connection), result

    def close(self) -> None:
        for connection in list(self._workers):
            self._end(connection)


class DaskCluster:
    """Dask moves a dead worker's jobs to another, and gives up on one that kills several."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask. In reportgen's folder, run: pip install '.[dask]'"
            ) from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {quoted(address)} ({error}). Check --scheduler."
            ) from None

    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        waiting = iter(jobs)
        busy: dict[Any, Any] = {}
        finished = self._dask.as_completed(loop=self._client.loop)

        def fill() -> None:
            room = 2 * max(1, sum(self._client.nthreads().values())) - len(busy)
            for job in islice(waiting, max(0, room)):
                future = self._client.submit(attempt, function, job, pure=False)
                busy[future] = job
                finished.add(future)

        try:
            fill()
            for future in finished:
                try:
                    result = future.result()
                except Exception as error:  # noqa: BLE001 - Dask raises many kinds for a lost job
                    result = Lost(f"The cluster lost it, with {type(error).__name__}. Run again.")
                yield busy.pop(future), result
                fill()
        except OSError as error:
            raise InputError(
                f"The Dask scheduler is gone ({error}). Run again to resume."
            ) from None

    def close(self) -> None:
        self._client.close()
