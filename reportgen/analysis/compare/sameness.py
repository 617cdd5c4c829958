"""What a release has left exactly as it was. That has no noise to allow for."""

from typing import get_args

import numpy as np

from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.predictions import Floats, Labels, Model, Predictions
from reportgen.results.data import Data
from reportgen.results.estimates import Basis
from reportgen.results.model import ModelResult

_EVERYTHING: tuple[Basis, ...] = get_args(Basis)


def of_predictions(dataset: Predictions, new: Model, old: Model) -> tuple[Basis, ...]:
    """Returns what is the same in every run of the two. Recalibration keeps the ranking."""
    ours, theirs = (sorted(m.runs, key=lambda run: run.name) or [m] for m in (new, old))
    same = set(_EVERYTHING if len(ours) == len(theirs) else ())
    for run, other in zip(ours, theirs, strict=False):
        if not same:
            break
        if not (run.scale == other.scale and _are_equal(run.scores, other.scores)):
            same &= {"ranking"} if _rank_alike(run.scores, other.scores) else set()
        elif not _are_equal(
            rows_of_model(dataset, run, new.threshold).decided,
            rows_of_model(dataset, other, old.threshold).decided,
        ):
            same -= {"decisions"}
    return tuple(basis for basis in _EVERYTHING if basis in same)


def _are_equal(first: Labels | None, second: Labels | None) -> bool:
    return first is second if first is None or second is None else np.array_equal(first, second)


def _rank_alike(first: Floats | None, second: Floats | None) -> bool:
    if first is None or second is None or first.ndim != 1:
        return False
    order = np.argsort(first)
    ours, theirs = (np.sign(np.diff(own[order])) for own in (first, second))
    return np.array_equal(ours, theirs)


def of_reports(
    new: ModelResult, data: Data, old: ModelResult, old_data: Data, registry: Registry
) -> tuple[Basis, ...]:
    """
    Returns what is the same, going by the figures. Equal figures on the same rows show equal
    scores, but other labels can give the same counts, so those must come from the same files.
    """
    if data.truth_digest != old_data.truth_digest:
        return ()
    changed = {
        registry.by_key[key].needs
        for key, estimate in old.metrics.items()
        if key in registry.by_key and new.metrics.get(key, estimate) != estimate
    }
    files, old_files = ([source.sha256 for source in own.inputs] for own in (data, old_data))
    is_same_file = files == old_files and None not in files
    if changed - {"decisions"} or not (new.score_type or is_same_file):
        return ()
    # Labels that are given beside the scores need not follow from them.
    is_shown = is_same_file or new.threshold is not None or new.decision != "labels"
    return tuple(b for b in _EVERYTHING if b != "decisions" or (is_shown and not changed))
