"""Metrics of the decisions: shares of the four outcomes, and what combines them."""

from dataclasses import replace

from reportgen.analysis.inference.intervals import Measured, undefined
from reportgen.analysis.metrics.declaration import (
    Averaged,
    Binary,
    MeanOfClasses,
    Metric,
    Use,
    WholeRows,
)
from reportgen.analysis.metrics.formulas import (
    NO_DECISIONS,
    FScore,
    OfCounts,
    Share,
    share_of_rows,
    with_no_skill,
)
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counts

_SURVEY = "Sokolova and Lapalme 2009"
_POSITIVES, _NEGATIVES = Counts(tp=1, fn=1), Counts(tn=1, fp=1)
_RIGHT = Share(Counts(tp=1, tn=1), Counts(1, 1, 1, 1))
_REAL_ALARMS = Share(Counts(tp=1), Counts(tp=1, fp=1), "no-predicted-positives")
_RIGHTLY_CLEARED = Share(Counts(tn=1), Counts(tn=1, fn=1), "no-predicted-negatives")


def accuracy_of_rows(model_rows: ModelRows) -> Measured:
    if model_rows.decided is None:
        return undefined(NO_DECISIONS)
    measured = share_of_rows(model_rows.is_right, model_rows.design)
    return with_no_skill(measured, model_rows.commonest_answer_rate)


ACCURACY = Metric(
    key="accuracy",
    source=_SURVEY,
    binary=Binary(_RIGHT, lambda base, _: max(base, 1 - base), Use.MAIN, "wrong"),
    multiclass=WholeRows(accuracy_of_rows, Use.MAIN | Use.SLICES),
    multilabel=WholeRows(accuracy_of_rows, Use.MAIN | Use.SLICES),
    percent=True,
    leads=True,
    right_among="all",
)
PRECISION = Metric(
    key="precision",
    source=_SURVEY,
    binary=Binary(_REAL_ALARMS, lambda base, _: base, Use.MAIN | Use.SLICES),
    multiclass=Averaged(in_class_table=True),
    multilabel=Averaged(in_class_table=True),
    percent=True,
)
RECALL = Metric(
    key="recall",
    source=_SURVEY,
    binary=Binary(
        Share(Counts(tp=1), _POSITIVES, "no-positives"),
        lambda _, flagged: flagged,
        Use.MAIN | Use.SLICES,
    ),
    multiclass=Averaged(in_class_table=True),
    multilabel=Averaged(in_class_table=True),
    percent=True,
    leads=True,
    right_among="positives",
)
SPECIFICITY = Metric(
    key="specificity",
    source="Yerushalmy 1947",
    binary=Binary(
        Share(Counts(tn=1), _NEGATIVES, "no-negatives"),
        lambda _, flagged: 1 - flagged,
        undecided="wrong",
    ),
    percent=True,
    right_among="negatives",
)
NPV = Metric(
    key="npv",
    source="Altman and Bland 1994",
    binary=Binary(_RIGHTLY_CLEARED, lambda base, _: 1 - base, undecided="flagged"),
    percent=True,
)
FALSE_POSITIVE_RATE = Metric(
    key="false_positive_rate",
    is_detail=True,
    source="Fawcett 2006",
    binary=Binary(
        Share(Counts(fp=1), _NEGATIVES, "no-negatives"), lambda _, flagged: flagged, Use.SLICES
    ),
    better="lower",
    percent=True,
    right_among="negatives",
)
FALSE_NEGATIVE_RATE = Metric(
    key="false_negative_rate",
    is_detail=True,
    source="One less recall",
    binary=Binary(Share(Counts(fn=1), _POSITIVES, "no-positives"), lambda _, flagged: 1 - flagged),
    better="lower",
    percent=True,
    right_among="positives",
)


def _mean_of_recalls(c: Counts) -> float:
    return (c.tp / (c.tp + c.fn) + c.tn / (c.tn + c.fp)) / 2


BALANCED_ACCURACY = Metric(
    key="balanced_accuracy",
    source="Brodersen, Ong, Stephan and Buhmann 2010",
    binary=Binary(OfCounts(_mean_of_recalls, (0, 1)), lambda *_: 0.5, undecided="wrong"),
    multiclass=MeanOfClasses(RECALL, Use.MAIN | Use.SLICES),
    percent=True,
)


def f_score(key: str, beta: float, is_main: bool = False) -> Metric:
    def flagging_everybody(base: float, _: float) -> float:
        return (1 + beta**2) * base / (beta**2 * base + 1)

    def guessing(base: float, flagged: float) -> float:
        """Returns F by chance. Where a row has one class, not every class can flag everybody."""
        return (1 + beta**2) * base * flagged / (beta**2 * base + flagged or 1)

    uses = Use.MAIN if is_main else Use.NONE
    macro_uses = Use.MAIN | Use.SLICES | Use.REGRESSION if is_main else Use.NONE
    return Metric(
        key=key,
        source="van Rijsbergen 1979",
        binary=Binary(FScore(beta), flagging_everybody, uses),
        multiclass=Averaged(macro_uses, in_class_table=is_main, no_skill=guessing),
        multilabel=Averaged(macro_uses, micro_uses=uses, in_class_table=is_main),
    )


def _overlap_by_guessing(base: float, flagged: float) -> float:
    return base * flagged / (base + flagged - base * flagged or 1)


JACCARD = Metric(
    key="jaccard",
    source="Jaccard 1912",
    binary=Binary(
        Share(Counts(tp=1), Counts(tp=1, fp=1, fn=1), "no-positives-at-all"), lambda base, _: base
    ),
    multiclass=Averaged(no_skill=_overlap_by_guessing),
    multilabel=Averaged(),
    in_table=False,
)

F1 = f_score("f1", 1, is_main=True)
SELECTION_RATE = Metric(
    key="selection_rate",
    source="Feldman and others 2015",
    binary=Binary(Share(Counts(tp=1, fp=1), Counts(1, 1, 1, 1)), lambda _, flagged: flagged),
    better=None,
    percent=True,
    in_table=False,
)


METRICS = (
    ACCURACY,
    BALANCED_ACCURACY,
    PRECISION,
    RECALL,
    SPECIFICITY,
    NPV,
    FALSE_POSITIVE_RATE,
    FALSE_NEGATIVE_RATE,
    F1,
    replace(f_score("f2", 2), is_detail=True),
    replace(f_score("f0_5", 0.5), is_detail=True),
    JACCARD,
    SELECTION_RATE,
)
