"""
How reportgen shares a machine and a process: the cores that it may use, a lock that survives a
fork, and settings for a process of its own. A program that imports it keeps its own settings.
"""

import atexit
import gc
import logging  # noqa: F401 - see the end of this file
import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

# Held while changing what the whole process shares, such as matplotlib's settings, or importing
# matplotlib late. A fork waits for it, so no child starts amid such a change. There is only one, so
# no two can deadlock.
GLOBAL_STATE_LOCK = threading.RLock()

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_is_tuned = False


def restart_if_ascii() -> None:
    """Restarts Python as UTF-8 in an ASCII locale, where it can name no Korean file or column."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def cores() -> int:
    """Returns how many cores this process can keep busy, by its affinity and any CPU quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *map(math.ceil, _cpu_quotas())])


def _cpu_quotas() -> Iterator[float]:
    """Yields the quota, in cores, of this process's control group and of each one above it."""
    try:
        lines = os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines()
    except OSError:  # not Linux
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers:  # cgroup v2
            root, files = _CGROUP_ROOT, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = _CGROUP_ROOT / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):  # a container may see its own group only as the root
            with suppress(OSError, ValueError):  # no quota is "max" in v2, and -1 in v1
                text = " ".join((root / group / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield quota / period


def is_ours() -> bool:
    """Returns whether this process is reportgen's own, and not a program that imports it."""
    return _is_tuned


def tune(long_lived: bool = False) -> None:
    """Marks this process as reportgen's own, and sets its collector, threads and allocator."""
    global _is_tuned
    _is_tuned = True
    # Imports and page layout make millions of objects, and little garbage. At Python's usual pace
    # the collector searches them over and over, and once more on the way out.
    gc.set_threshold(100_000 if long_lived else 1_000_000, 5, 5)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # no sum is long enough to gain from more
    # Arrow's own allocator takes nearly twice the memory for a wide table.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _unlock_cached_properties() -> None:
    """Before Python 3.12 each has one lock for all instances, which another thread may hold."""
    modules = [own for name, own in list(sys.modules.items()) if name.startswith("reportgen.")]
    classes = {c for own in modules if own for c in vars(own).values() if isinstance(c, type)}
    for attribute in (value for own in classes for value in vars(own).values()):
        if isinstance(attribute, cached_property):
            vars(attribute)["lock"] = threading.RLock()


if sys.platform != "win32":
    # A fork takes the lock of `logging` too, which the holder of ours may need before it lets go.
    # The hook that was registered last runs first, so `logging` is imported above.
    os.register_at_fork(
        before=GLOBAL_STATE_LOCK.acquire,
        after_in_parent=GLOBAL_STATE_LOCK.release,
        after_in_child=GLOBAL_STATE_LOCK.release,
    )
    if sys.version_info < (3, 12):
        os.register_at_fork(after_in_child=_unlock_cached_properties)
