"""Clean files of growing size, against the floor and the peers."""

import sys

from benchmarks.bench import REFERENCES, Row, peak, printed, times
from benchmarks.process import measure

MATRIX_MEGABYTES = 50_000 * 1_000 * 4 / 1e6


def million(bench):
    for share in (1, 50):
        file, work = bench.data(f"1000000-{share / 100}.csv"), f"1M rows, {share}% positive"
        floor, plain, with_pdf, brief = bench.in_turn(
            bench.floor(file),
            bench.report(file),
            bench.report(file, formats="html,pdf,json"),
            bench.report(file, "--detail", "brief", formats="html,pdf,json"),
        )
        yield Row(work, "seconds", [run.seconds for run in plain])
        yield Row(work, "times the floor", times(plain, floor), 1.75)
        yield Row(work, "with the PDF, times the floor", times(with_pdf, floor), 2.5)
        yield Row(work, "with a brief PDF, times the floor", times(brief, floor), 2.2)


def helpers(bench):
    """The command starts helper processes only because this shows that they pay."""
    alone = "from reportgen import __main__, interpreter as i; i.cores = lambda: 1; __main__.run()"
    for formats in ("html,json", "html,pdf,json"):
        command = bench.report(bench.usual(), formats=formats)
        helped, unhelped = bench.in_turn(command, (sys.executable, "-c", alone, *command[3:]))
        yield Row(
            f"1M rows to {formats}", "times that without helpers", times(helped, unhelped), 0.9
        )


def evidently(bench):
    for share in (1, 50):
        file, work = bench.data(f"1000000-{share / 100}.csv"), f"1M rows, {share}% positive"
        ours, theirs = bench.in_turn(
            bench.report(file), bench.peer("evidently_report.py", file, bench.output)
        )
        yield Row(work, "times faster than Evidently", times(theirs, ours))
        yield Row(work, "MB, against Evidently's", peak(ours), round(peak(theirs)))


def areas(bench):
    for share in (1, 50):
        file = bench.data(f"100000-{share / 100}.csv")
        ours = (sys.executable, "-m", "benchmarks.areas", file)
        theirs = bench.peer("rapidstats_areas.py", file)
        ratio = [printed(*theirs) / printed(*ours) for _ in range(bench.rounds)]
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
        bench.floor(bench.usual()),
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
        # With a page to draw, a short search would hide behind the other core's work.
        runs = (bench.report(file, *own, formats="json") for own in ([], ["--discover"]))
        rounds = zip(*bench.in_turn(*runs), strict=True)
        # Noise can make a small difference negative, and the other is divided by it.
        return [max(0.01, searched.seconds - plain.seconds) for plain, searched in rounds]

    usual = added(200_000)
    yield Row("--discover, 200,000 rows of 12 columns", "seconds added", usual, 1)
    growth = [large / small for large, small in zip(added(2_000_000), usual, strict=True)]
    yield Row("The same with 2M rows", "times 200,000", growth, 12)


def counts(bench):
    plain, counted = bench.in_turn(
        bench.report(bench.usual()),
        bench.report(bench.data("counts") / "counts.csv", "--count", "n"),
    )
    work = "A billion rows as a million counts"
    yield Row(work, "times 1M plain rows", times(counted, plain), 2)
    yield Row(work, "memory, times 1M plain rows", peak(counted) / peak(plain), 2)


CASES = (
    million,
    helpers,
    evidently,
    areas,
    ten_million,
    fifty_million,
    classes,
    models,
    search,
    counts,
)
