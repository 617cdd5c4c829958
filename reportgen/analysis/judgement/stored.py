"""The recommendation of a report that was saved by version 0.2 or earlier, which stored none."""

from reportgen.analysis.decisions.thresholds import BEST_F1
from reportgen.analysis.findings import CHECKS
from reportgen.analysis.judgement.recommendation import shipped_point
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult, Recommendation


def with_recommendations(saved: Evaluation) -> Evaluation:
    """
    Returns the report with the thresholds that it advised then. With no rows, none is checked.
    """
    if "recommendation" in saved.models[0].model_fields_set:
        return saved
    models = tuple(
        model.model_copy(update={"recommendation": _as_advised_then(model, saved)})
        for model in saved.models
    )
    saved = saved.model_copy(update={"models": models})
    if choice := saved.choice:
        values = {
            model.name: model.metrics[choice.metric]
            for model in models
            if choice.metric in model.metrics
        }
        placings = tuple(p.model_copy(update={"estimate": values[p.name]}) for p in choice.placings)
        saved = saved.model_copy(
            update={"choice": choice.model_copy(update={"placings": placings})}
        )
    shipped = saved.shipped_model and shipped_point(saved.shipped_model, saved.task, saved.data)
    return saved.model_copy(update={"operating_point": shipped})


def _as_advised_then(model: ModelResult, saved: Evaluation) -> Recommendation:
    is_spoilt = model.decision == "none" or any(
        item.code in CHECKS
        and CHECKS[item.code].of_the_threshold
        and (item.severity == "critical" or item.code.startswith("threshold-"))
        for item in model.findings
    )
    best_f1 = (point for point in model.menu if point.goal == BEST_F1 and is_spoilt)
    point = model.recommended or next(best_f1, None)
    if saved.choice and saved.choice.model == model.name:
        point = saved.choice.point
    of_a_class = (item.recommended for item in model.classes if item.label == saved.data.focus)
    return Recommendation(
        label=saved.data.positive or saved.data.focus,
        point=next(of_a_class, point),
        by_label=saved.task == "multilabel" and any(item.recommended for item in model.classes),
    )
