"""The whole analysis: each data set, and then the checks, which may look at the others."""

from collections.abc import Callable, Iterator, Sequence

from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.dataset import Field, analyse_dataset
from reportgen.analysis.decisions import prevalence, workload
from reportgen.analysis.diagnostics import calibration, parity
from reportgen.analysis.findings import checked
from reportgen.analysis.findings.evidence import AgainstBaseline, Elsewhere, Evidence
from reportgen.analysis.judgement.choice import choose
from reportgen.analysis.model import Analysed
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.settings import Settings
from reportgen.predictions import Predictions
from reportgen.results.data import Stage
from reportgen.results.estimates import Estimate
from reportgen.results.evaluation import DataSet, Evaluation
from reportgen.results.judgement import PastRelease
from reportgen.results.model import ModelResult
from reportgen.version import VERSION

# What a data set is set against: the first of these that is there.
_EARLIER: dict[Stage | None, tuple[Stage, ...]] = {
    "external": ("test", "validation", "training"),
    "test": ("training",),
    "validation": ("training",),
    None: ("training",),
    "training": (),
}
_ABSENT = Estimate(value=None, reason="not-in-baseline")


def analyse(
    datasets: Sequence[Predictions],
    settings: Settings,
    tuning: Predictions | None,
    follows: PairedBaseline | SavedBaseline | None,
    earlier: Sequence[SavedBaseline],
    announce: Callable[[str], None],
) -> Evaluation:
    """The first data set leads. `earlier` are the releases of its history."""
    _refuse_unknown_models(datasets, settings)
    for predictions in datasets:
        _refuse_unusable_options(predictions, settings, tuning)
    fields = [
        analyse_dataset(
            predictions,
            settings,
            tuning if predictions.classes == datasets[0].classes else None,
            follows and follows.on(predictions, is_leading=predictions is datasets[0]),
            announce,
        )
        for predictions in datasets
    ]
    first, registry = fields[0], fields[0].registry
    history = _history(first, earlier)
    lead, *others = (_concluded(f, fields, history if f is first else ()) for f in fields)
    choice = None
    if len(lead.models) > 1 and not lead.baseline:
        choice, decided = choose(
            lead.models, first.primary_metric, registry, lead.data, first.against
        )
        lead = lead.model_copy(update={"comparisons": first.comparisons(decided)})
    tasks = {predictions.task for predictions in datasets}
    return Evaluation(
        reportgen_version=VERSION,
        date=settings.dated().isoformat(),
        title=settings.title,
        costs=registry.costs,
        beta=settings.beta,
        **dict(lead),
        other_datasets=tuple(others),
        choice=choice,
        history=history,
        card=settings.card,
        metric_info=registry.info(tasks)
        | prevalence.INFO
        | workload.INFO
        | calibration.INFO
        | (parity.INFO if settings.sensitive else {}),
    )


def _history(field: Field, earlier: Sequence[SavedBaseline]) -> tuple[PastRelease, ...]:
    """Only the metrics that judge a release are kept."""
    if not earlier:
        return ()
    predictions, keys = field.predictions, [c.metric for c in field.comparisons({}) if c.primary]
    releases = (
        (item.on(predictions, is_leading=True) or item).in_history(
            predictions.models[0].name, predictions.task, field.data, field.registry
        )
        for item in earlier
    )
    return tuple(
        item.model_copy(update={"metrics": {k: item.metrics.get(k, _ABSENT) for k in keys}})
        for item in releases
        if keys
    )


