"""Times one whole process, from its start to its exit."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

# Compiled modules are kept, as they are for anyone who has installed a package.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | {
    "DO_NOT_TRACK": "1"
}


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command, with_children=False):
    """Memory is the kernel's exact peak, or with children the highest of their sampled totals."""
    start, sampled = time.perf_counter(), 0
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    parent = psutil.Process(process.pid)
    while not (ended := os.wait4(process.pid, os.WNOHANG if with_children else 0))[0]:
        with suppress(psutil.NoSuchProcess):
            sampled = max(sampled, sum(p.memory_info().rss for p in (parent, *parent.children())))
        time.sleep(0.05)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    peak = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, max(sampled, peak) / 1e6)


def reportgen(*arguments, formats="html,json"):
    return (sys.executable, "-m", "reportgen", *arguments, "-f", formats)
