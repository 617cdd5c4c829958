"""As a guest in other programs: within their quotas, their pools of workers and their forks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen import interpreter
from tests.support import TINY, write

V1 = "4:cpuset:/ / 3:cpu,cpuacct:/docker/abc / 0::/"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "5000 50000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
        ("0::/", {"cpu.max": "nonsense"}, 8),
        ("0::/pod/box", {"pod/box/cpu.max": "500000 100000", "pod/cpu.max": "300000 100000"}, 3),
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "other/cpu.max": "100000 100000"}, 8),
        (V1, v1("cpu/docker/abc", "300000"), 3),
        (V1, v1("cpu", "200000"), 2),  # a container sees its own group as the root
        (V1, v1("cpu", "-1"), 8),
        (None, {}, 8),
    ],
)
def test_the_cores_are_those_of_the_quota_and_the_affinity(membership, files, cores, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(interpreter, "_OWN_CGROUPS", Path("membership"))
    monkeypatch.setattr(interpreter, "_CGROUP_ROOT", Path("cgroup"))
    if membership:
        write("membership", membership)
    for name, text in files.items():
        write(f"cgroup/{name}", text)
    assert interpreter.cores() == cores


def printed_by(script):
    Path("host.py").write_text(script)
    return subprocess.check_output([sys.executable, "host.py"], text=True, timeout=200).splitlines()


def test_a_zoo_runs_within_a_worker_of_a_pool():
    for name in "ab":
        write(f"zoo/{name}.csv", TINY)
    one, default, two = printed_by("""
import multiprocessing, reportgen

def build(jobs):
    try:
        return len(reportgen.build_zoo("zoo", format="json", jobs=jobs, output=f"{jobs}")["models"])
    except reportgen.InputError as error:
        return error

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(*pool.map(build, [1, None, 2]), sep="\\n")
""")
    assert one == default == "2"
    assert "jobs=1" in two and "ProcessPoolExecutor" in two


# The thread stays where it calls `pause` until a fork has begun.
FORKING = """
import os, signal, sys, threading
import reportgen.interpreter

def fork_during(work):
    is_inside, is_forking = threading.Event(), threading.Event()
    thread = threading.Thread(target=work, args=[lambda: (is_inside.set(), is_forking.wait())])
    os.register_at_fork(before=is_forking.set)
    thread.start()
    is_inside.wait()
    sys.setswitchinterval(100)  # so that the thread goes on only if the fork waits for it
    if not (child := os.fork()):
        signal.alarm(30)  # only so that a hang ends
        again = threading.Thread(target=work, args=[lambda: None])
        work(lambda: None), again.start(), again.join()
        os._exit(0)
    thread.join()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@needs_fork
def test_a_fork_while_another_thread_draws():
    assert printed_by(f"""{FORKING}
import logging, matplotlib
from reportgen.render.figures.drawing import Drawing

def draw(pause):
    # A fork takes the lock of `logging` too, and must not hold it while it waits for this.
    paint = lambda figure: (pause(), logging.getLogger("any"), figure.add_subplot())
    assert "<svg" in Drawing(paint, "a", "", (1, 1), "").svg

fork_during(draw)
""") == ["0"]


@needs_fork
def test_a_fork_while_another_thread_computes_a_cached_property():
    assert printed_by(f"""{FORKING}
from reportgen.analysis.inference.design import Design
from reportgen.analysis.rows.one_vs_rest import OneVsRest
import numpy as np

def compute(pause):
    class Pausing(OneVsRest):
        def __getattribute__(self, name):
            if name == "is_positive" and sys._getframe(2).f_code.co_name == "__get__":
                pause()
            return super().__getattribute__(name)

    Pausing(np.array([True, False]), Design(), None, np.array([0.9, 0.1])).sweep

fork_during(compute)
""") == ["0"]
