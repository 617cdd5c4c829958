"""What acting on the scores costs and yields: review capacity, cost and net benefit."""

import bisect
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import ONE_SIDED, Proportion, bounded, unpack
from reportgen.analysis.metrics.curves import rounded_series, shortest_between
from reportgen.analysis.metrics.declaration import estimates
from reportgen.analysis.metrics.rates import PRECISION, RECALL
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import SortedScores, Sweep
from reportgen.chunks import computed
from reportgen.predictions import Bools, Floats
from reportgen.results.decisions import (
    CostCurve,
    Costs,
    Curve,
    DecisionCurve,
    ReviewLevel,
    ScoreBand,
)
from reportgen.results.estimates import MetricInfo

TOP_SHARES = (0.001, 0.01, 0.05, 0.1)
_BANDS = 10
INFO = {"lift": MetricInfo(better="higher", lowest=0, highest=None, percent=False)}
_RISK_THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 100) / 100])


def capacity(binary: OneVsRest) -> tuple[ReviewLevel, ...]:
    """Returns the yield of reviewing each top share. Ties can make one hold more than that."""
    assert binary.scores is not None
    levels = []
    for top in TOP_SHARES:
        if top * binary.rows < 1:
            continue
        reviewed = binary.deciding(binary.scores >= _top_score(binary.sweep, top))
        counts, outcomes = reviewed.counts, reviewed.outcomes
        assert outcomes
        metrics = estimates((PRECISION, RECALL), reviewed)
        value, low, high = (x / binary.base_rate for x in unpack(metrics["precision"]))
        levels.append(
            ReviewLevel(
                top=top,
                flagged=(counts.tp + counts.fp) / sum(counts),
                rows=outcomes.caught + outcomes.false_alarms,
                caught=outcomes.caught,
                metrics=metrics | {"lift": bounded(value, low, high, "precision-over-base-rate")},
            )
        )
    return tuple(levels)


def score_bands(binary: OneVsRest) -> tuple[ScoreBand, ...]:
    """Returns tenths of the rows from the top score down, or fewer bands if scores are tied."""
    sweep, base_rate = binary.sweep, binary.base_rate
    cuts = np.unique([_top_score(sweep, (band + 1) / _BANDS) for band in range(_BANDS)])[::-1]
    caught, alarms = (side.weight_at_least(cuts) for side in sweep.sides)
    positives, negatives = (np.diff(side.rows_at_least(cuts), prepend=0) for side in sweep.sides)
    observed = np.diff(caught, prepend=0) / np.diff(caught + alarms, prepend=0)
    flagged = (caught + alarms) / sum(side.total for side in sweep.sides)
    recall = caught / sweep.positives.total
    return tuple(
        ScoreBand(
            threshold=cut,
            threshold_text=shortest_between(sweep.score_below(cut), cut),
            rows=positives[at] + negatives[at],
            positives=positives[at],
            observed_rate=observed[at],
            lift=observed[at] / base_rate,
            cumulative_share=flagged[at],
            cumulative_recall=recall[at],
            cumulative_lift=recall[at] / flagged[at],
        )
        for at, cut in enumerate(cuts.tolist())
    )


def _top_score(sweep: Sweep, share: float) -> float:
    """Returns the highest score that flags at least this share of all rows."""
    wanted = share * sum(side.total for side in sweep.sides) * (1 - 1e-12)

    def too_high(score: float) -> bool:
        return sum(side.weight_at_least(np.array([score]))[0] for side in sweep.sides) < wanted

    def highest_enough(side: SortedScores) -> float:
        first_too_high = bisect.bisect_left(side.scores, True, key=too_high)
        return float(side.scores[first_too_high - 1]) if first_too_high else -np.inf

    return max(highest_enough(side) for side in sweep.sides)


