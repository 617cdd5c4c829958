"""Options that these rows give no use for."""

from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.errors import InputError, option, quoted
from reportgen.inputs.declaration import RECOMMENDED
from reportgen.inputs.settings import Settings
from reportgen.predictions import Predictions

_OF_ALL_ROWS = ("slice", "time", "cost_fp", "cost_fn", "prevalence", "beta", "abstain", "proxy")


def refuse_unusable_options(
    predictions: Predictions, settings: Settings, tuning: Predictions | None, has_rivals: bool
) -> None:
    """
    Raises InputError for an option that would be ignored, so that nobody believes it was applied. A
    model that `has_rivals` elsewhere, as in a zoo, may lack scores: a goal then judges its
    decisions.
    """
    if predictions.sample and predictions.sample.labelling.has_gaps:
        _refuse_beside_a_gap(settings)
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
        is_for_all = key != "threshold" or not isinstance(settings.threshold, float)
        if declared.needs_scores and not (has_scores or (has_rivals and is_for_all)):
            raise InputError(
                f"{option(key)} needs scores, but only predicted labels were found. "
                f"Name the score column with {option('score')}, or leave the option out."
            )
        if declared.needs_decisions and not any(
            settings.threshold_of(model.name) == RECOMMENDED
            or rows_of_model(predictions, model, model.threshold).decided is not None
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
        are_probabilities = model.scale == "probability" or is_softmax
        if are_probabilities and isinstance(threshold, float) and not 0 <= threshold <= 1:
            raise InputError(
                f"{option('threshold')} is {threshold:g}, but the scores of {quoted(model.name)} "
                "are probabilities. Give a threshold from 0 to 1."
            )
    if tuning and not truth_rows(tuning).class_counts.all():
        raise InputError(
            f"The rows of {option('tune_on')} hold only one class. Give rows with both classes."
        )


def _refuse_beside_a_gap(settings: Settings) -> None:
    """Raises unless only the decisions' precision is needed: a stratum has no label."""
    is_a_cut = all(isinstance(own, float) for own in settings.thresholds.values())
    for key, declared in settings.in_use().items():
        needs_all = declared.needs_scores or declared.needs_decisions or key in _OF_ALL_ROWS
        if needs_all and not (key == "threshold" and is_a_cut):
            raise InputError(
                f"{option(key)} needs figures for all the rows, but in a part of them none has a "
                "true label. Leave it out to see which part, and label some rows of that at random."
            )
