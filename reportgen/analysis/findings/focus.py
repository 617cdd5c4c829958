"""The class of a binary task that its findings speak of, so that they hold if the labels swap."""

from dataclasses import dataclass

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import Evidence
from reportgen.results.estimates import Estimate, Metrics, Outcomes


@dataclass(frozen=True)
class Focus:
    """A binary model's figures, with this class as the one to find."""

    label: str
    is_positive: bool
    share: float  # at --prevalence, if it is given
    now: Outcomes
    metrics: Metrics  # the class's own row of the table
    advised: Outcomes | None  # what the advice's threshold gives on these rows

    @property
    def size(self) -> float:
        """The class's rows, as a share of the other class's."""
        return self.share / (1 - self.share)

    @property
    def alarm_rate(self) -> Estimate:
        cleared = self.metrics["specificity"]
        assert cleared.value is not None and cleared.low is not None and cleared.high is not None
        return Estimate(value=1 - cleared.value, low=1 - cleared.high, high=1 - cleared.low)


def label_in_focus(evidence: Evidence) -> str | None:
    """The positive class, unless it is the common one and the user's goal does not name it."""
    data, goal, restated = evidence.data, evidence.registry.goal, evidence.model.at_prevalence
    if data.positive is None:
        return data.focus
    is_named = goal and (goal.beta or goal.needs_alarms or goal.max_flagged)
    share = restated.prevalence if restated else data.base_rate or 0
    if is_named or not paradox.negatives_are_rare(share):
        return data.positive
    return next(item.label for item in data.classes if item.label != data.positive)


def focus_of(evidence: Evidence) -> Focus | None:
    """Returns the class in focus, or None without decisions and rows of both of two classes."""
    model, base_rate, label = evidence.model, evidence.data.base_rate, label_in_focus(evidence)
    if not (model.outcomes and base_rate and base_rate < 1):
        return None
    share = model.at_prevalence.prevalence if model.at_prevalence else base_rate
    item = next(item for item in model.classes if item.label == label)
    assert item.outcomes
    advised = evidence.advice.outcomes_here if evidence.advice else None
    if label == evidence.data.positive:
        return Focus(item.label, True, share, item.outcomes, item.metrics, advised)
    return Focus(
        item.label, False, 1 - share, item.outcomes, item.metrics, advised and advised.swapped
    )
