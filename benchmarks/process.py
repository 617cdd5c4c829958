"""Times one whole process, from its start to its exit."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

# Compiled modules are kept, as they are for anyone who has installed a package.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | {
    "DO_NOT_TRACK": "1"
}
MOST_BYTES = 8e9  # a run that takes more is stopped


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command):
    """Memory is the kernel's exact peak of one process, or the sampled total of all if higher."""
    start, totals, ended = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=ENVIRONMENT
    )

    def sample(parent):
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                totals.append(sum(p.memory_info().rss for p in (parent, *parent.children())))
                if totals[-1] > MOST_BYTES:
                    process.kill()

    threading.Thread(target=sample, args=[psutil.Process(process.pid)], daemon=True).start()
    with process.stderr:
        told = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    ended.set()
    if process.returncode:
        sys.exit(f"{process.args} ended with {process.returncode}: {told.decode()}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, max(*totals, peak) / 1e6)


def reportgen(*arguments, formats="html,json"):
    return (sys.executable, "-m", "reportgen", *arguments, "-f", formats)
