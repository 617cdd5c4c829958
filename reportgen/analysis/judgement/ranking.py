"""The order of some models in one metric, and which of them are tied with the first."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.analysis.inference.intervals import SIGNIFICANCE, holm
from reportgen.analysis.inference.several import adjust_against_leader
from reportgen.results.entries import Tie
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import AgainstInUse


@dataclass(frozen=True)
class Place:
    """A model's rank, and its test against the best."""

    rank: int | None = None
    tied_with_best: bool | None = False
    behind_best: Estimate | None = None
    p_adjusted: float | None = None


def ranks(values: Mapping[str, float], better: str | None) -> dict[str, int]:
    """
    Returns each model's rank, with the best first. Equal values share a rank.

    >>> ranks({"c": 0.2, "b": 0.9, "a": 0.9}, "higher")
    {'a': 1, 'b': 1, 'c': 3}
    """
    sign = -1 if better == "higher" else 1
    order = sorted((round(sign * value, 12), name) for name, value in values.items())
    first: dict[float, int] = {}
    return {name: first.setdefault(value, at) for at, (value, name) in enumerate(order, 1)}


def places(ranked: Mapping[str, int], ties: Mapping[str, Tie]) -> dict[str, Place]:
    """Returns each model's place. If its test against the best was lost, its tie is unknown."""
    p_values = adjust_against_leader([tie.p_value for tie in ties.values()])
    adjusted = dict(zip(ties, p_values, strict=True))
    return {
        name: Place(
            rank, rank == 1 or adjusted[name] > SIGNIFICANCE, tie.difference, adjusted[name]
        )
        if (tie := ties.get(name))
        else Place(rank, rank == 1 or None)
        for name, rank in ranked.items()
    }


def against_in_use(
    ties: Mapping[str, Tie], better: str | None, decided: Mapping[str, float]
) -> dict[str, AgainstInUse]:
    """
    Returns each model's test against the one in use, with Holm's adjustment. A pair that the choice
    has `decided` keeps that p-value, so that the two never disagree.
    """
    adjusted = dict(zip(ties, holm([tie.p_value for tie in ties.values()]), strict=True))

    def judged(tie: Tie, p_value: float) -> AgainstInUse:
        is_ahead = ((tie.difference.value or 0) > 0) == (better == "higher")
        return AgainstInUse(
            verdict="too-close" if p_value > SIGNIFICANCE else "better" if is_ahead else "worse",
            difference=tie.difference,
            p_adjusted=p_value,
        )

    return {name: judged(tie, decided.get(name, adjusted[name])) for name, tie in ties.items()}


def is_a_close_tie(gap: Estimate, best: Estimate, better: str | None) -> bool:
    """
    True if a model cannot be worse than the best by more than the best's own interval is wide. An
    unsteady model is tied with anything, so a tie alone does not show that it is as good.
    """
    at_worst = gap.low if better == "higher" else gap.high
    return abs(at_worst or 0) <= (best.high or 0) - (best.low or 0)
