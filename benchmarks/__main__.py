"""
Time and memory against the floor and the peers. Run: python -m benchmarks

The processes that are compared run in turn, round after round, and a ratio is the median of the
rounds' own. That cancels the drift of a shared machine.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.process import ENVIRONMENT, measure, reportgen

REFERENCES = Path(__file__).parent / "references"
MATRIX_MEGABYTES = 50_000 * 1_000 * 4 / 1e6


class Row(NamedTuple):
    work: str
    what: str
    value: float
    most: float | None = None
    least: float | None = None

    @property
    def missed(self):
        return self.value > (self.most or self.value) or self.value < (self.least or self.value)

    def __str__(self):
        goal = f"≤ {self.most:,g}" if self.most else f"≥ {self.least:,g}" if self.least else ""
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"| {self.work} | {self.what} | {value} | {goal}{' MISSED' * self.missed} |"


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
    return median(run.seconds / other.seconds for run, other in zip(runs, others, strict=True))


def seconds(runs):
    return median(run.seconds for run in runs)


def peak(runs):
    return max(run.megabytes for run in runs)


def million(bench):
    for share in (1, 50):
        file, work = bench.data(f"1000000-{share / 100}.csv"), f"1M rows, {share}% positive"
        floor, plain, with_pdf, evidently = bench.in_turn(
            bench.floor(file),
            bench.report(file),
            bench.report(file, formats="html,pdf,json"),
            bench.peer("evidently_report.py", file, bench.output),
        )
        yield Row(work, "seconds", seconds(plain))
        yield Row(work, "times the floor", times(plain, floor), 2)
        yield Row(work, "with the PDF, times the floor", times(with_pdf, floor), 3.5)
        yield Row(work, "times faster than Evidently", times(evidently, plain))
        yield Row(work, "MB, against Evidently's", peak(plain), round(peak(evidently)))


def areas(bench):
    for share in (1, 50):
        file = bench.data(f"100000-{share / 100}.csv")
        ours = (sys.executable, "-m", "benchmarks.areas", file)
        theirs = bench.peer("rapidstats_areas.py", file)
        ratio = median(printed(*theirs) / printed(*ours) for _ in range(bench.rounds))
        work = f"ROC-AUC and AP, 100,000 rows, {share}%"
        yield Row(work, "times faster than rapidstats", ratio, least=100)


def ten_million(bench):
    for share in (1, 50):
        files = (bench.data(f"{rows}-{share / 100}.csv") for rows in (10**6, 10**7))
        small, large = bench.in_turn(*map(bench.report, files))
        yield Row(f"10M rows, {share}% positive", "times 1M", times(large, small), 5)
        yield Row(f"10M rows, {share}% positive", "MB", peak(large), 1_000)


def fifty_million(bench):
    for share in (1, 50):
        file, work = bench.data(f"50000000-{share / 100}.parquet"), f"50M rows, {share}% positive"
        run = measure(*bench.report(file))
        oracle = (REFERENCES / "sklearn_values.py", file, bench.output / "report.json")
        yield Row(work, "seconds", run.seconds)
        yield Row(work, "MB", run.megabytes, 4_000)
        yield Row(work, "furthest from scikit-learn", printed(sys.executable, *oracle), 1e-9)


def classes(bench):
    folder = bench.data("classes")
    floor, *both = bench.in_turn(
        bench.floor(bench.data("1000000-0.01.csv")),
        bench.report(folder / "scores.parquet"),
        bench.report(folder / "scores.npy", "--labels", folder / "truth.npy"),
    )
    for kind, runs in zip(("Parquet", ".npy"), both, strict=True):
        work = f"1,000 classes, {kind}"
        yield Row(work, "times the floor", times(runs, floor), 20)
        yield Row(work, "memory, times the matrix", peak(runs) / MATRIX_MEGABYTES, 3)
    size = (bench.output / "report.html").stat().st_size / 1e6
    yield Row("1,000 classes", "MB of HTML", size, 2)


def models(bench):
    files = sorted(bench.data("models").iterdir())
    one, ten = bench.in_turn(
        *(bench.report(*own, "--slice", "region") for own in (files[:1], files))
    )
    yield Row("10 models, 1M rows, 20 slices", "times one model", times(ten, one), 10)


def search(bench):
    def added(rows):
        file = bench.data("search") / f"{rows}.csv"
        plain, searched = bench.in_turn(*(bench.report(file, *own) for own in ([], ["--discover"])))
        return seconds(searched) - seconds(plain)

    usual = added(200_000)
    yield Row("--discover, 200,000 rows of 12 columns", "seconds added", usual, 1)
    yield Row("The same with 2M rows", "times 200,000", added(2_000_000) / usual, 12)


def counts(bench):
    plain, counted = bench.in_turn(
        bench.report(bench.data("1000000-0.01.csv")),
        bench.report(bench.data("counts") / "counts.csv", "--count", "n"),
    )
    work = "A billion rows as a million counts"
    yield Row(work, "times 1M plain rows", times(counted, plain), 2)
    yield Row(work, "memory, times 1M plain rows", peak(counted) / peak(plain), 2)


CASES = {
    case.__name__: case
    for case in (million, areas, ten_million, fifty_million, classes, models, search, counts)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=CASES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="their own venv")
    options = parser.parse_args()
    missed = False
    print("| Work | Measure | Measured | Goal |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.rounds, options.peers)
        for name in options.only or CASES:
            for row in CASES[name](bench):
                print(row, flush=True)
                missed |= row.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
