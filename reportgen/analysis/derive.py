"""Figures that pages state but that are not stored, derived alike for new and saved results."""

import math
from collections.abc import Sequence

from reportgen.analysis.compare.primary import ClassMix, key_metrics
from reportgen.analysis.decisions.tallies import cases_of, cases_on_a_board
from reportgen.analysis.diagnostics.over_time.trends import worse_since
from reportgen.analysis.findings.causes import causes, is_good
from reportgen.analysis.findings.topics import covered
from reportgen.analysis.judgement.stored import with_recommendations
from reportgen.analysis.metrics import further
from reportgen.analysis.metrics.curves import shortest_between
from reportgen.analysis.metrics.declaration import Use
from reportgen.analysis.metrics.rates import ACCURACY
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.tuned import tuned_key
from reportgen.results.decisions import Cases, Landmarks
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Leaderboard, RankingGroup, Standing
from reportgen.results.mirror import turned
from reportgen.results.model import ModelResult
from reportgen.results.presentation import ShownMetrics

_MOST_COLUMNS = 5
_MOST_DATASET_COLUMNS = 4  # their table has a column of findings too
_CARRIED_DIGITS = 2  # with fewer, a reader would not know it for the earlier report's
_ROUNDING = 1e-12


def with_derived(evaluation: Evaluation) -> Evaluation:
    evaluation = with_recommendations(turned(evaluation))
    evaluation = evaluation.model_copy(
        update={"metric_info": evaluation.metric_info | further.INFO}
    )
    datasets = evaluation.datasets
    in_common = _metrics_in_common(datasets)
    lead, *rest = (_of_dataset(dataset, in_common) for dataset in datasets)
    pairs = zip(evaluation.other_datasets, rest, strict=True)
    others = tuple(dataset.model_copy(update=derived) for dataset, derived in pairs)
    return turned(evaluation.model_copy(update=lead | {"other_datasets": others}))


def _of_dataset(evaluation: Evaluation, in_common: tuple[str, ...]) -> dict[str, object]:
    models = tuple(_of_model(model, evaluation) for model in evaluation.models)
    shown = _shown(evaluation).model_copy(update={"datasets": in_common})
    return {"models": models, "shown": shown}


def _of_model(model: ModelResult, evaluation: Evaluation) -> ModelResult:
    data = evaluation.data
    rows, advice = ClassMix.of(evaluation.task, data), model.recommendation
    if advice.there:
        advice = advice.model_copy(update={"there": _of_model(advice.there, evaluation)})
    known = {key for key, item in model.metrics.items() if item.value is not None}
    return model.model_copy(
        update={
            "landmarks": _landmarks(model, data.base_rate),
            "recommendation": advice,
            "cases": cases_of(model, data) if model.checks else None,
            "threshold_text": _threshold_text(model),
            "worse_since": worse_since(model.trend, model.periods)
            if model.trend and model.periods
            else None,
            "causes": causes(model),
            "covered": covered(model),
            "is_good": is_good(model),
            "key_metrics": key_metrics(rows, known.__contains__),
        }
    )


def _threshold_text(model: ModelResult) -> str | None:
    """Returns today's threshold as it was typed. One carried over sheds its idle digits."""
    point, curve, threshold = model.recommendation.point, model.curve, model.threshold
    if threshold is None:
        return None
    if point and model.threshold_from == "recommendation":
        return point.threshold_text
    if curve and curve.threshold_texts and model.threshold_from:
        flagging = (
            t
            for t, cut in zip(curve.threshold_texts, curve.thresholds, strict=True)
            if cut >= threshold
        )
        # Nothing between that spelling and the threshold flags other rows.
        lowest = min(map(float, flagging), default=threshold)
        return shortest_between(math.nextafter(lowest, -math.inf), threshold, least=_CARRIED_DIGITS)
    return repr(threshold).removesuffix(".0")


