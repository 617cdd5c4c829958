"""Does a good overall figure hide a subgroup or a time in which the model fails?"""

from collections import defaultdict
from typing import Any

from reportgen.analysis.diagnostics.slices import ranking_weight
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    Remarked,
    check,
    listing,
)
from reportgen.analysis.inference.differences import unpaired, weighted_mean
from reportgen.analysis.inference.intervals import ONE_SIDED, holm, unpack
from reportgen.results.parts import Slice

_GAP_IN_AREA = 0.05
_NAMED_FALLS = 3


@check(priority=45, is_a_caveat=True)
def decay(evidence: Evidence) -> Outcome:
    if not (trend := evidence.model.trend):
        return None
    if not (falls := [item for item in trend.falls if item.is_clear]):
        if trend.scores_shift or any(item.is_seasonal for item in trend.falls):
            return Remarked({"column": trend.column})
        return PASSED if trend.falls else NOT_APPLICABLE
    is_steep = not trend.may_lack_labels and any(item.is_steep for item in falls)
    items = [
        {"metric": item.metric, "label": item.label, "shape": item.shape}
        | {"before": item.before.value, "after": item.after.value}
        for item in falls
    ]
    figures: dict[str, Any] = {"column": trend.column, "may_lack_labels": trend.may_lack_labels}
    figures |= listing(items, _NAMED_FALLS)
    return Found("critical" if is_steep else "warning", figures)


@check(priority=120, is_a_caveat=True)
def slice_gap(evidence: Evidence) -> Outcome:
    if not evidence.gaps:
        return NOT_APPLICABLE
    clear = [gap for gap in evidence.gaps if gap.is_clear]
    clear.sort(key=lambda gap: gap.outside - gap.inside)
    return Found("warning", listing([vars(gap) for gap in clear])) if clear else PASSED


@check(priority=121, is_a_caveat=True)
def slice_ranking(evidence: Evidence) -> Outcome:
    """
    Finds slices whose ROC-AUC is clearly below the mean of their column's other slices. The area of
    those slices' pooled rows would also count the ease of telling them apart.
    """
    if not evidence.model.slices:
        return None
    key = "roc_auc" if evidence.task == "binary" else "roc_auc_macro"
    by_columns: dict[tuple[str, ...], list[Slice]] = defaultdict(list)
    for item in evidence.model.slices:
        if not (item.small or item.by_output) and item.metrics[key].value is not None:
            by_columns[tuple(item.where)].append(item)
    tested = []
    for slices in (own for own in by_columns.values() if own[1:]):
        for item in slices:
            rest = [other for other in slices if other is not item]
            outside = weighted_mean([o.metrics[key] for o in rest], list(map(ranking_weight, rest)))
            tested.append((item, outside, unpaired(item.metrics[key], outside)))
    if not tested:
        return NOT_APPLICABLE
    gaps = [-unpack(change.estimate)[0] for _, _, change in tested]
    p_values = holm(
        [c.p_value / 2 if gap > 0 else 1 for (*_, c), gap in zip(tested, gaps, strict=True)]
    )
    clear: list[dict[str, Any]] = [
        {"where": item.where, "inside": item.metrics[key].value, "outside": outside.value}
        for (item, outside, _), gap, p_value in zip(tested, gaps, p_values, strict=True)
        if gap >= _GAP_IN_AREA and p_value <= ONE_SIDED
    ]
    clear.sort(key=lambda item: item["inside"])
    return Found("warning", {"metric": key} | listing(clear)) if clear else PASSED


@check(priority=110, is_a_caveat=True)
def weak_subgroup(evidence: Evidence) -> Outcome:
    if not (search := evidence.model.search):
        return None
    if not (groups := [item for item in evidence.model.weak_groups if not item.expected]):
        return PASSED if search.tried else NOT_APPLICABLE
    items = [
        {"where": item.where, "label": item.label, "rows": item.class_rows, "missed": item.missed}
        for item in groups
    ]
    return Found("warning", {"tried": search.tried} | listing(items))
