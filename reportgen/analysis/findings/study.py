"""Do the data sets and the folds bear out the headline?"""

from reportgen.analysis.diagnostics.cohorts import widest_difference
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    warning_if,
)
from reportgen.analysis.inference.differences import unpaired
from reportgen.analysis.inference.intervals import ONE_SIDED, holm, unpack

_LEAST_GAP = 0.02  # in ROC-AUC or balanced accuracy
_USUAL_OVERFIT = 0.05  # in the same. Nearly every model does a little better on its training rows
_SHARE_THAT_SPOILS = 0.05  # of the examples. So many can hide a twentieth of the errors
# These do not move with the base rate, which often differs between data sets.
_FREE_OF_THE_BASE_RATE = (("roc_auc", "roc_auc_macro"), ("balanced_accuracy", "recall_macro"))


@check(priority=5)
def train_test_overlap(evidence: Evidence) -> Outcome:
    if not (overlap := evidence.overlap):
        return (
            NOT_APPLICABLE
            if evidence.earlier and evidence.earlier.data.stage == "training"
            else None
        )
    if not overlap.shared:
        return PASSED
    is_spoilt = overlap.shared >= _SHARE_THAT_SPOILS * overlap.examples
    figures = vars(overlap) | {"listed": list(overlap.listed), "dataset": evidence.data.name}
    return Found("critical" if is_spoilt else "warning", figures)


@check(priority=95, is_a_caveat=True)
def dataset_drop(evidence: Evidence) -> Outcome:
    if not (earlier := evidence.earlier):
        return None
    here, there = evidence.over_runs, earlier.metrics

    def is_in_both(key: str) -> bool:
        return all(key in side and side[key].value is not None for side in (here, there))

    keys = [key for choices in _FREE_OF_THE_BASE_RATE for key in [*filter(is_in_both, choices)][:1]]
    if not keys or evidence.data.positive != earlier.data.positive:
        return NOT_APPLICABLE
    changes = [unpaired(here[key], there[key]) for key in keys]
    p_values = holm([change.p_value / 2 for change in changes])
    least = _USUAL_OVERFIT if earlier.data.stage == "training" else _LEAST_GAP
    outcomes = []
    for key, change, p_value in zip(keys, changes, p_values, strict=True):
        value, low, high = unpack(change.estimate)
        if value <= -_LEAST_GAP and p_value <= ONE_SIDED:
            figures = {
                "metric": key,
                "dataset": evidence.data.name,
                "against": earlier.data.name,
                "from_training": earlier.data.stage == "training",
                "before": there[key].value,
                "after": here[key].value,
                "least_drop": -high,
                "most_drop": -low,
            }
            figures |= widest_difference(earlier.data, evidence.data) or {}
            outcomes.append(warning_if(value <= -least, figures))
    return max(outcomes, key=lambda item: isinstance(item, Found)) if outcomes else PASSED


@check(priority=96, is_a_caveat=True)
def pooling_misleads(evidence: Evidence) -> Outcome:
    if not (folds := evidence.model.folds):
        return None
    if not (pooling := evidence.pooling):
        return NOT_APPLICABLE
    key, difference = pooling.metric, pooling.difference
    if abs(unpack(difference.estimate)[0]) < _LEAST_GAP or difference.p_cautious > ONE_SIDED:
        return PASSED
    pooled, mean = evidence.model.metrics[key].value, folds.mean[key].value
    return Found("warning", {"metric": key, "pooled": pooled, "mean": mean, "folds": folds.count})