def _metrics_in_common(datasets: Sequence[Evaluation]) -> tuple[str, ...]:
    """Returns the deciding metric, and the main ones that all data sets have and some define."""
    registry = Registry(datasets[0].beta, datasets[0].costs)
    models = [model for dataset in datasets for model in dataset.models]
    tasks = dict.fromkeys(dataset.task for dataset in datasets)
    headline, in_slices = (
        [key for task in tasks for key in registry.used_for(use, task)]
        for use in (Use.HEADLINE, Use.SLICES)
    )
    # Data sets are parts of the rows, as slices are. Then an area, which needs no threshold.
    main = sorted(
        headline, key=lambda key: (key not in in_slices, registry.by_key[key].needs == "decisions")
    )

    def is_known(key: str) -> bool:
        is_in_all = all(key in model.metrics for model in models)
        return is_in_all and any(model.metrics[key].value is not None for model in models)

    keys = filter(is_known, dict.fromkeys((ACCURACY.key, *main)))
    lead = datasets[0]
    primary = (item.metric for item in lead.comparisons if item.primary)
    suitable = ClassMix.of(lead.task, lead.data).suitable
    deciding = [*filter(is_known, [lead.choice.metric] if lead.choice else [*primary, *suitable])][
        :1
    ]
    others = [key for key in keys if key not in deciding][: _MOST_DATASET_COLUMNS - len(deciding)]
    return (*deciding, *sorted(others, key=headline.index))


def _shown(evaluation: Evaluation) -> ShownMetrics:
    """Returns the metrics of each table. A saved report may lack one that was declared since."""
    registry, task = Registry(evaluation.beta, evaluation.costs), evaluation.task
    model = evaluation.models[0]

    def measured(use: Use) -> tuple[str, ...]:
        return tuple(key for key in registry.used_for(use, task) if key in model.metrics)

    headline = measured(Use.HEADLINE)
    return ShownMetrics(
        table=tuple(filter(registry.is_in_table, model.metrics)),
        detail=tuple(filter(registry.is_detail, model.metrics)),
        headline=headline,
        classes=tuple(k for k in registry.in_class_table(task) if k in model.classes[0].metrics),
        slices=measured(Use.SLICES),
        slices_without_decisions=tuple(
            key for key in headline if registry.by_key[key].needs != "decisions"
        ),
    )


def _landmarks(model: ModelResult, base_rate: float | None) -> Landmarks | None:
    if not (model.curve and base_rate):
        return None
    area = model.shown_metrics["average_precision"]
    return Landmarks(
        average_precision_lift=(area.value or 0) / base_rate,
        lift_is_clear=(area.low or 0) > base_rate + _ROUNDING,
    )


def board_with_derived(board: Leaderboard) -> Leaderboard:
    lead, *rest = map(_of_board, board.datasets)
    pairs = zip(board.other_datasets, rest, strict=True)
    others = tuple(dataset.model_copy(update=derived) for dataset, derived in pairs)
    return board.model_copy(update=lead | {"other_datasets": others, "cases": _cases(board)})


def _cases(board: Leaderboard) -> Cases | None:
    """Returns the tallies of the chosen model, or else of the first in rank."""
    choice, field = board.choice, [model for model in board.models if model.group == 0]
    first = board.overall[0].name if board.overall else field[0].name if field else None
    name = (choice and choice.model) or first
    if not (model := next((model for model in field if model.name == name), None)):
        return None
    point = choice.point if choice and not model.threshold else None
    is_moved = point and (point.more_caught, point.more_false_alarms) != (0, 0)
    return cases_on_a_board(
        model, board.groups[0], point.metrics_here if point and is_moved else {}
    )


def _of_board(board: Leaderboard) -> dict[str, object]:
    def with_columns(group: RankingGroup) -> RankingGroup:
        brief = Registry(board.beta).used_for(Use.LEADERBOARD, group.task)
        stored = next(m.metrics for m in board.models if board.groups[m.group] is group)
        # A tuned metric stands for its own counterpart on these rows.
        keys = (key for key in brief if key in stored and tuned_key(key) != group.rank_by)
        columns = tuple(dict.fromkeys((group.rank_by, *keys)))[:_MOST_COLUMNS]
        return group.model_copy(update={"columns": columns})

    def against_baseline(model: Standing) -> Standing:
        group = board.groups[model.group]
        baseline = group.baseline.get(group.rank_by)
        if baseline is None or baseline.value is None:
            return model
        value = model.metrics[group.rank_by].value
        sign = 1 if board.metric_info[group.rank_by].better == "higher" else -1
        beats = value is not None and sign * (value - baseline.value) > _ROUNDING
        return model.model_copy(update={"beats_baseline": beats})

    groups, models = map(with_columns, board.groups), map(against_baseline, board.models)
    return {"groups": tuple(groups), "models": tuple(models)}
