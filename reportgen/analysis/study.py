"""What a study's data sets share: the goal, and the rows that choose each model's threshold."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from reportgen.analysis.compare.contenders import Entrant, entrant
from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.diagnostics.over_time.load import capacity_share
from reportgen.analysis.diagnostics.runs import typical_run
from reportgen.analysis.diagnostics.stability import score_shifts
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.parts import ScoreShift


@dataclass(frozen=True, eq=False)
class ModelOnDataset:
    dataset: Predictions
    model: Model

    @property
    def kind(self) -> Hashable:
        """A key that is equal wherever one threshold can serve."""
        own = self.dataset
        found = own.positive if own.task == "binary" else own.focus
        labels = own.classes if found is None or own.task == "multilabel" else own.classes[found]
        model = self.model
        return model.name, own.task, labels, model.scores is not None, model.scale == "probability"


class Study:
    """Knows which rows choose each model's threshold. The first data set leads."""

    def __init__(
        self,
        datasets: Sequence[Predictions],
        settings: Settings,
        tune_on: Predictions | None = None,
    ) -> None:
        flagged = capacity_share(settings.capacity, datasets[0]) if settings.capacity else None
        self.advisor = Advisor(Registry.of(settings, flagged), settings.prevalence)
        self.settings, self.tune_on = settings, tune_on
        self.has_several = len(datasets) > 1
        self.typical_run = cache(typical_run)
        self._rows = cache(partial(rows_of_model, given=None))
        self._kin: dict[Hashable, list[ModelOnDataset]] = {}
        for dataset in datasets:
            for member in (ModelOnDataset(dataset, model) for model in dataset.models):
                self._kin.setdefault(member.kind, []).append(member)
        self._sources = {kind: self._source(kin) for kind, kin in self._kin.items()}

    @property
    def sharing_a_threshold(self) -> list[list[ModelOnDataset]]:
        """Each model on the data sets that share its threshold, in their order."""
        return list(self._kin.values())

    def _source(self, kin: Sequence[ModelOnDataset]) -> ModelOnDataset:
        """
        Returns the rows that choose the threshold: those given for tuning; else validation rows,
        cross-validated ones, and then the first data set that is not external. Training rows serve
        only where there are no others.
        """
        lead = kin[0]
        for model in self.tune_on.models if self.tune_on else ():
            if self.tune_on and (given := ModelOnDataset(self.tune_on, model)).kind == lead.kind:
                return given

        def unsuitability(member: ModelOnDataset) -> tuple[bool, ...]:
            own, stage = member.dataset, member.dataset.stage
            counts = truth_rows(own).class_counts
            lacks_a_class = (
                not counts.all() if own.task == "binary" else not counts[own.focus].any()
            )
            is_for_tuning = stage == "validation" or member.model.folds is not None
            return (
                stage == "training",
                lacks_a_class,
                not is_for_tuning,
                stage == "external",
                own.family != lead.dataset.family,
                stage != "validation",
            )

        return min(kin, key=unsuitability) if kin[1:] else lead

    def tuned_on(self, dataset: Predictions, model: Model) -> Predictions:
        """Returns the rows that choose this model's threshold, which may be these."""
        return self._sources[ModelOnDataset(dataset, model).kind].dataset

    def tuning_rows(
        self, dataset: Predictions, model: Model, run: Model | None = None
    ) -> ModelRows | None:
        """Returns the tuning rows of `run`, or of the typical run. None if they are these."""
        kind = ModelOnDataset(dataset, model).kind
        source, lead = self._sources[kind], self._kin[kind][0]
        if source.dataset is dataset or model.scores is None:
            return None
        if not run and source.dataset is self.tune_on:
            run = self.typical_run(lead.dataset, lead.model)
        namesakes = (own for own in source.model.runs if run and own.name == run.name)
        chosen = next(namesakes, None) or self.typical_run(source.dataset, source.model)
        return self._rows(source.dataset, chosen)

    def score_shifts(self, kin: Sequence[ModelOnDataset]) -> dict[str | None, ScoreShift]:
        """Returns a model's scores on each data set, set against those of the earliest stage."""
        if not kin[1:] or any(own.dataset.measured is not None for own in kin):
            return {}  # an unmeasured cell keeps no score, so a row's top one is unknown
        stages = ("training", "validation", "test", None, "external")
        in_order = sorted(kin, key=lambda own: stages.index(own.dataset.stage))
        runs = ((own.dataset, self.typical_run(own.dataset, own.model)) for own in in_order)
        return score_shifts({own.name: rows_of_model(own, run, None) for own, run in runs})

    def entrant(self, dataset: Predictions, model: Model, metric: Metric) -> Entrant:
        """Returns the model, measured again for a paired test in one metric."""
        alone, tuning = replace(dataset, models=(model,)), partial(self.tuning_rows, dataset, model)
        return entrant(alone, metric, self.advisor, tuning)
