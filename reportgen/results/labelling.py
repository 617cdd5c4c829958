"""Where only some rows have a true label: which those are, and what more labels would give."""

from typing import Literal

from reportgen.results.estimates import Estimate, Metrics, Record

UNLABELLED_STRATUM = "unlabelled-stratum"  # why a figure is undefined


class Trait(Record):
    """Something that is known of every row. A label of "" stands for any that is no class."""

    of: Literal["answer", "score", "proxy"]
    name: str  # the model's, or the proxy's column
    labels: tuple[str, ...] = ()
    at_least: float | None = None
    below: float | None = None


class Stratum(Record):
    where: tuple[Trait, ...]
    rows: int
    labelled: int


class Proxy(Record):
    column: str
    agreement: dict[str, Estimate]  # of each true class, the share that it labels so too
    unread: int  # rows in which it is empty or no class


class Labelling(Record):
    strata: tuple[Stratum, ...]
    is_uneven: bool  # the share that is labelled clearly differs between strata
    chosen_by: tuple[str, ...] = ()  # the models or the proxy whose rule the file shows
    proxy: Proxy | None = None

    @property
    def rows(self) -> int:
        return sum(stratum.rows for stratum in self.strata)

    @property
    def has_gaps(self) -> bool:
        return not all(stratum.labelled for stratum in self.strata)


class LabelAdvice(Record):
    """One model's deciding figure, and the labels that bear on it."""

    metric: str
    more: tuple[int, ...] = ()  # rows to label in each stratum; none if there are enough
    margin: float | None = None  # half the width of the interval that those would give
    by_proxy: Metrics = {}  # with the proxy taken for the truth
    proxy_worth: int | None = None  # further true labels that would have narrowed it as much