def _concluded(field: Field, fields: Sequence[Field], history: Sequence[PastRelease]) -> DataSet:
    predictions, baseline, comparisons = field.predictions, field.baseline, field.comparisons({})

    def with_findings(model: Analysed) -> ModelResult:
        name, release = model.result.name, None
        if baseline and (baseline.saved or name != baseline.name):
            old = baseline.saved or field.result(baseline.name)
            assert old
            release = AgainstBaseline(old, comparisons, field.churn[0].changes)
        evidence = Evidence(
            predictions.task,
            field.data,
            field.registry,
            model.result,
            field.with_means(model.result).metrics,
            model.advice,
            model.gaps,
            release,
            model.pooling,
            next(_earlier(name, field, fields), None),
            predictions.overlap,
            history,
            advice_for_negatives=model.advice_for_negatives,
        )
        return field.with_means(checked(evidence))

    return DataSet(
        task=predictions.task,
        data=field.data,
        models=tuple(map(with_findings, field.models)),
        comparisons=comparisons,
        churn=tuple(field.churn),
        baseline=baseline,
    )


def _earlier(model: str, field: Field, fields: Sequence[Field]) -> Iterator[Elsewhere]:
    ours = field.predictions
    for stage in _EARLIER[ours.stage]:
        for other in fields:
            theirs = other.predictions
            is_kin = theirs.stage == stage and theirs.family in (ours.family, ())
            if is_kin and (result := other.result(model)):
                yield Elsewhere(other.data, result.metrics)


def _refuse_unknown_models(datasets: Sequence[Predictions], settings: Settings) -> None:
    names = list(dict.fromkeys(model.name for item in datasets for model in item.models))
    for name in settings.thresholds:
        if name is not None and name not in names:
            raise InputError(
                f"{option('threshold')} names {quoted(name)}, which is no model here."
                f"{suggestion(name, names)} There are {listed(names)}."
            )


def _refuse_unusable_options(
    predictions: Predictions, settings: Settings, tuning: Predictions | None
) -> None:
    """An option that would be ignored is refused, so that nobody believes it was applied."""
    task = predictions.task
    has_scores = any(model.scores is not None for model in predictions.models)
    has_focus = predictions.focus is not None
    if has_focus and not has_scores and (settings.cost_fp, settings.cost_fn) == (None, None):
        raise InputError(
            f"Among {len(predictions.classes):,} classes, {option('positive')} chooses a threshold "
            f"for one, which needs a score for each. Name them with {option('score')}, or leave it "
            "out to see each class against the rest."
        )
    for key, declared in settings.in_use().items():
        if task not in declared.tasks and not (declared.for_one_class and has_focus):
            remedy = "save one class against the rest"
            if declared.for_one_class:
                remedy = f"name the class that it is for with {option('positive')}"
            raise InputError(
                f"{option(key)} applies to two classes, but this data is {task}, with "
                f"{len(predictions.classes):,}. Leave it out, or {remedy}."
            )
        if declared.needs_scores and not has_scores:
            raise InputError(
                f"{option(key)} needs scores, but only predicted labels were found. "
                f"Name the score column with {option('score')}, or leave the option out."
            )
        if declared.needs_decisions and not any(
            rows_of_model(predictions, model, settings.threshold_of(model.name)).decided is not None
            for model in predictions.models
        ):
            raise InputError(
                f"{option(key)} needs the model's decisions, but its scores have no natural "
                f"threshold. Give one with {option('threshold')}."
            )
    for model in predictions.models:
        if model.name in settings.thresholds and model.scores is None:
            raise InputError(
                f"{option('threshold')} names {quoted(model.name)}, which has no scores to cut. "
                "Leave its threshold out."
            )
        threshold = settings.threshold_of(model.name)
        is_softmax = task == "multiclass" and model.scale == "logit"
        if (
            (model.scale == "probability" or is_softmax)
            and threshold is not None
            and not 0 <= threshold <= 1
        ):
            raise InputError(
                f"{option('threshold')} is {threshold:g}, but the scores of {quoted(model.name)} "
                "are probabilities. Give a threshold from 0 to 1."
            )
    if tuning and not truth_rows(tuning).class_counts.all():
        raise InputError(
            f"The rows of {option('tune_on')} hold only one class. Give rows with both classes."
        )
