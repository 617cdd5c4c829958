"""The whole analysis: each data set, and then the judgement, which looks at them all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from reportgen.analysis.compare import comparison, overall
from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.compare.comparison import Contrast
from reportgen.analysis.compare.primary import count_judged, is_of_decisions, primary_metric
from reportgen.analysis.dataset import DatasetAnalysis
from reportgen.analysis.decisions import prevalence, workload
from reportgen.analysis.diagnostics import calibration, parity
from reportgen.analysis.findings import checked
from reportgen.analysis.findings.evidence import AgainstBaseline, Evidence, OnAnotherDataSet
from reportgen.analysis.judgement.choice import Contest, entry_of
from reportgen.analysis.judgement.recommendation import ModelCase, recommend, shipped_point
from reportgen.analysis.model import AnalysedRun
from reportgen.analysis.study import Study
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions, Threshold
from reportgen.results.data import Stage
from reportgen.results.entries import Tie
from reportgen.results.estimates import NOT_IN_BASELINE, Estimate
from reportgen.results.evaluation import DataSet, Evaluation
from reportgen.results.judgement import ModelChoice, PastRelease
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


def analyse(
    datasets: Sequence[Predictions],
    settings: Settings,
    tuning: Predictions | None,
    follows: PairedBaseline | SavedBaseline | None,
    earlier: Sequence[SavedBaseline],
    announce: Callable[[str], None],
) -> Evaluation:
    """Returns the evaluation. The first data set leads, and `earlier` are its past releases."""
    study = Study(datasets, settings, tuning)
    analyses = [
        DatasetAnalysis(own, study, follows and follows.on(own, own is datasets[0]), announce)
        for own in datasets
    ]
    registry, history = study.advisor.registry, _history(analyses[0], earlier)
    lead, *others = concluded = _with_findings(study, analyses, history)
    choice = None
    if len(lead.models) > 1 and not lead.baseline:
        choice, decided = _choose(study, analyses, concluded)
        comparisons = analyses[0].comparisons(choice.metric, decided)
        lead = lead.model_copy(update={"comparisons": comparisons})
    evaluation = Evaluation(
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
        is_reversed=settings.score_type == "reversed",
        metric_info=registry.info({own.task for own in datasets})
        | prevalence.INFO
        | workload.INFO
        | calibration.INFO
        | (parity.INFO if settings.sensitive else {}),
    )
    shipped = evaluation.shipped_model and shipped_point(
        evaluation.shipped_model, lead.task, lead.data
    )
    shipped = shipped and shipped.model_copy(update={"is_reversed": evaluation.is_reversed})
    return evaluation.model_copy(update={"operating_point": shipped})


def _history(lead: DatasetAnalysis, earlier: Sequence[SavedBaseline]) -> tuple[PastRelease, ...]:
    """Returns the past releases, each with only the metrics that judge a release."""
    if not earlier:
        return ()
    predictions, name = lead.predictions, lead.predictions.models[0].name
    keys = [item.metric for item in lead.comparisons() if item.primary] or lead.release_metrics(
        lambda key: lead.models[name].means.get(key, NOT_IN_BASELINE).value is not None
    )
    releases = (
        (item.on(predictions, is_leading=True) or item).in_history(
            name, predictions.task, lead.data, lead.registry
        )
        for item in earlier
    )
    return tuple(
        item.model_copy(update={"metrics": {k: item.metrics.get(k, NOT_IN_BASELINE) for k in keys}})
        for item in releases
        if keys
    )


def _with_findings(
    study: Study, analyses: Sequence[DatasetAnalysis], history: Sequence[PastRelease]
) -> list[DataSet]:
    """Returns each data set, with its models' findings and recommendations."""
    by_rows, settings = {own.predictions: own for own in analyses}, study.settings
    results: dict[Model, ModelResult] = {}
    # To give a threshold, and rank by the decisions there, says that it cannot move.
    ranks_decisions = settings.rank_by and is_of_decisions(settings.rank_by, study.advisor.registry)
    for kin in study.sharing_a_threshold:
        cases = [_case(by_rows[own.dataset], own.model, analyses, history) for own in kin]
        lead = kin[0]
        tuned_on = study.tuned_on(lead.dataset, lead.model)
        is_fixed = (
            ranks_decisions and lead.model.threshold is not None and not lead.model.threshold_from
        )
        name = tuned_on.name if analyses[1:] and tuned_on is not study.tune_on else None
        shifts = study.score_shifts(kin)
        for own, result in zip(kin, recommend(cases, name, bool(is_fixed)), strict=True):
            shift = shifts.get(own.dataset.name)
            results[own.model] = result.model_copy(update={"score_shift": shift})
    return [
        DataSet(
            task=own.predictions.task,
            data=own.data,
            models=tuple(own.models[m.name].stored(results[m]) for m in own.predictions.models),
            comparisons=own.comparisons(),
            churn=tuple(own.churn),
            baseline=own.baseline,
        )
        for own in analyses
    ]


