"""Jobs on a Dask cluster, which is an optional extra."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from reportgen.errors import InputError, option, quoted
from reportgen.zoo.executors import JOBS_FOR_EACH_WORKER, JobFailure, attempt

PATIENCE_SECONDS = 120  # for a cluster that starts its workers on demand


class _RunsWhenUnpickled:
    """A job that is done by unpickling it. The scheduler sees only bytes, so needs no reportgen."""

    def __init__(self, function: Callable[[Any], Any], job: Any) -> None:
        self._arguments = function, job

    def __reduce__(self) -> tuple[Any, ...]:
        return attempt, self._arguments


class _NoClusterError(Exception):
    """Nothing is left to run the jobs."""


class DaskCluster:
    """A Dask cluster, which moves a dead worker's jobs, and gives up on one that kills several."""

    def __init__(self, address: str, warn: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                f"{option('scheduler')} needs Dask. In reportgen's folder, run: "
                "pip install '.[dask]'"
            ) from None
        self._dask: Any = distributed
        self._warn = warn
        self._given_up: JobFailure | None = None
        try:
            self._client = self._dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {quoted(address)} ({error}). "
                f"Check {option('scheduler')}."
            ) from None

    def run(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        waiting = deque(jobs)
        busy: dict[Any, Any] = {}
        try:
            while (waiting or busy) and not self._given_up:
                room = JOBS_FOR_EACH_WORKER * self._wait_for_threads()
                while waiting and len(busy) < room:
                    sealed = pickle.dumps(_RunsWhenUnpickled(function, waiting[0]))
                    future = self._client.submit(pickle.loads, sealed, pure=False)
                    busy[future] = waiting.popleft()
                with self._client.as_current(), suppress(TimeoutError, CancelledError):
                    self._dask.wait(list(busy), timeout=1, return_when="FIRST_COMPLETED")
                for future in [future for future in busy if future.done()]:
                    yield busy.pop(future), _result(future)
        except _NoClusterError as error:
            self._given_up = JobFailure(f"{error} Run again to resume.")
        yield from ((job, self._given_up) for job in (*busy.values(), *waiting))

    def _wait_for_threads(self) -> int:
        """Returns the cluster's number of threads, having waited for a worker if there is none."""
        deadline = None
        while not (threads := self._count_threads()):
            if deadline is None:
                deadline = time.monotonic() + PATIENCE_SECONDS
                self._warn(f"The Dask cluster has no worker. Waiting {PATIENCE_SECONDS} s for one.")
            elif time.monotonic() > deadline:
                raise _NoClusterError(
                    f"The Dask cluster had no worker for {PATIENCE_SECONDS} s. Start one."
                )
            time.sleep(0.2)
        return threads

    def _count_threads(self) -> int:
        with suppress(Exception):  # Dask raises many kinds for a lost connection
            if self._client.status == "running":
                return int(sum(self._client.nthreads().values()))
        raise _NoClusterError("The Dask scheduler is gone. Start it.")

    def close(self) -> None:
        self._client.close()


def _result(future: Any) -> Any:
    try:
        return future.result()
    except (ImportError, AttributeError) as error:  # a job's own errors come back as JobFailure
        return JobFailure(
            f"A worker cannot load reportgen ({error}). Install the same one on each."
        )
    except Exception as error:  # noqa: BLE001 - Dask raises many kinds for a lost job
        if type(error).__name__ == "KilledWorker":
            return JobFailure(
                "Each worker that took it died, perhaps for want of memory. Give them more."
            )
        return JobFailure(
            f"The cluster lost it, with {type(error).__name__}. See its logs, and run again."
        )
