"""The facts that the user gave, beside the ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.decision.field import RankedModel
from reportgen.results.judgement import ModelChoice
from reportgen.results.leaderboard import Cheapest, Fact

_UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Point:
    model: RankedModel
    amount: float


@dataclass(frozen=True)
class FactPlot:
    fact: str
    points: Sequence[Point]


def amount(value: float | str, brief: bool = False) -> str:
    """
    Returns a fact's value as text; if `brief`, with k, M, G or T.

    >>> amount(2024.0), amount(7e9), amount(0.0123456), amount(2.5e6, brief=True)
    ('2024', '7,000,000,000', '0.01235', '2.5M')
    """
    if isinstance(value, str):
        return value
    size = abs(value)
    if brief and 1e4 <= size < 1e15:
        scale, unit = next(pair for pair in _UNITS if size >= pair[0])
        return f"{value / scale:.4g}{unit}"
    return f"{value:,.0f}" if 9999.5 <= size < 1e15 else f"{value:.4g}"


def fact_plots(facts: Sequence[Fact], ranked: Sequence[RankedModel]) -> Iterator[FactPlot]:
    for fact in facts:
        known = [model for model in ranked if model.name in fact.values]
        if fact.is_number and len(known) > 1:
            yield FactPlot(fact.name, [Point(m, float(fact.values[m.name])) for m in known])


class FactWording:
    def __init__(self, say: Catalogue, facts: Sequence[Fact]) -> None:
        self._say, self._facts = say, {fact.name: fact for fact in facts}

    def behind(self, choice: ModelChoice) -> str:
        """
        Returns which fact decided among tied models, and any tied model that it could not weigh.
        """
        fact = self._facts.get(choice.fact or "")
        fact = fact or next((own for own in self._facts.values() if own.better), None)
        if not (fact and choice.model and choice.leader and choice.tied_with):
            return ""
        say, values, sign = self._say, fact.values, -1 if fact.better == "higher" else 1
        unknown = [name for name in (choice.model, *choice.tied_with) if name not in values]
        known = [name for name in choice.tied_with if choice.model in values and name in values]
        loose = [n for n in known if sign * float(values[n]) < sign * float(values[choice.model])]
        decided = None
        if choice.fact:
            merit = self._merit(fact, choice.model, choice.leader.name)
            decided = say(
                "zoo.facts.decided-among-close" if loose else "zoo.facts.decided", merit=merit
            )
        return sentences(
            decided,
            say("zoo.facts.loose", fact=fact.name, names=loose) if loose else None,
            say("zoo.facts.unknown", fact=fact.name, names=unknown) if unknown else None,
        )

    def of_the_tied(self, cheapest: Sequence[Cheapest]) -> Iterator[str]:
        """
        Yields the cheapest tied models, for a board saved by version 0.2, which made no choice.
        """
        for item in cheapest:
            if name := item.safer or item.model:
                merit = self._merit(self._facts[item.fact], name, name)
                yield self._say("zoo.facts.cheapest", name=name, merit=merit)

    def _merit(self, fact: Fact, name: str, leader: str) -> str:
        value = amount(fact.values[name])
        if name != leader:
            best = amount(fact.values[leader])
            value = self._say("zoo.facts.against", value=value, best=best, leader=leader)
        key = "zoo.facts.highest" if fact.better == "higher" else "zoo.facts.lowest"
        return self._say(key, fact=fact.name, value=value)
