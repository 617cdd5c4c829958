"""The class of a binary task that its findings speak of, so that they hold if the labels swap."""

from dataclasses import dataclass

from reportgen.analysis.decisions.rare_negatives import swapped
from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import Evidence
from reportgen.results.decisions import Goal, OperatingPoint
from reportgen.results.estimates import Estimate, Metrics, Outcomes


@dataclass(frozen=True)
class Focus:
    """All its figures take this class as the one to find."""

    label: str
    is_positive: bool
    share: float  # at --prevalence, if it is given
    now: Outcomes
    metrics: Metrics  # the class's own row of the table
    advice: OperatingPoint | None
    advised: Outcomes | None  # what the advice's threshold gives on these rows

    @property
    def size(self) -> float:
        """As a share of the other class's."""
        return self.share / (1 - self.share)

    @property
    def alarm_rate(self) -> Estimate:
        cleared = self.metrics["specificity"]
        assert cleared.value is not None and cleared.low is not None and cleared.high is not None
        return Estimate(value=1 - cleared.value, low=1 - cleared.high, high=1 - cleared.low)


def names_the_positives(goal: Goal) -> bool:
    return bool(goal.beta or goal.min_recall or goal.min_precision)


def focus_of(evidence: Evidence) -> Focus | None:
    """The positive class, unless it is the common one and the user's goal does not name it."""
    model, base_rate = evidence.model, evidence.data.base_rate
    if not (model.outcomes and base_rate and base_rate < 1):
        return None
    share = model.at_prevalence.prevalence if model.at_prevalence else base_rate
    advice = model.recommended
    is_positive = not paradox.negatives_are_rare(share) or bool(
        advice and names_the_positives(advice.goal)
    )
    item = next(c for c in model.classes if (c.label == evidence.data.positive) == is_positive)
    assert item.outcomes
    if is_positive:
        advice = evidence.advice
        advised = advice.outcomes_here if advice else None
    elif advice:
        advised = swapped(advice.outcomes_here)
    else:
        advice = evidence.advice_for_negatives
        advised = advice.outcomes_here if advice else None
    share = share if is_positive else 1 - share
    return Focus(item.label, is_positive, share, item.outcomes, item.metrics, advice, advised)
