"""How differently a model treats the groups of a sensitive column. It gives no verdict."""

import math
from collections.abc import Callable, Sequence
from itertools import permutations

from scipy import special

from reportgen.analysis.diagnostics.slices import SMALL_ROWS, measure_part
from reportgen.analysis.inference.differences import ratio_of_shares, unpaired
from reportgen.analysis.inference.intervals import ONE_SIDED, Proportion, bounded, unpack, wilson
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import Share
from reportgen.analysis.metrics.rates import FALSE_POSITIVE_RATE, PRECISION, RECALL, SELECTION_RATE
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Sensitive
from reportgen.results.estimates import Estimate, MetricInfo
from reportgen.results.parts import MISSING, Parity, ParityGroup, Slice

RATES = tuple(metric.key for metric in (SELECTION_RATE, RECALL, FALSE_POSITIVE_RATE, PRECISION))
_RATIO = MetricInfo(better="higher", lowest=0, highest=1, percent=False)
INFO = {
    "demographic_parity_ratio": _RATIO,
    "demographic_parity_ratio_of_negatives": _RATIO,
    "equalised_odds_gap": MetricInfo(better="lower", lowest=0, highest=1, percent=False),
}
_Rate = tuple[float, float]  # a share, and the effective number of rows behind it
_TOO_FEW = Estimate(value=None, reason="one-group")
_OF_ZERO = Estimate(value=None, reason="reference-is-zero")


def measure_parity(
    model_rows: ModelRows, sensitive: Sensitive, metrics: Sequence[Metric]
) -> Parity:
    """
    Returns each group's rates, and their summaries. Those pass over the rows with no value, which
    are no group of people, and over the groups that are too small to judge.
    """
    partition, slices, known = sensitive.partition, dict[str, Slice](), dict[str, OneVsRest]()
    for where, rows in partition.parts():
        name, part = ", ".join(where.values()), model_rows.subset(rows)
        slices[name] = measure_part(part, where, metrics)
        known |= {} if MISSING in where.values() else {name: part.binary}
    reference = max(known, key=lambda name: round(sum(known[name].counts), 9))
    if sensitive.reference is not None:
        reference = ", ".join(partition.values[sensitive.reference])

    def rates(metric: Metric) -> dict[str, _Rate]:
        share = metric.formula
        assert isinstance(share, Share)
        shares: dict[str, Proportion] = {
            name: binary.proportion(share.part, share.whole) for name, binary in known.items()
        }
        return {
            name: (item.value, item.rows)
            for name, item in shares.items()
            if item.total and slices[name].rows >= SMALL_ROWS
        }

    selected = rates(SELECTION_RATE)
    passed_over = [(1 - share, rows) for share, rows in selected.values()]
    errors = {metric.key: list(rates(metric).values()) for metric in (RECALL, FALSE_POSITIVE_RATE)}
    gaps = {key: _widest_gap(own, len(errors)) for key, own in errors.items() if own[1:]}
    widest = max(gaps, key=lambda key: unpack(gaps[key])[0], default=None)
    gap = _TOO_FEW
    if widest:
        value, low, high = (max(ends) for ends in zip(*map(unpack, gaps.values()), strict=True))
        gap = bounded(value, low, high, "pairs")
    assert model_rows.positive is not None
    return Parity(
        column="+".join(partition.columns),
        reference=reference,
        selected=model_rows.classes[model_rows.positive],
        groups=tuple(_beside(name, item, slices[reference]) for name, item in slices.items()),
        metrics={
            "demographic_parity_ratio": _least_ratio(
                list(selected.values()), "no-predicted-positives"
            ),
            "demographic_parity_ratio_of_negatives": _least_ratio(
                passed_over, "no-predicted-negatives"
            ),
            "equalised_odds_gap": gap,
        },
        least_selected=min(selected, key=lambda name: selected[name][0], default=None),
        most_selected=max(reversed(selected), key=lambda name: selected[name][0], default=None),
        widest_in=widest,
    )


def _beside(name: str, group: Slice, reference: Slice) -> ParityGroup:
    """Returns the group with its rates' ratios to the reference's, and their differences."""
    ratios, differences = {}, {}
    for key in RATES:
        ours, theirs = group.metrics[key], reference.metrics[key]
        if ours.value is None or theirs.value is None:
            lacking = Estimate(value=None, reason=ours.reason or "no-reference-rate")
            ratios[key] = differences[key] = lacking
            continue
        differences[key] = unpaired(ours, theirs).estimate
        ratios[key] = ratio_of_shares(ours, theirs) if theirs.value else _OF_ZERO
        if group is reference:
            differences[key] = bounded(0, 0, 0, "reference")
            ratios[key] = bounded(1, 1, 1, "reference") if theirs.value else ratios[key]
    return ParityGroup(**dict(group), value=name, ratios=ratios, differences=differences)


def _over_pairs(
    rates: Sequence[_Rate], compare: Callable[[Estimate, Estimate], Estimate | None], families: int
) -> tuple[list[Estimate], list[Estimate]]:
    """
    Returns every pair's comparison, as it is and widened for the number of pairs. The most unequal
    of many equal groups looks unequal by luck, so the bound towards equality takes the widened
    ones.
    """
    strict = float(special.ndtri(1 - ONE_SIDED / math.comb(len(rates), 2) / families))
    plain, widened = ([wilson(*rate, *z) for rate in rates] for z in ((), (strict,)))
    return (
        [found for pair in permutations(plain, 2) if (found := compare(*pair))],
        [found for pair in permutations(widened, 2) if (found := compare(*pair))],
    )


def _least_ratio(rates: Sequence[_Rate], if_none: str) -> Estimate:
    if len(rates) < 2:
        return _TOO_FEW
    plain, widened = _over_pairs(rates, lambda a, b: ratio_of_shares(a, b) if b.value else None, 1)
    if not plain:
        return Estimate(value=None, reason=if_none)
    value, low = (min(unpack(item)[end] for item in plain) for end in (0, 1))
    return bounded(value, low, min(1.0, *(unpack(item)[2] for item in widened)), "pairs")


def _widest_gap(rates: Sequence[_Rate], families: int) -> Estimate:
    plain, widened = _over_pairs(rates, lambda a, b: unpaired(a, b).estimate, families)
    value, high = (max(unpack(item)[end] for item in plain) for end in (0, 2))
    return bounded(value, max(0.0, *(unpack(item)[1] for item in widened)), high, "pairs")
