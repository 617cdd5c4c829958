"""Finds columns such as `label` that hold a model's own answer, and so must not be the truth."""

from dataclasses import replace

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import OUTPUT_ROLES, SCORE_ROLES, has_clue
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import Profile, Profiles, class_keys
from reportgen.loader.roles.search import ModelSearch
from reportgen.loader.roles.target import Target

_UNLIKELY_LUCK = 5  # errors that the scores expect. None at all then comes under one time in 100
_ROWS_FOR_A_CLASS = 10  # to have seen every class, and for a floor under the scores to be no luck


def mark_own_answers(columns: Profiles, settings: Settings) -> Profiles:
    """Returns the columns with one such as xgb_label as a prediction, if xgb_prob is its score."""
    stems = {column.name: set(column.stem) for column in columns if column.any_role in OUTPUT_ROLES}
    truth, answers = columns.found(settings.truth), []
    for column in columns:
        stem = {word for word in column.stem if not has_clue([word], "judged")}
        if column.any_role or column in truth or not (stem and has_clue(column.words, "judged")):
            continue
        own = [name for name in stems if stem <= stems[name]]
        if not own or len(column.keys) < 2:
            continue
        outputs = replace(columns, free=columns.found(*own))
        if has_clue(stem, "model") or _expected_errors(column, outputs, settings) >= _UNLIKELY_LUCK:
            answers.append(replace(column, worded="pred", is_answer=True))
    return columns.updated(answers)


def is_own_answer(label: Profile, columns: Profiles, settings: Settings) -> bool:
    """True if scores decide a `label` too well for a truth, or the one score is its confidence."""
    if settings.score_type == "confidence":
        return True
    keys = class_keys(label.keys, settings)

    def is_answer(without_a_rival: bool) -> bool:
        """True if a rival could be the truth, or none is needed. A twin shows a perfect model."""
        others = (
            c for c in columns.short_valued if c is not label and c.preview.kind != "fraction"
        )
        rivals = [other for other in others if other.keys >= keys]
        has_twin = any(other.column.data.equals(label.column.data) for other in rivals)
        return not has_twin and (without_a_rival or bool(rivals))

    if len(keys) > 1 and (errors := _expected_errors(label, columns, settings)) >= 0:
        return is_answer(errors >= _UNLIKELY_LUCK)
    asked = [] if any(other.is_answer for other in columns) else columns.found(*settings.score)
    scores = asked or columns.named(*SCORE_ROLES)
    if settings.score_type or len(scores) != 1 or scores[0].kind not in ("fraction", "whole"):
        return False
    values = scores[0].column.numbers
    if np.isnan(values).all() or not evidence.in_unit_range(values):
        return False
    # The largest of k probabilities is at least 1/k.
    is_high_enough = float(np.nanmin(values)) >= 1 / max(2, len(keys))
    if len(keys) > 2:
        return is_high_enough or len(values) < _ROWS_FOR_A_CLASS * len(keys) or is_answer(False)
    return is_high_enough and (len(values) >= _ROWS_FOR_A_CLASS or is_answer(False))


def _expected_errors(label: Profile, columns: Profiles, settings: Settings) -> float:
    """
    Returns how many errors the scores expect, if they would make none were this the truth; and
    otherwise -1. Scores that are no chances expect none.
    """
    target = Target(ColumnSet((label.column,)), columns.without([label.name]), settings)
    asked = [column.name for column in columns.found(*settings.score)]
    try:
        offers = ModelSearch(target, one_model=False).offers_beside(None, asked)
    except InputError:
        return -1
    for offer in (offer for offer in offers if not offer.is_labels):
        values, is_logit = offer.values, "logit" in (offer.hint, settings.score_type)
        if values.shape[1] == 1:
            values = np.hstack([values, np.zeros_like(values) if is_logit else 1 - values])
        if is_logit:
            odds = np.exp(values - values.max(axis=1, keepdims=True))
            values = odds / odds.sum(axis=1, keepdims=True)
        if evidence.is_recoding(label.sample_levels.known, values.argmax(axis=1)):
            return float(np.nansum(1 - values.max(axis=1))) * evidence.in_unit_range(values)
    return -1