def cost_curve(
    binary: OneVsRest, curve: Curve, costs: Costs, prevalence: float | None
) -> CostCurve:
    base_rate = prevalence or binary.base_rate
    (positives, negatives), thresholds = binary.sweep.sides, np.array(curve.thresholds)
    miss = base_rate * costs.miss / positives.total
    alarm = (1 - base_rate) * costs.false_alarm / negatives.total
    of_misses = miss * (positives.stake - positives.stake_at_least(thresholds))
    return CostCurve(
        cost=rounded_series(of_misses + alarm * negatives.stake_at_least(thresholds)),
        flag_nobody=miss * positives.stake,
        flag_everybody=alarm * negatives.stake,
        of_misses=rounded_series(of_misses) if costs.by_row else (),
    )


def decision_curve(binary: OneVsRest) -> DecisionCurve | None:
    """Returns net benefit (Vickers and Elkin 2006): catches less false alarms times the odds."""
    if binary.probabilities is None:
        return None
    sweep, odds = binary.sweep, _RISK_THRESHOLDS / (1 - _RISK_THRESHOLDS)
    cuts = np.log(odds) if binary.scale == "logit" else _RISK_THRESHOLDS
    benefit = sweep.positives.weight_at_least(cuts) - odds * sweep.negatives.weight_at_least(cuts)
    benefit /= sweep.positives.total + sweep.negatives.total
    everybody = binary.base_rate - odds * (1 - binary.base_rate)
    ahead = benefit > np.maximum(everybody, 0) + 1e-12
    clearly_ahead = ahead & _clearly_beats_both(binary, cuts, ahead)
    return DecisionCurve(
        thresholds=rounded_series(_RISK_THRESHOLDS),
        net_benefit=rounded_series(benefit),
        flag_everybody=rounded_series(everybody),
        helps=_longest_run(clearly_ahead),
        tested=True,
    )


def _longest_run(chosen: Bools) -> tuple[float, float] | None:
    runs = np.flatnonzero(np.diff(np.concatenate([[False], chosen, [False]]))).reshape(-1, 2)
    spans = [(_RISK_THRESHOLDS[start], _RISK_THRESHOLDS[end - 1]) for start, end in runs]
    return max(spans, key=lambda span: span[1] - span[0], default=None)


def _clearly_beats_both(binary: OneVsRest, cuts: Floats, wanted: Bools) -> Bools:
    """
    Marks the risks at which the model clearly beats both constant rules. It beats flagging nobody
    where the flagged rows are positive more often than the risk, and flagging everybody where the
    others are so less often. Both get an exact binomial test. Noise can pass the two only near the
    base rate, so the number of risks needs no allowance.
    """
    assert binary.scores is not None
    clear = np.zeros(len(cuts), dtype=bool)
    # Cell 2k holds the negatives that reach k of the cuts, and cell 2k + 1 the positives.
    codes = computed(
        lambda score, y: (2 * cuts.searchsorted(score, "right") + y).astype(np.uint8),
        binary.scores,
        binary.is_positive,
    )
    cells = Cells.from_codes(codes, 2 * len(cuts) + 2, binary.design)
    # With groups, the test must pass without them too. That is quicker, so it goes first.
    views = [cells]
    if binary.design.groups is not None:
        views.insert(0, replace(cells, design=replace(binary.design, groups=None)))

    def is_above(part: Bools, whole: Bools, level: float) -> bool:
        marks = (part & whole).astype(np.float64), whole.astype(np.float64)
        shares = (Proportion(own, *marks) for own in views)
        return all(share.total and share.p_value_above(level) <= ONE_SIDED for share in shares)

    reached, outcome = np.divmod(np.arange(len(cells.rows)), 2)
    for index in np.flatnonzero(wanted):
        flagged, risk = reached > index, float(_RISK_THRESHOLDS[index])
        beats_nobody = is_above(outcome == 1, flagged, risk)
        clear[index] = beats_nobody and is_above(outcome == 0, ~flagged, 1 - risk)
    return clear
