"""
Processes that are compared run in turn, round after round, and a ratio is the median of the
rounds' own. That cancels the drift of a shared machine.

The rounds' range is a figure's tolerance: it misses its goal only if every round does. With five
rounds, chance does that to a figure that is exactly at its goal one time in 32.
"""

import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.process import ENVIRONMENT, measure, reportgen

REFERENCES = Path(__file__).parent / "references"


class Row(NamedTuple):
    work: str
    what: str
    measured: float | list[float]  # once, or in each round
    most: float | None = None
    least: float | None = None

    @property
    def rounds(self):
        return self.measured if isinstance(self.measured, list) else [self.measured]

    def _is_beyond(self, value):
        return value > (self.most or value) or value < (self.least or value)

    @property
    def missed(self):
        return all(map(self._is_beyond, self.rounds))

    def __str__(self):
        middle, low, high = (pick(self.rounds) for pick in (median, min, max))
        goal = f"≤ {self.most:,g}" if self.most else f"≥ {self.least:,g}" if self.least else ""
        if self._is_beyond(middle):
            goal += " MISSED" if self.missed else ", within the rounds' range"
        spread = f"{_figure(low)} to {_figure(high)}" if self.rounds[1:] else ""
        return f"| {self.work} | {self.what} | {_figure(middle)} | {spread} | {goal} |"


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Bench:
    """This process imports nothing heavy, since a child starts with its parent's peak memory."""

    def __init__(self, folder, rounds, peers):
        self.folder, self.rounds, self.peers = folder, rounds, peers
        self.output = folder / "report"

    def data(self, name):
        if not (own := self.folder / name).exists():
            subprocess.run([sys.executable, "-m", "benchmarks.inputs", own, name], check=True)
        return own / name if "." in name else own

    def report(self, *arguments, **options):
        return reportgen("report", *arguments, "-o", self.output, **options)

    def usual(self):
        return self.data("1000000-0.01.csv")

    def floor(self, file):
        return (sys.executable, REFERENCES / "floor.py", file)

    def peer(self, script, *arguments):
        if not (python := self.peers / "bin" / "python").exists():
            subprocess.run([sys.executable, "-m", "venv", self.peers], check=True)
        install = ["-m", "pip", "install", "--quiet", "-r", REFERENCES / "requirements.txt"]
        subprocess.run([python, *install], check=True)
        return (python, REFERENCES / script, *arguments)

    def in_turn(self, *commands):
        """Each command's runs. A first round warms the caches, and is not counted."""
        rounds = [[measure(*command) for command in commands] for _ in range(self.rounds + 1)]
        return zip(*rounds[1:], strict=True)


def printed(*command):
    return float(subprocess.check_output(command, env=ENVIRONMENT))


def times(runs, others):
    """Returns the ratio of their times in each round."""
    return [run.seconds / other.seconds for run, other in zip(runs, others, strict=True)]


def seconds(runs):
    return median(run.seconds for run in runs)


def peak(runs):
    return max(run.megabytes for run in runs)
