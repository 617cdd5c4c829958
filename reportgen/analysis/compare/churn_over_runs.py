"""A release's classes and slices against its baseline's on the same rows, where either has runs."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from reportgen.analysis.compare.churn import Tested, places, with_regressions_marked
from reportgen.analysis.diagnostics.slices import SMALL_CLASS
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import bounded
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.predictions import Bools, Model, Predictions
from reportgen.results.judgement import Change


def can_pair(dataset: Predictions) -> bool:
    """True if each line is one independent row of one class."""
    amounts = (dataset.weights, dataset.groups, dataset.counts)
    return dataset.task != "multilabel" and all(own is None for own in amounts)


def changes_over_runs(dataset: Predictions, new: Model, old: Model) -> tuple[Change, ...]:
    """Returns the change in the share that is right: of each slice, class, and class in a slice."""
    runs = [[rows_of_model(dataset, run, m.threshold) for run in m.runs or [m]] for m in (new, old)]
    if any(run.decided is None for own in runs for run in own):
        return ()
    after, before = (np.array([run.is_right for run in own]) for own in runs)
    return with_regressions_marked(
        [
            _change(after[:, rows], before[:, rows], label, where)
            for label, where, rows in places(runs[0][0], dataset.partitions)
        ]
    )


def _squared_margin_of_luck(right: Bools, runs_in_means: Sequence[int]) -> float:
    """
    Returns the squared 95% margin that the seed adds to means over `runs_in_means` runs. That is
    what these runs differ by beyond their rows' noise.
    """
    runs, rows = right.shape
    if runs < 2:
        return 0.0
    excess = right.mean(axis=1).var(ddof=1) - right.var(axis=0, ddof=1).mean() / rows
    student = special.stdtrit(runs - 1, 0.975)
    return float(max(0.0, excess) * student**2 * sum(1 / count for count in runs_in_means))


def _change(after: Bools, before: Bools, label: str | None, where: dict[str, str]) -> Tested:
    """
    Returns the change in the share that is right, from arrays with a line for each run. The
    release's own scatter counts only against it.
    """
    steps, rows = after.mean(axis=0) - before.mean(axis=0), after.shape[1]
    step, counts = float(steps.mean()), (len(after), len(before))
    of_rows = (
        float(special.stdtrit(max(1, rows - 1), 0.975)) ** 2 * (steps.var() * rows + 1) / rows**2
    )
    as_baseline = _squared_margin_of_luck(before, counts)
    own = sum(_squared_margin_of_luck(side, [len(side)]) for side in (after, before))
    down = math.sqrt(of_rows + max(own, as_baseline))
    up = math.sqrt(of_rows + min(own, as_baseline))
    change = Change(
        where=where,
        label=label,
        rows=rows,
        before=float(before.mean()),
        after=float(after.mean()),
        difference=bounded(step, step - down, step + up, "paired-runs"),
    )
    is_judged = label is not None and rows >= SMALL_CLASS
    return change, float(special.ndtr(Z * step / up)) if is_judged else None
