"""What a model does to a round number of cases, from rates that have been measured already."""

from reportgen.results.data import Data
from reportgen.results.decisions import Cases, Tally
from reportgen.results.estimates import Metrics
from reportgen.results.leaderboard import RankingGroup, Standing
from reportgen.results.model import ModelResult

_USUAL, _MOST, _FEWEST_OF_A_CLASS = 1_000, 1_000_000_000, 5


def cases_of(model: ModelResult, data: Data) -> Cases | None:
    """Returns tallies at today's threshold and at a different advised one; None if undecided."""
    advice = model.recommendation
    accuracy, minority = model.paradox.accuracy, model.paradox.minority
    label, today = advice.label or model.paradox.label, model.shown_metrics
    if label is None or model.undecided:
        if accuracy is None:
            return None
        if not minority or model.paradox.label:
            return _among_many(accuracy)
        return _among_many(accuracy, minority.labels, minority.share, minority.recall.value or 0.0)
    at = [item.label for item in data.classes].index(label)
    share, is_negative = data.classes[at].share, bool(advice.negative_in(data))
    if data.positive is None:
        today = model.classes[at].metrics
    elif restated := model.at_prevalence:
        share = 1 - restated.prevalence if is_negative else restated.prevalence
    moved = advice.point.metrics_here if advice.point and advice.there else {}
    return _one_class(label, share, is_negative, today, moved)


def cases_on_a_board(model: Standing, group: RankingGroup, moved: Metrics) -> Cases | None:
    """Returns a leaderboard's tallies. `moved` are the rates at another, advised threshold."""
    accuracy, base_rate = model.metrics["accuracy"].value, group.base_rate
    if group.positive is None or not base_rate or base_rate == 1:
        return None if accuracy is None or group.task != "multiclass" else _among_many(accuracy)
    total, recall = _total(base_rate), model.metrics["recall"].value
    today = None
    if accuracy is not None and recall is not None:
        today = _tally(total, base_rate, recall, accuracy - base_rate * recall)
    advised = _one_class(group.positive, base_rate, False, moved, {})
    cases = Cases(
        total=total,
        labels=(group.positive,),
        today=today,
        advised=advised.today if advised else None,
    )
    return cases if cases.today or cases.advised else None


def _total(share: float) -> int:
    """Returns a thousand, or as many more as it takes to hold a few of the rarer side."""
    total = _USUAL
    while total < _MOST and 0 < total * min(share, 1 - share) < _FEWEST_OF_A_CLASS:
        total *= 10
    return total


def _tally(total: int, share: float, recall: float, others_right: float) -> Tally:
    return Tally(
        found=total * share * recall,
        missed=total * share * (1 - recall),
        others_wrong=total * max(0.0, round(1 - share - others_right, 12)),
        others_right=total * others_right,
    )


def _one_class(
    label: str, share: float, is_negative: bool, today: Metrics, moved: Metrics
) -> Cases | None:
    total, keys = _total(share), ("recall", "specificity")[:: -1 if is_negative else 1]

    def tally(rates: Metrics) -> Tally | None:
        found, cleared = (rates[key].value if key in rates else None for key in keys)
        if found is None or cleared is None:
            return None
        return _tally(total, share, found, (1 - share) * cleared)

    cases = Cases(total=total, labels=(label,), today=tally(today), advised=tally(moved))
    return cases if cases.today or cases.advised else None


def _among_many(
    accuracy: float, labels: tuple[str, ...] = (), share: float = 0.0, recall: float = 0.0
) -> Cases:
    total = _total(share)
    today = _tally(total, share, recall, accuracy - share * recall)
    return Cases(total=total, labels=labels, is_one_against_the_rest=False, today=today)
