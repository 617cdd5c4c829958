"""The evaluated rows, and those that a threshold is chosen on."""

from collections.abc import Sequence

import numpy as np

from reportgen import loader
from reportgen.analysis.labelling.correction import corrected
from reportgen.errors import InputError, listed, option
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.predictions import Predictions


def read(
    files: Sequence[ModelFile], settings: Settings, one_model: bool = False
) -> list[Predictions]:
    """Returns each data set, with the leading one first."""
    datasets = [
        corrected(own, settings) for own in loader.load(files, settings, one_model=one_model)
    ]
    if not settings.min_group:
        return datasets
    from reportgen.analysis.diagnostics.small_groups import without_small_groups

    return [without_small_groups(own, settings.min_group, settings.period) for own in datasets]


def read_tuning(
    names: Sequence[str], evaluated: Predictions, settings: Settings, one_model: bool
) -> Predictions | None:
    """Returns the rows of `tune_on`, if any. Its files follow the models' `names` in order."""
    if not settings.tune_on or evaluated.positive is None:
        return None
    if len(settings.tune_on) != len(names):
        raise InputError(
            f"There are {len(names)} prediction files but {len(settings.tune_on)} for "
            f"{option('tune_on')}. Give one for each, in the same order."
        )
    positive = evaluated.classes[evaluated.positive]
    changes = {"positive": positive, "labels": None, "group": None, "proxy": None}
    files = [ModelFile(*pair) for pair in zip(names, settings.tune_on, strict=True)]
    datasets = loader.load(
        files,
        settings.without_parts().model_copy(update=changes),
        for_tuning=True,
        one_model=one_model,
    )
    tuning = next((item for item in datasets if item.stage == "validation"), datasets[0])
    tuning = corrected(tuning, settings.model_copy(update=changes))
    chosen_on, measured_on = (side.models[0].scores for side in (tuning, evaluated))
    if (
        chosen_on is not None
        and measured_on is not None
        and np.array_equal(np.sort(chosen_on), np.sort(measured_on))
        and tuning.rows == evaluated.rows
    ):
        raise InputError(
            f"{option('tune_on')} holds the very rows that are evaluated, which would flatter the "
            "threshold. Give other rows, or leave it out to cross-fit."
        )
    kinds = [[(model.name, model.scale) for model in side.models] for side in (evaluated, tuning)]
    if kinds[0][: len(kinds[1])] != kinds[1] or (len(kinds[0]) > len(kinds[1]) > 1):
        described = [
            listed(f"{name}: {scale or 'no scores'}" for name, scale in side) for side in kinds
        ]
        raise InputError(
            f"{option('tune_on')} holds {described[1]}, but the evaluated rows hold "
            f"{described[0]}. Give the same models' scores in both."
        )
    return tuning
