"""Weights by which the labelled rows stand for all, where they were unevenly chosen or judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.design import ones, sum_by
from reportgen.analysis.labelling.strata import RowTrait, Stratifier, StratumRows
from reportgen.analysis.metrics.rates import RECALL
from reportgen.analysis.rows.model_rows import rows_of_model, unlabelled_answers
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.truth import truth_rows
from reportgen.inputs.settings import Settings
from reportgen.predictions import Floats, Model, Predictions, Sample, Unlabelled
from reportgen.ranked import SortedValues
from reportgen.results.data import Note, remark, warning
from reportgen.results.estimates import Estimate
from reportgen.results.labelling import Labelling, Proxy, Stratum, Trait

_MOST_ANSWERING = 4  # models whose answers divide the strata further
# Errors gather among the lowest scores of an answer, and among the highest that were not flagged.
_UNSURE, _UNSURE_CLEARED = 0.3, 0.85
_MATTERS = 0.05  # of the rarest class's labelled rows; a correction by fewer changes no figure


def corrected(predictions: Predictions, settings: Settings) -> Predictions:
    """Returns the predictions with strata and weights, or as they are if labels are random."""
    if not (predictions.unlabelled or settings.proxy):
        return predictions
    rest, lines = predictions.unlabelled or Unlabelled(np.zeros(0)), len(predictions.truth)
    counts = np.concatenate(
        [ones(lines) if predictions.counts is None else predictions.counts, rest.counts]
    )
    rarest = min(filter(None, truth_rows(predictions).class_counts), default=0)
    stratifier = Stratifier(np.arange(len(counts)) < lines, counts, _MATTERS * rarest)
    traits = [
        known for model in predictions.models for known in _traits_of(predictions, model, settings)
    ]
    judge = []
    if settings.proxy and predictions.proxy is not None:
        values = np.concatenate([own for own in (predictions.proxy, rest.proxy) if own is not None])
        judge = [RowTrait("proxy", settings.proxy, values, (*predictions.classes, ""))]
    parts, chosen_by = stratifier.by_share_labelled([*traits, *judge])
    answers = [known for known in traits if known.of == "answer"][:_MOST_ANSWERING]
    bands = _bands(traits, predictions, counts) if parts[1:] or judge else None

    def weighted(finer: Sequence[RowTrait]) -> Predictions:
        strata = parts
        for known in finer:
            strata = list(stratifier.by_labels(strata, known))
        strata = list(stratifier.by_cut(strata, *bands)) if bands else strata
        labelling = Labelling(strata=(), is_uneven=len(parts) > 1, chosen_by=chosen_by)
        return _weighted(predictions, strata, counts, labelling, settings)

    plain = weighted(answers) if parts[1:] else predictions
    found = weighted([*answers[:1], *judge, *answers[1:]]) if judge else plain
    if not (sample := found.sample):
        return predictions
    if judge:
        unread = int(counts[judge[0].values == len(predictions.classes)].sum())
        proxy = Proxy(column=judge[0].name, agreement=dict(_agreement(found)), unread=unread)
        labelling = sample.labelling.model_copy(update={"proxy": proxy})
        sample = replace(sample, labelling=labelling, without_proxy=plain)
    return replace(found, sample=sample, notes=tuple(_notes(predictions, sample.labelling)))


def _traits_of(predictions: Predictions, model: Model, settings: Settings) -> Iterator[RowTrait]:
    """Yields its answer and its score on every row. Among many classes that is the highest."""
    given = settings.threshold_of(model.name)
    threshold = given if isinstance(given, float) else None
    threshold = -threshold if threshold and settings.score_type == "reversed" else threshold
    own = rows_of_model(predictions, model, threshold).decided
    if own is not None:
        rest = unlabelled_answers(predictions, model, threshold)
        answers, classes = own if rest is None else np.concatenate([own, rest]), predictions.classes
        if answers.ndim == 2:  # its first label, if it has any
            answers = np.where(answers.any(axis=1), answers.argmax(axis=1), len(classes))
        yield RowTrait(
            "answer", model.name, np.minimum(answers.astype(np.intp), len(classes)), (*classes, "")
        )
    every = (m.confidence if m.scores is None else m.scores for m in (model, model.unlabelled) if m)
    if scores := [own if own.ndim == 1 else own.max(axis=1) for own in every if own is not None]:
        yield RowTrait("score", model.name, np.concatenate(scores).astype(np.float64))


def _bands(
    traits: Sequence[RowTrait], predictions: Predictions, counts: Floats
) -> tuple[RowTrait, Floats] | None:
    """Returns the first model's score, and for each row the cut that sets its unsure ones apart."""
    own = {known.of: known for known in traits if known.name == predictions.models[0].name}
    if not (scores := own.get("score")) or predictions.task == "multilabel":
        return None
    answers = own["answer"].values if "answer" in own else np.full(len(counts), -1)
    is_of_one_class = predictions.task == "binary" and predictions.models[0].scores is not None
    cuts = np.empty(len(counts))
    for answer in np.unique(answers):
        rows = answers == answer
        share = _UNSURE_CLEARED if is_of_one_class and answer != predictions.positive else _UNSURE
        cut = SortedValues.of(scores.values[rows].astype(np.float64), counts[rows]).quantiles(
            [share]
        )[0]
        cuts[rows] = float(f"{cut:.4g}")
    return scores, cuts


