"""The text of a rule, taken apart."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.metrics.further import WITHOUT_AN_INTERVAL
from reportgen.errors import InputError, listed, option, quoted

_SUBJECT = r"\s*(?P<metric>\w+)(?P<early>\.\w+)?(?:\[(?P<scope>.*)\])?(?P<late>\.\w+)?\s*"
_LIMIT = r"\s*(?P<limit>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)\s*(?P<percent>%?)\s*"
_FORMS = {
    "require": (re.compile(_SUBJECT + r"(?P<sign>>=|<=|>|<)" + _LIMIT), '"recall>=0.8"'),
    "max-drop": (re.compile(_SUBJECT + "(?P<sign>=)" + _LIMIT), "'recall=0.02'"),
}
_DATASET = re.compile(r"\s*dataset\s*=\s*")
Kind = Literal["require", "max-drop"]


@dataclass(frozen=True)
class Rule:
    """A `require` or `max-drop` rule, such as recall[region=west].low>=0.8."""

    kind: Kind
    text: str
    key: str
    scope: str | None
    part: str  # value, low or high
    sign: str
    limit: float
    dataset: str | None = None  # a name or *, once it is taken out of the scope

    @classmethod
    def parse(cls, kind: Kind, text: str) -> "Rule":
        (pattern, example), named = _FORMS[kind], f"{option(kind.replace('-', '_'))} {quoted(text)}"
        match = pattern.fullmatch(text)
        if not match or not math.isfinite(limit := float(match["limit"])):
            raise InputError(f"{named} is not a rule. Write it like {example}, with the quotes.")
        key, part = match["metric"], (match["early"] or match["late"] or ".value")[1:]
        if part not in ("value", "low", "high"):
            raise InputError(f"{named}: an interval's bounds are .low and .high.")
        if key in WITHOUT_AN_INTERVAL and part != "value":
            raise InputError(f"{named}: {key} has no interval. Leave out .{part}.")
        if key == "rows" and match["percent"]:
            raise InputError(f"{named}: give a number of rows, and not a share.")
        if kind == "max-drop" and limit < 0:
            raise InputError(f"{named}: give a metric and a drop of 0 or more.")
        limit = limit / 100 if match["percent"] else limit
        return cls(kind, text.strip(), key, match["scope"], part, match["sign"], limit)

    @property
    def subject(self) -> str:
        """What it judges, as in recall[dataset=test,legal]."""
        where = ",".join(filter(None, [self.dataset and f"dataset={self.dataset}", self.scope]))
        return f"{self.key}[{where}]" if where else self.key

    def with_dataset(self, known: Collection[str]) -> "Rule":
        """Returns the rule with any data set that opens its scope set apart."""
        if not (self.scope and (opening := _DATASET.match(self.scope))):
            return self
        rest = self.scope[opening.end() :]
        # A name may itself hold a comma, so the longest that fits is taken.
        fitting = (name for name in (*known, "*") if re.match(re.escape(name) + r"\s*(,|$)", rest))
        if not (name := max(fitting, key=len, default=None)):
            others = (
                f"There are {listed(known)}." if known else f"Give some with {option('dataset')}."
            )
            raise InputError(f"The rule {quoted(self.text)} names no data set. {others}")
        return replace(self, dataset=name, scope=rest[len(name) :].strip()[1:].strip() or None)
