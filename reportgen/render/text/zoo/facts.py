"""The facts that the user gave, beside the ranking."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.field import FieldWording, Ranked
from reportgen.results.leaderboard import Cheapest, Fact

_UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Point:
    model: Ranked
    amount: float


@dataclass(frozen=True)
class FactPlot:
    fact: str
    points: Sequence[Point]
    chosen: str | None


def amount(value: float | str, brief: bool = False) -> str:
    """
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


class FactWording:
    def __init__(
        self, words: FieldWording, facts: Sequence[Fact], cheapest: Sequence[Cheapest]
    ) -> None:
        self._words, self._say = words, words.say
        self._facts, self._cheapest = {fact.name: fact for fact in facts}, cheapest

    def plots(self) -> Iterator[FactPlot]:
        chosen = {choice.fact: choice.model for choice in self._cheapest}
        for name, fact in self._facts.items():
            known = [model for model in self._words.ranked if model.name in fact.values]
            if fact.is_number and len(known) > 1:
                points = [Point(model, float(fact.values[model.name])) for model in known]
                yield FactPlot(name, points, chosen.get(name))

    def answer(self) -> list[str]:
        """One paragraph for each model that is the cheapest in some way."""
        ranked, say = self._words.ranked, self._say
        if not self._cheapest or len(ranked) < 2:
            return []
        if not any(model.is_tied for model in ranked[1:]):
            return [say("zoo.facts.none-tied")]
        chosen = {choice.model for choice in self._cheapest}
        lines = [self._of(model) for model in ranked if model.name in chosen]
        unknown = (
            say("zoo.facts.unknown", fact=choice.fact, names=choice.unknown)
            for choice in self._cheapest
            if choice.unknown
        )
        return list(filter(None, [*lines, sentences(*unknown)]))

    def _of(self, model: Ranked) -> str:
        best, say = self._words.ranked[0], self._say
        choices = [choice for choice in self._cheapest if choice.model == model.name]
        facts = [self._facts[choice.fact] for choice in choices]
        *others, merits = (self._merit(fact, model, best) for fact in facts)
        if others:
            merits = say("zoo.facts.and", others=", ".join(others), last=merits)
        if model is best:
            return say("zoo.facts.best", name=model.name, merits=merits)
        safer = defaultdict(list)
        for choice in filter(lambda choice: choice.safer, choices):
            value = amount(self._facts[choice.fact].values[choice.safer or ""])
            safer[choice.safer].append(f"{choice.fact} {value}")
        return sentences(
            say("zoo.facts.cheapest", name=model.name, merits=merits),
            self._at_worst(model),
            say("zoo.facts.flawed") if model.is_flawed else None,
            say("zoo.facts.loose") if safer else None,
            *(
                say("zoo.facts.safer", name=name, facts=", ".join(own))
                for name, own in safer.items()
            ),
        )

    def _merit(self, fact: Fact, model: Ranked, best: Ranked) -> str:
        value = amount(fact.values[model.name])
        if model is not best and best.name in fact.values:
            value = self._say("zoo.facts.against", value=value, best=amount(fact.values[best.name]))
        key = "zoo.facts.highest" if fact.better == "higher" else "zoo.facts.lowest"
        return self._say(key, fact=fact.name, value=value)

    def _at_worst(self, model: Ranked) -> str | None:
        """A tie is no proof of equality, so the reader is told what it may cost."""
        words, gap = self._words, model.behind_best
        if gap is None:
            return None
        info = words.metric_info[words.key]
        worst = abs((gap.low if info.better == "higher" else gap.high) or 0)
        size = numbers.metric(worst, info).removesuffix("%")
        key = "zoo.facts.at-worst-points" if info.percent else "zoo.facts.at-worst"
        return self._say(
            key, metric=words.metric, value=words.value(words.key, model.estimate), gap=size
        )