def _weighted(
    predictions: Predictions,
    parts: Sequence[StratumRows],
    counts: Floats,
    labelling: Labelling,
    settings: Settings,
) -> Predictions:
    """Returns the predictions with each labelled row standing for its share of its stratum."""
    lines, codes = len(predictions.truth), np.empty(len(counts), dtype=np.int32)
    for at, part in enumerate(parts):
        codes[part.rows] = at
    rows, labelled = sum_by(codes, counts), sum_by(codes[:lines], counts[:lines], len(parts))
    weights = rows[codes[:lines]] / labelled[codes[:lines]]
    mirror = _mirrored if settings.score_type == "reversed" else lambda trait: trait
    strata = tuple(
        Stratum(where=tuple(map(mirror, part.where)), rows=int(own), labelled=int(seen))
        for part, own, seen in zip(parts, rows, labelled, strict=True)
    )
    return replace(
        predictions,
        weights=weights / np.average(weights, weights=counts[:lines]) if np.ptp(weights) else None,
        sample=Sample(
            labelling.model_copy(update={"strata": strata}), codes[:lines], codes[lines:]
        ),
    )


def _mirrored(trait: Trait) -> Trait:
    """Returns it in the user's own units, where lower scores mean more likely."""
    at_least, below = (None if end is None else -end for end in (trait.below, trait.at_least))
    return trait.model_copy(update={"at_least": at_least, "below": below})


def _agreement(predictions: Predictions) -> Iterator[tuple[str, Estimate]]:
    """Yields, for each true class, the share of its rows on which the proxy agrees."""
    truth = truth_rows(predictions)
    for at, label in enumerate(truth.classes):
        rows = OneVsRest(truth.members(at), truth.design, truth.members(at, predictions.proxy))
        yield label, RECALL.measure(rows).estimate.model_copy(update={"no_skill": None})


def _notes(predictions: Predictions, labelling: Labelling) -> Iterator[Note]:
    """Yields the notes on the rows, which are no longer left out for want of a truth."""
    sizes = {"labelled": predictions.rows, "rows": labelling.rows}
    if labelling.has_gaps:
        blind = sum(stratum.rows for stratum in labelling.strata if not stratum.labelled)
        yield warning("unlabelled-stratum", **sizes, unlabelled=blind)
    elif labelling.is_uneven:
        yield warning(
            "uneven-labels" if labelling.chosen_by else "uneven-labels-unexplained", **sizes
        )
    if labelling.proxy and labelling.rows > predictions.rows:
        yield remark("proxy", column=labelling.proxy.column, **sizes)
    for note in predictions.notes:
        if note.code != "no-truth":
            yield note
        elif left_out := note.details["rows"] - (labelling.rows - predictions.rows):
            yield warning("no-truth", rows=left_out)
