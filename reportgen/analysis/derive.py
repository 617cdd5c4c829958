"""What pages state beyond the stored figures. New and saved results both come through here."""

from reportgen.results.evaluation import Evaluation, Landmarks, ModelResult, ShownMetrics
from reportgen.results.leaderboard import Group, Leaderboard, Standing

_HEADLINE = {
    "binary": ("accuracy", "recall", "precision", "f1", "mcc", "roc_auc", "average_precision"),
    "multiclass": ("accuracy", "balanced_accuracy", "f1_macro", "mcc", "roc_auc_macro"),
    "multilabel": ("accuracy", "hamming_loss", "f1_macro", "f1_micro", "roc_auc_macro"),
}
_MOST_COLUMNS = 5
_ROUNDING = 1e-12


def with_derived(evaluation: Evaluation) -> Evaluation:
    models = tuple(
        model.model_copy(update={"landmarks": _landmarks(model, evaluation.data.base_rate)})
        for model in evaluation.models
    )
    headline = _HEADLINE[evaluation.task]
    binary = ("recall", "precision", "false_positive_rate", "roc_auc")
    shown = ShownMetrics(
        table=tuple(models[0].metrics),
        headline=headline,
        classes=("precision", "recall", "f1", "roc_auc", "average_precision"),
        slices=binary if evaluation.task == "binary" else headline[:3],
        slices_without_decisions=headline[-2:],
    )
    return evaluation.model_copy(update={"models": models, "shown": shown})


def _landmarks(model: ModelResult, base_rate: float | None) -> Landmarks | None:
    if not (model.curve and base_rate):
        return None
    thresholds, f1 = model.curve.threshold_texts, model.curve.f1
    cost = model.cost_curve.cost if model.cost_curve else None
    return Landmarks(
        best_f1_threshold=thresholds[f1.index(max(f1))],
        cheapest_threshold=thresholds[cost.index(min(cost))] if cost else None,
        average_precision_lift=(model.metrics["average_precision"].value or 0) / base_rate,
    )


def board_with_derived(board: Leaderboard) -> Leaderboard:
    def with_columns(group: Group) -> Group:
        brief = (k for k in _HEADLINE[group.task] if k not in ("mcc", "roc_auc", "roc_auc_macro"))
        columns = tuple(dict.fromkeys((group.rank_by, *brief)))[:_MOST_COLUMNS]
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
    return board.model_copy(update={"groups": tuple(groups), "models": tuple(models)})
