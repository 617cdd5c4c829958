"""Which data sets, runs and folds a page shows, where there are too many for all."""

from collections.abc import Sequence
from typing import TypeVar

from reportgen.render.text.shortening import shortlist
from reportgen.results.estimates import Metrics
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult
from reportgen.results.parts import Fold, Run

# Limits that keep a page readable. report.json holds everything.
_LINES_IN_THE_TABLE = 40  # each is one model on one data set; their plot must fit a page
_FEWEST_IN_THE_TABLE = 4
_MOST_DRAWN_MODELS = 8  # one for each of the figures' colours
_PANELS = 3
_MOST_IN_DETAIL = 4
_MOST_PARTS = 20
_Part = TypeVar("_Part", Run, Fold)


class StudyLayout:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._datasets = evaluation, evaluation.datasets
        is_of_one_model = evaluation.document != "report"
        everywhere = (model for item in self._datasets for model in item.models)
        models = evaluation.judged_models[:1] if is_of_one_model else everywhere
        self.model_names = list(dict.fromkeys(model.name for model in models))
        self.columns = evaluation.shown.datasets
        self.panels = (*self.columns[:1], *self.columns[1:][1 - _PANELS :])
        self.drawn_names = self.model_names[:_MOST_DRAWN_MODELS]

    # Data sets

    def lines(self, dataset: Evaluation) -> dict[str, ModelResult | None]:
        """Returns each model's results there by name, or None for one that has no rows of it."""
        by_name = {model.name: model for model in dataset.models}
        return {name: by_name.get(name) for name in self.model_names}

    def models(self, dataset: Evaluation) -> list[ModelResult]:
        return [model for model in self.lines(dataset).values() if model]

    def table(self) -> list[Evaluation]:
        most = max(_FEWEST_IN_THE_TABLE, _LINES_IN_THE_TABLE // len(self.model_names))
        return [self._datasets[0], *self._that_matter(self._datasets[1:], most - 1)]

    def most_pressing(self, most: int) -> list[Evaluation]:
        """Returns so many of the other data sets, with the training rows among them if any are."""
        others = self._datasets[1:]
        training = [item for item in others if item.data.stage == "training"][:1]
        rest = [item for item in others if item.data.stage != "training"]
        return [*self._that_matter(rest, most - len(training)), *training]

    def others(self, most_lines: int) -> list[Evaluation]:
        return self._that_matter(self._datasets[1:], max(1, most_lines // len(self.model_names)))

    def in_detail(self) -> list[Evaluation]:
        """Returns the held-out data sets that have more to say than their line of the table."""
        telling = [
            item
            for item in self._datasets[1:]
            if item.data.stage != "training"
            if any(model.findings or model.runs or model.folds for model in self.models(item))
        ]
        return self._that_matter(telling, _MOST_IN_DETAIL)

    def _that_matter(self, datasets: Sequence[Evaluation], most: int) -> list[Evaluation]:
        """Returns `most` of them: held-out ones with the worst findings, and then the weakest."""
        keys = self.columns[::-1]  # the metric that decides is the first column

        def urgency(dataset: Evaluation) -> tuple[bool, bool, bool, float]:
            models = self.models(dataset)
            found = {finding.severity for model in models for finding in model.findings}
            weakest = min((self._strength(m.metrics, keys) for m in models), default=1)
            return dataset.data.stage == "training", "critical" not in found, not found, weakest

        return shortlist(datasets, most, urgency)

    def _strength(self, metrics: Metrics, keys: Sequence[str]) -> float:
        """Returns the last of these metrics that has a value, signed so that higher is better."""
        for key in reversed(keys):
            if (value := metrics[key].value) is not None:
                return -value if self._evaluation.metric_info[key].better == "lower" else value
        return 1

    def series(self, shown: Sequence[Evaluation]) -> list[dict[int, Metrics]]:
        """For each model that is drawn, its metrics by the data set's row."""
        return [
            {
                row: m.metrics
                for row, item in enumerate(shown)
                for m in item.models
                if m.name == name
            }
            for name in self.drawn_names
        ]

    # Runs and folds

    def part_columns(self, parts: Sequence[Run | Fold]) -> list[str]:
        keys = self._evaluation.shown.headline
        return [key for key in keys if any(part.metrics[key].value is not None for part in parts)]

    def part_rows(self, parts: Sequence[_Part], kept: str | None = None) -> list[_Part]:
        """Returns the runs or folds to list: of many, the weakest, the strongest and `kept`."""
        keys, half = self.part_columns(parts), _MOST_PARTS // 2
        ranked = sorted(parts, key=lambda part: self._strength(part.metrics, keys))
        ends = ranked[:half] + ranked[-half:]
        return [part for part in parts if part in ends or part.label == kept]
