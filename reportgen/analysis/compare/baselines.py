"""The two kinds of baseline that a release can follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.errors import InputError, listed, option, quoted
from reportgen.predictions import Predictions
from reportgen.results.data import Data, Task, absence, truth_digest
from reportgen.results.decisions import TUNED
from reportgen.results.estimates import Metrics
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Advice, Baseline, PastRelease
from reportgen.results.model import ModelResult


@dataclass(frozen=True)
class PairedBaseline:
    """One of the models, evaluated on the same rows."""

    name: str

    def on(self, dataset: Predictions, is_leading: bool) -> "PairedBaseline | None":
        """Returns itself if the data set has this model."""
        return self if any(model.name == self.name for model in dataset.models) else None


@dataclass(frozen=True)
class SavedBaseline:
    """An earlier report. `name` chooses one of its models, or renames the only one."""

    evaluation: Evaluation
    name: str | None = None
    key: str = "baseline"  # the option that gave it

    def on(self, dataset: Predictions, is_leading: bool) -> "SavedBaseline | None":
        """
        Returns the saved data set of the same name. For the leading one, it falls back on the one
        with the same rows, and then on the first.
        """
        namesakes = (item for item in self.evaluation.datasets if item.data.name == dataset.mark)
        digest = truth_digest(dataset.inputs)
        alike = (item for item in self.evaluation.datasets if item.data.truth_digest == digest)
        found = next(namesakes, next(alike, self.evaluation) if is_leading else None)
        return replace(self, evaluation=found) if found else None

    @property
    def advice(self) -> Advice | None:
        return self.evaluation.release.advice if self.evaluation.release else None

    def is_of(self, release: Predictions) -> bool:
        """True if it reports on this release's own file, under its name and at its threshold."""
        (model, *_), (old, *_) = release.models, self.evaluation.judged_models
        files = [own[0].sha256 for own in (release.inputs, self.evaluation.data.inputs)]
        today = rows_of_model(release, model, model.threshold).threshold
        then = old.threshold and old.threshold * self.evaluation.sign
        is_same_file = files[0] is not None and files[0] == files[1]
        return is_same_file and (model.name, today) == (old.name, then)

    def noting_the_absent(self, datasets: Sequence[Predictions]) -> list[Predictions]:
        """Returns the release's data sets, with a note of each held-out one that only it has."""
        lead, *others = datasets
        matched = (self.on(own, own is lead) for own in datasets)
        present = {item.evaluation.data.name for item in matched if item}
        present |= {
            note.details.get("name") for note in lead.notes if note.code.startswith("dataset-")
        }
        names = (item.data.name for item in self.evaluation.held_out)
        notes = (
            absence(name, lead.inputs[0].name) for name in names if name and name not in present
        )
        return [replace(lead, notes=(*notes, *lead.notes)), *others]

    def beside(self, release: str, task: Task, data: Data, registry: Registry) -> Baseline:
        """Returns what the new report keeps of it as its baseline."""
        saved = self.evaluation
        model = self.model_for(release)
        self._refuse_another_task(task, data)
        name = self.name or model.name
        name = f"{name} ({saved.date})" if name == release else name
        kept = ModelResult(
            name=name,
            decision=model.decision,
            threshold=model.threshold,
            score_type=model.score_type,
            confusion=model.confusion,
            outcomes=model.outcomes,
            metrics=self._comparable(model, registry),
            paradox=model.paradox,
            classes=model.classes,
            slices=model.slices,
            periods=model.periods,
            parity=model.parity,
            runs=model.runs,
        )
        return Baseline(
            name=name, saved=kept, rows=saved.data.rows, data=_likeness(data, saved.data)
        )

    def in_history(self, release: str, task: Task, data: Data, registry: Registry) -> PastRelease:
        """Returns what the new report keeps of it as one of a series of releases."""
        saved, model = self.evaluation, self.model_for(release)
        self._refuse_another_task(task, data)
        return PastRelease(
            name=self.name or model.name,
            date=saved.date,
            rows=saved.data.rows,
            data=_likeness(data, saved.data),
            metrics=self._comparable(model, registry),
            threshold=model.threshold,
            threshold_text=model.threshold_text,
            advice=self.advice,
        )

    def _comparable(self, model: ModelResult, registry: Registry) -> Metrics:
        """Returns its metrics, without those that meant something else under its options."""
        saved, goal = self.evaluation, model.recommended and model.recommended.goal

        def is_alike(key: str) -> bool:
            if key.startswith(TUNED):
                return (goal, saved.costs) == (registry.goal, registry.costs)
            if key.startswith("f_beta"):
                return saved.beta == registry.beta
            return key != "expected_cost" or saved.costs == registry.costs

        return {key: item for key, item in model.metrics.items() if is_alike(key)}

    def model_for(self, release: str) -> ModelResult:
        """Returns its only model, or else the one that is named or has the release's name."""
        by_name = {model.name: model for model in self.evaluation.judged_models}
        wanted = next(iter(by_name)) if len(by_name) == 1 else self.name or release
        if wanted not in by_name:
            raise InputError(
                f"The report in {option(self.key)} holds the models {listed(by_name)}. "
                "Choose with NAME=FILE."
            )
        return by_name[wanted]

    def _refuse_another_task(self, task: Task, data: Data) -> None:
        kinds = [(self.evaluation.task, self.evaluation.data.positive), (task, data.positive)]
        if kinds[0] != kinds[1]:
            before, now = (
                kind + (f" with {quoted(label)} positive" if label else "") for kind, label in kinds
            )
            raise InputError(
                f"The saved report's task is {before}, but this one's is {now}, so their metrics "
                f"cannot be compared. Check {option(self.key)} and {option('positive')}."
            )


def _likeness(new: Data, old: Data) -> Literal["same", "same-counts", "different"]:
    mixes = [[(c.label, c.count, round(c.share, 9)) for c in data.classes] for data in (new, old)]
    if sorted(mixes[0]) != sorted(mixes[1]):
        return "different"
    digests = [{source.truth_sha256 for source in data.inputs} - {None} for data in (new, old)]
    return "same" if digests[0] == digests[1] else "same-counts"