def _case(
    own: DatasetAnalysis,
    model: Model,
    analyses: Sequence[DatasetAnalysis],
    history: Sequence[PastRelease],
) -> ModelCase:
    """Returns what `recommend` needs to know of one model on one data set."""
    measured, baseline, is_leading = own.models[model.name], own.baseline, own is analyses[0]
    release, shown = None, measured.shown
    if baseline and (baseline.saved or model.name != baseline.name):
        old = baseline.saved or own.models[baseline.name].stored()
        release = AgainstBaseline(old, own.comparisons(), own.churn[0].changes)
    origin = {"threshold_from": model.threshold_from, "tuned_here": model.tuned_here}
    evidence = Evidence(
        task=own.predictions.task,
        data=own.data,
        registry=own.registry,
        model=shown.result.model_copy(update=origin),
        over_runs=measured.means,
        advice=shown.advice,
        gaps=shown.gaps,
        release=release,
        pooling=shown.pooling,
        earlier=next(_earlier(model.name, own.predictions, analyses), None),
        overlap=own.predictions.overlap,
        history=history if is_leading else (),
        peaks=shown.peaks,
        recall_before={} if own.registry.goal else model.recall_before,
        runs={},
        shown_run=None,
    )

    def with_runs(found: Evidence, each_run: Mapping[str, AnalysedRun]) -> Evidence:
        runs = {name: _checked_alone(run, evidence) for name, run in each_run.items()}
        return replace(found, runs=runs, shown_run=measured.runs.shown if measured.runs else None)

    def at(threshold: Threshold) -> Evidence:
        moved = own.at(model, threshold)
        result, gaps = moved.shown.result, moved.shown.gaps
        there = replace(evidence, model=result, over_runs=moved.means, gaps=gaps)
        return with_runs(there, moved.each_run)

    is_judged = is_leading or own.data.stage != "training"
    return ModelCase(
        with_runs(evidence, measured.each_run), is_judged, at, partial(own.load, model)
    )


def _checked_alone(run: AnalysedRun, shown: Evidence) -> ModelResult:
    """Returns one run with its findings, but for those that compare it with something else."""
    origin = {key: getattr(shown.model, key) for key in ("threshold_from", "tuned_here")}
    model = run.result.model_copy(update=origin)
    own = replace(shown, model=model, over_runs=model.metrics, gaps=run.gaps, peaks=run.peaks)
    return checked(replace(own, advice=None, release=None, earlier=None, overlap=None, history=()))


def _earlier(
    model: str, ours: Predictions, analyses: Sequence[DatasetAnalysis]
) -> Iterator[OnAnotherDataSet]:
    """Yields the model's results on the data sets of earlier stages, in `_EARLIER`'s order."""
    for stage in _EARLIER[ours.stage]:
        for other in analyses:
            theirs = other.predictions
            is_kin = theirs.stage == stage and theirs.family in (ours.family, ())
            if is_kin and model in other.models:
                yield OnAnotherDataSet(other.data, other.models[model].means)


def _choose(
    study: Study, analyses: Sequence[DatasetAnalysis], concluded: Sequence[DataSet]
) -> tuple[ModelChoice, dict[Contrast, float]]:
    """Returns the choice among the leading data set's models, and its tests' p-values there."""
    lead, registry = analyses[0], study.advisor.registry
    held_out = {
        own.data.name: (own, results)
        for own, results in zip(analyses, concluded, strict=True)
        if own is lead or own.data.stage != "training"
    }
    entries = {
        name: {
            dataset: entry_of(model, results.task, results.data, registry)
            for dataset, (_, results) in held_out.items()
            for model in results.models
            if model.name == name
        }
        for name in lead.models
    }
    usual = [own for own, _ in held_out.values() if Contest.counts(len(own.models), len(entries))]
    figures = [(own.rows, model.means) for own in usual for model in own.models.values()]
    primary = primary_metric(figures, registry, study.settings.rank_by)

    def counts(own: DatasetAnalysis) -> bool:
        judged = count_judged((model.means for model in own.models.values()), primary.key)
        return Contest.counts(judged, len(entries))

    counted = [*filter(counts, usual)] or [lead]
    contest = Contest(entries, [own.data.name for own in counted], primary, registry)
    ties, means, contrasts = _tests(study, counted, contest, primary.key)
    choice = contest.choice(lead.data.rows, ties, means)
    tested = (item for item in choice.placings if item.name in contrasts)
    return choice, {contrasts[item.name]: item.p_adjusted or 0.0 for item in tested}


def _tests(
    study: Study, counted: Sequence[DatasetAnalysis], contest: Contest, key: str
) -> tuple[dict[str, Tie], dict[str, Estimate], dict[str, Contrast]]:
    """Returns each rival's test against the leader, means over data sets, and contrasts used."""
    examples = [own.data.truth_digest for own in counted]

    def across(name: str) -> overall.ModelOnDataSets:
        pairs = (
            (a.predictions, m) for a in counted for m in a.predictions.models if m.name == name
        )
        return overall.ModelOnDataSets(
            [study.entrant(*pair, contest.metric) for pair in pairs], examples, key
        )

    ties, means, contrasts = {}, {}, {}
    for item in () if counted[1:] else counted[0].contrasts:
        if item.metric == key and contest.leader in (item.model, item.against):
            name, change = item.model, item.difference.estimate
            if name == contest.leader:
                name, change = item.against, comparison.reversed_change(change)
            ties[name] = Tie(difference=change, p_value=item.difference.p_cautious)
            contrasts[name] = item
    untested = [name for name in contest.rivals if name not in ties]
    best = across(contest.leader) if contest.leader and untested else None
    for name in contest.ranks if counted[1:] else untested:
        own = best if best and name == contest.leader else across(name)
        if counted[1:]:
            means[name] = overall.mean(own, contest.metric)
        if best and own is not best and (found := overall.difference(own, best, contest.metric)):
            ties[name] = Tie(difference=found.estimate, p_value=found.p_cautious)
    return ties, means, contrasts
