"""Which rows, columns and curves a page shows, and in what order. Templates only lay them out."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from reportgen.render.text.field import Ranked
from reportgen.render.text.gate import GateLine, State
from reportgen.results.data import ClassCount
from reportgen.results.decisions import LIMITED, Taken, Takeover
from reportgen.results.estimates import Estimate
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import (
    AVERAGES,
    ClassResult,
    ConfusedPair,
    Confusion,
    Finding,
    ModelResult,
)
from reportgen.results.parts import Parity, ParityGroup, Slice, slice_name

# Limits that keep a page readable. report.json holds everything.
_MOST_CLASS_ROWS = 40
_MOST_SLICE_ROWS = 60
_MOST_PARITY_ROWS = 12  # each takes three lines
_MOST_CLASS_BARS = 12
_MOST_STANDINGS = 15
_LARGEST_MATRIX = 12  # classes whose columns fit across a page
_PAIRS_BESIDE_A_MATRIX, _PAIRS_INSTEAD_OF_A_MATRIX = 5, 10
_MOST_CURVES = 8  # one for each of the figures' colours
_SLICES_IN_A_FIGURE = 20  # a figure cannot break across pages
_PANELS_IN_A_FIGURE = 3  # they share the page's width with the slices' names
_MARKDOWN_CLASS_COLUMNS = 3  # a cell holds its interval on the same line there
_MOST_GATE_ROWS = 200  # GitHub limits the size of a step summary
_MOST_VERDICT_CARDS = 4  # more would push the first page's contents onto a second
_MOST_DETAILED_PAIRS = 6  # each takes two tables
_CHANGE_ROWS_ALONE, _CHANGE_ROWS_AMONG_PAIRS = 12, 6


class SliceFigure(NamedTuple):
    slices: Sequence[Slice]
    keys: Sequence[str]


def _is_average(key: str) -> bool:
    return key.rpartition("_")[2] in AVERAGES


def _weakest(
    classes: Sequence[ClassResult], most: int, named: Container[object] = ()
) -> list[tuple[int, ClassResult]]:
    """With their positions: all in their own order if they fit, or the `named` and the weakest."""

    def strength(item: ClassResult) -> tuple[bool, float, int]:
        values = (item.metrics[key].value for key in ("f1", "average_precision"))
        missed = item.outcomes.missed if item.outcomes else 0
        value = next((value for value in values if value is not None), 1.0)
        return item.label not in named, value, -missed

    numbered = list(enumerate(classes))
    return (
        numbered if len(classes) <= most else sorted(numbered, key=lambda p: strength(p[1]))[:most]
    )


def _lacks_scores_for(model: ModelResult, key: str) -> bool:
    """Whether a column of this metric would only say, in every cell, that there are no scores."""
    cells = [model.metrics.get(f"{key}_{how}") for how in AVERAGES]
    cells += [item.metrics.get(key) for item in model.classes]
    return model.score_type is None and any(cell and cell.reason == "no-scores" for cell in cells)


def _sections(evaluation: Evaluation) -> tuple[list[tuple[int, ModelResult]], set[int]]:
    """The models with their positions, the chosen one first, and those that a PDF cuts short."""
    models, choice = list(enumerate(evaluation.models)), evaluation.choice
    in_full = [model.name for model in evaluation.judged_models]
    order = in_full
    if choice:
        order = [item.name for item in choice.placings]
        in_full = [choice.model or order[0]]
    order = [*in_full, *order, *(model.name for model in evaluation.models)]
    models.sort(key=lambda item: order.index(item[1].name))
    return models, {at for at, model in models if model.name not in in_full}


def _named_by_findings(model: ModelResult, field: str) -> list[object]:
    """The `label` or the `where` of all that its findings speak of."""
    items = (item for f in model.findings for item in (f.figures, *f.figures.get("listed", ())))
    return [item[field] for item in items if isinstance(item, dict) and item.get(field)]


class Layout:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._shown = evaluation, evaluation.shown
        models, pairs = evaluation.models, len(evaluation.churn)
        self.is_compared = len(models) > 1 or pairs > 0
        # With many models the first page is a table, and findings move to each one's section.
        self.is_crowded = len(models) > _MOST_VERDICT_CARDS
        self.has_findings_section = not self.is_crowded and any(m.findings for m in models)
        self.has_curves = any(model.curve for model in models)
        self.has_runs = any(model.runs for model in models)
        self.has_scores = any(model.score_type for model in models)
        self.details_each_pair = pairs <= _MOST_DETAILED_PAIRS
        self.change_rows = _CHANGE_ROWS_ALONE if pairs == 1 else _CHANGE_ROWS_AMONG_PAIRS
        self.chosen = evaluation.choice.model if evaluation.choice else None
        self.sections, self.in_brief = _sections(evaluation)

    def drawn_standings(self, ranked: Sequence[Ranked]) -> Sequence[Ranked]:
        return (
            ranked[:_MOST_STANDINGS] if ranked[1:] and self._evaluation.document == "report" else ()
        )

    # Tables of metrics

    def metrics(self, model: ModelResult) -> list[str]:
        return [key for key in self._shown.table if key in model.metrics]

    def unaveraged_metrics(self, model: ModelResult) -> list[str]:
        return [key for key in self.metrics(model) if not _is_average(key)]

    def average_columns(self, model: ModelResult) -> list[str]:
        averaged = (key.rpartition("_")[0] for key in self.metrics(model) if _is_average(key))
        return [key for key in dict.fromkeys(averaged) if not _lacks_scores_for(model, key)]

    def average_cells(self, model: ModelResult, how: str) -> list[tuple[str, Estimate | None]]:
        """The row of one kind of average, which a metric may not have."""
        keys, shown = (f"{key}_{how}" for key in self.average_columns(model)), self.metrics(model)
        return [(key, model.metrics[key] if key in shown else None) for key in keys]

    def prevalence_metrics(self, model: ModelResult) -> list[str]:
        """Those restated, apart from any that the model's own table leaves out."""
        assert model.at_prevalence
        restated = model.at_prevalence.metrics
        return [key for key in restated if key in self._shown.table or key not in model.metrics]

    def point_columns(self, model: ModelResult) -> list[str]:
        """The rare class's two rates, and the goal's. A cost at another base rate stands apart."""
        data, point = self._evaluation.data, model.recommendation.point
        is_of_positives = not model.recommendation.negative_in(data)
        rates = ["recall", "precision"] if is_of_positives else ["specificity", "npv"]
        limited = [LIMITED[name] for name in point.goal.limits] if point else []
        aim = ["f_beta" if self._evaluation.beta else "f1"] if is_of_positives else ["recall"]
        if self._evaluation.costs and not model.at_prevalence:
            aim = ["expected_cost"]
        elif not self._evaluation.beta and set(limited) - set(rates):
            aim = []
        measured = (key for key in (*rates, *limited, *aim) if key in model.shown_metrics)
        return list(dict.fromkeys(measured))

    def shared_no_skill(self, key: str) -> float | None:
        """The no-skill level, if it is the same for every model."""
        levels = {model.metrics[key].no_skill for model in self._evaluation.models} - {None}
        return levels.pop() if len(levels) == 1 else None

    # Classes

    def class_columns(self, model: ModelResult) -> list[str]:
        return [key for key in self._shown.classes if not _lacks_scores_for(model, key)]

    def markdown_class_columns(self, model: ModelResult) -> list[str]:
        return self.class_columns(model)[:_MARKDOWN_CLASS_COLUMNS]

    def class_rows(self, model: ModelResult) -> list[tuple[ClassCount, ClassResult]]:
        sizes = self._evaluation.data.classes
        kept = _weakest(model.classes, _MOST_CLASS_ROWS, _named_by_findings(model, "label"))
        return [(sizes[at], item) for at, item in kept]

    def label_thresholds(self, model: ModelResult) -> list[ClassResult]:
        """Of the labels in the table of classes, but for one that has a table of its own."""
        focus, rows = self._evaluation.data.focus, self.class_rows(model)
        advised = (item for _, item in rows if model.recommendation.by_label)
        return [item for item in advised if item.recommended and item.label != focus]

    def label_columns(self, item: ClassResult) -> list[str]:
        assert item.recommended
        aims = (key for key in ("expected_cost", "f_beta") if key in item.recommended.metrics)
        return [
            "recall",
            "precision",
            "f1" if item.recommended.goal.beta == 1 else next(aims, "f1"),
        ]

    def taken_rows(self, takeover: Takeover) -> Sequence[Taken]:
        return takeover.classes[:_PAIRS_INSTEAD_OF_A_MATRIX]

    def class_bars(self) -> Sequence[ClassCount]:
        classes = self._evaluation.data.classes
        if len(classes) <= _MOST_CLASS_BARS:
            return classes
        return sorted(classes, key=lambda item: -item.count)[:_MOST_CLASS_BARS]

    def fits_on_a_page(self, matrix: Confusion) -> bool:
        return len(matrix.labels) <= _LARGEST_MATRIX

    def confused_pairs(self, matrix: Confusion) -> Sequence[ConfusedPair]:
        most = _PAIRS_BESIDE_A_MATRIX if self.fits_on_a_page(matrix) else _PAIRS_INSTEAD_OF_A_MATRIX
        return matrix.most_confused[:most]

    # Curves, each with the number of its line style

    def curved_classes(self, model: ModelResult) -> list[ClassResult]:
        return [item for item in model.classes if item.curve]

    def class_curves(self, model: ModelResult) -> list[tuple[int, ClassResult]]:
        weakest = _weakest(self.curved_classes(model), _MOST_CURVES)
        return list(enumerate(item for _, item in weakest))

    def model_curves(self) -> list[tuple[int, ModelResult]]:
        return [(at, model) for at, model in enumerate(self._evaluation.models) if model.curve]

    def card_curve(self, model: ModelResult) -> Sequence[tuple[int, ModelResult | ClassResult]]:
        """The one curve of a Markdown card: the model's, or its weakest class's."""
        if self._evaluation.task == "binary":
            return [(0, model)] if model.curve else []
        return _weakest(self.curved_classes(model), 1)

    # Slices

    def slice_columns(self, model: ModelResult) -> list[str]:
        shown = self._shown
        keys = shown.slices_without_decisions if model.decision == "none" else shown.slices
        return [key for key in keys if model.shown_metrics[key].value is not None]

    def slice_rows(self, model: ModelResult, most: int = _MOST_SLICE_ROWS) -> Sequence[Slice]:
        """In their own order. Those in a finding or a failed rule stay, and then the weakest."""
        named, keys = _named_by_findings(model, "where"), self.slice_columns(model)
        failed = {r.terms.scope for r in self._evaluation.gate if r.terms and not r.passed}

        def urgency(at: int) -> tuple[bool, bool, bool, float]:
            item = model.slices[at]
            is_named = item.where in named or slice_name(item.where) in failed
            weakest = min((v for k in keys if (v := item.metrics[k].value) is not None), default=1)
            return not is_named, item.small, item.paradox.risk != "high", weakest

        return [
            model.slices[at] for at in sorted(sorted(range(len(model.slices)), key=urgency)[:most])
        ]

    def slice_figures(self, model: ModelResult, only_one: bool = False) -> list[SliceFigure]:
        rows = self.slice_rows(model, _SLICES_IN_A_FIGURE if only_one else _MOST_SLICE_ROWS)
        keys = self.slice_columns(model)[:_PANELS_IN_A_FIGURE]
        starts = range(0, len(rows), _SLICES_IN_A_FIGURE) if keys else ()
        return [SliceFigure(rows[start : start + _SLICES_IN_A_FIGURE], keys) for start in starts]

    def positives_in(self, item: Slice) -> int:
        data = self._evaluation.data
        return item.class_counts[[size.label for size in data.classes].index(data.positive or "")]

    # Periods and parity

    def period_columns(self, model: ModelResult) -> list[str]:
        flagged = ["selection_rate"] if model.outcomes else []
        return [*self.slice_columns(model), *flagged]

    def parity_columns(self, item: Parity) -> list[str]:
        return list(item.groups[0].ratios)

    def parity_rows(self, item: Parity) -> list[ParityGroup]:
        """In their own order: the reference and the two extremes, and then the largest."""
        named = (item.reference, item.least_selected, item.most_selected)
        kept = sorted(item.groups, key=lambda group: (group.value not in named, -group.rows))
        values = {group.value for group in kept[:_MOST_PARITY_ROWS]}
        return [group for group in item.groups if group.value in values]

    # The rest

    def gate_rows(self, lines: Iterable[GateLine]) -> list[GateLine]:
        """Failures first."""
        return sorted(lines, key=lambda line: get_args(State).index(line.state))[:_MOST_GATE_ROWS]

    def findings_besides_regression(self, model: ModelResult) -> list[Finding]:
        """Markdown notes give regressions a list of their own."""
        return [cause.lead for cause in model.causes if cause.lead.code != "regression"]

    def glossary_terms(self) -> Iterator[str]:
        yield from ("paradox", "base-rate", "errors", "interval", "no-skill")
        if self.has_scores:
            yield "threshold"
        yield "undefined"

    def methods(self) -> Iterator[str]:
        yield from ("verdict", "intervals")
        if self.has_scores:
            yield "ranking"
        if self._evaluation.data.weight or self._evaluation.data.group:
            yield "design"
        datasets = self._evaluation.datasets
        if any(model.folds for item in datasets for model in item.models):
            yield "folds"
        if with_runs := [item for item in datasets if any(model.runs for model in item.models)]:
            yield "runs"
        if any(item.churn and not (item.baseline and item.baseline.saved) for item in with_runs):
            yield "paired-runs"
        yield "scope"
