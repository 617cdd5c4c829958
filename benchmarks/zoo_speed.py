"""A zoo's time and memory, against a standalone report."""

import shutil

from benchmarks.bench import Row
from benchmarks.process import measure, reportgen


def _zoo(bench, models, formats, is_fresh=True):
    site = bench.folder / "site"
    if is_fresh:
        shutil.rmtree(site, ignore_errors=True)
    return measure(*reportgen("zoo", bench.data(f"zoo-{models}"), "-o", site, formats=formats))


def _hundred(bench, work, formats, most):
    """The zoo is run once, so a ratio's range is that of the standalone runs."""
    (alone,) = bench.in_turn(bench.report(bench.data("zoo-100") / "model_0.csv", formats=formats))
    first, again = _zoo(bench, 100, formats), _zoo(bench, 100, formats, is_fresh=False)
    yield Row(work, "seconds", first.seconds)
    yield Row(work, "MB", first.megabytes)
    yield Row(
        work,
        "each model, in standalone runs",
        [first.seconds / 100 / run.seconds for run in alone],
        most,
    )
    yield Row(
        work,
        "an unchanged rerun, in standalone runs",
        [again.seconds / run.seconds for run in alone],
        1.5,
    )
    return first


def zoo(bench):
    small = yield from _hundred(bench, "A zoo of 100", "html,json", 0.3)
    large = _zoo(bench, 1_000, "html,json")
    yield Row("A zoo of 1,000", "times 100", large.seconds / small.seconds, 11)
    yield Row("A zoo of 1,000", "memory, times 100", large.megabytes / small.megabytes, 1.5)


def zoo_with_pdfs(bench):
    return _hundred(bench, "A zoo of 100, with PDFs", "html,pdf,json", 0.2)


CASES = (zoo, zoo_with_pdfs)
