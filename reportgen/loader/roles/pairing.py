"""Which labels go with which scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import InputError, listed, option
from reportgen.loader.conventions import Words
from reportgen.loader.profiles import evidence
from reportgen.loader.roles.offers import ColumnOffer, prefer, sum_to_one
from reportgen.loader.roles.target import Target

# The share of labels that follow from scores: but for rounding; and after a few overrides.
_EXACTLY, _MOSTLY = 0.995, 0.9


@dataclass(frozen=True)
class ModelOffers:
    """The labels and the scores that may be one model's. Either may be absent."""

    owner: Words
    labels: ColumnOffer | None = None
    scores: ColumnOffer | None = None
    assumed: str | None = None  # a column that was taken on its values alone

    @classmethod
    def of(cls, offer: ColumnOffer) -> "ModelOffers":
        return cls(offer.owner, offer) if offer.is_labels else cls(offer.owner, None, offer)

    @property
    def name(self) -> str:
        """The model's name as its columns give it, or else its first column's name."""
        owner = self.owner or max(offer.owner for offer in self.offers)
        return self.names[0] if all(map(str.isdigit, owner)) else "_".join(owner)

    @property
    def offers(self) -> list[ColumnOffer]:
        return [offer for offer in (self.labels, self.scores) if offer]

    @property
    def names(self) -> list[str]:
        return [name for offer in self.offers for name in offer.names]

    @property
    def is_sure(self) -> bool:
        return any(offer.is_sure for offer in self.offers)


def paired(target: Target, offers: Sequence[ColumnOffer], one_model: bool) -> list[ModelOffers]:
    """Returns a pair for each owner, in the table's order but with a plainly named model first."""
    position = {name: at for at, name in enumerate(target.table.names)}
    owners: dict[Words, list[ColumnOffer]] = {}
    for offer in sorted(offers, key=lambda o: (bool(o.owner), position[o.first.name])):
        owners.setdefault(offer.owner, []).append(offer)
    pairs = [_best_of(target, owner, own) for owner, own in owners.items()]
    for pair in [pair for pair in pairs if pair.labels]:
        if scores := _partner(target, pair, pairs, one_model):
            joined = ModelOffers(scores.owner and pair.owner, pair.labels, scores)
            pairs = [joined if p is pair else p for p in pairs if p.labels or p.scores != scores]
    return pairs


def _best_of(target: Target, owner: Words, offers: list[ColumnOffer]) -> ModelOffers:
    """Returns one owner's best labels and scores. Where two are equally good, this asks."""
    all_labels = [offer for offer in offers if offer.is_labels]
    best = prefer(all_labels, lambda o: o.is_asked, _surest(all_labels), _starts_with_y)
    if rivals := [o for o in best[1:] if not o.first.column.data.equals(best[0].first.column.data)]:
        raise which_to_use(target, [best[0], *rivals])
    labels, scores = next(iter(best), None), [offer for offer in offers if not offer.is_labels]
    if labels and not owner:
        scores = [offer for offer in scores if offer.is_sure or _decides(target, offer, labels)]
    distinct: list[ColumnOffer] = []
    for offer in sorted(prefer(scores, lambda o: o.is_asked), key=lambda o: o.preference):
        if not any(restates(target, kept, offer) for kept in distinct):
            distinct.append(offer)
    best = prefer(
        distinct,
        lambda offer: offer.is_sure,
        lambda offer: labels and go_together(target, labels, offer),
        _starts_with_y,
        lambda offer: offer.classes,
    )
    if len(best := prefer(best, _surest(best))) > 1:
        raise which_to_use(target, best)
    if scores[1:] and best[0].reason == "name":
        best = [replace(best[0], reason="best-of-several")]
    return ModelOffers(owner, labels, next(iter(best), None))


def _partner(
    target: Target, pair: ModelOffers, pairs: list[ModelOffers], one_model: bool
) -> ColumnOffer | None:
    """Returns the scores under another name that these labels follow from, if they lack such."""
    labels, own = pair.labels, pair.scores
    free = [other.scores for other in pairs if other.scores and not other.labels]
    if not (labels and free) or (
        own and (labels.owner or own.is_asked or go_together(target, labels, own))
    ):
        return None
    fitting = [scores for scores in free if _decides(target, scores, labels)]
    sure = [scores for scores in free if scores.is_sure]
    is_only = len(sure) == 1 == sum(bool(other.labels) for other in pairs) and not own
    if not fitting and is_only and not (labels.owner and sure[0].owner):
        is_plain = sure[0].is_asked or (labels.is_asked and not sure[0].owner)
        fitting = sure if is_plain or go_together(target, labels, sure[0]) else []

    def cuts_at_half(scores: ColumnOffer) -> bool:
        """A raw and a calibrated score both give the labels, but only one does so at a half."""
        above = (scores.values[:, -1] >= 0.5).astype(np.int8)
        return one_model or evidence.is_recoding(above, labels.first.sample.codes)

    fitting.sort(key=lambda offer: offer.preference)
    return next(iter(prefer(fitting, lambda o: o.is_asked, _surest(fitting), cuts_at_half)), None)


def restates(target: Target, kept: ColumnOffer, other: ColumnOffer) -> bool:
    """True if the other scores are the kept ones in another form, such as their logits."""
    if other.scores_each_class:
        is_copy = kept.hint != other.hint or np.array_equal(kept.values, other.values)
        return kept.scores_each_class and is_copy
    if other.hint == "rank":
        return True
    if (first := kept.values).shape[1] > 2 or target.multilabel:
        return kept.scores_each_class
    signs = (1, -1) if kept.classes or first.shape[1] == 2 else (1,)
    return any(evidence.restates(first[:, -1], sign * other.values[:, 0]) for sign in signs)


def go_together(target: Target, labels: ColumnOffer, scores: ColumnOffer) -> bool:
    """True if the labels mostly follow from the scores, or these could be their confidence."""
    if target.multilabel or _decides(target, scores, labels, _MOSTLY):
        return True
    if (values := scores.values).shape[1] > 1 or not evidence.in_unit_range(values):
        return False
    if len(target.keys) > 2 or not np.any(values < 0.5):
        return True
    codes = labels.first.sample_levels.known
    turned = np.where(codes[:, None] == 0, values, 1 - values)
    return evidence.share_decided(turned, codes) >= _EXACTLY


def _decides(
    target: Target, scores: ColumnOffer, labels: ColumnOffer, share: float = _EXACTLY
) -> bool:
    """True if at least this share of the labels follow from the scores."""
    if target.multilabel:
        return False
    levels, values = labels.first.sample_levels, scores.values
    is_telling = scores.is_sure or (len(levels.keys) > 1 and len(values) >= evidence.ENOUGH_ROWS)
    is_wide_enough = len(levels.keys) <= max(2, values.shape[1])
    return is_telling and is_wide_enough and evidence.share_decided(values, levels.known) >= share


def which_to_use(target: Target, offers: Sequence[ColumnOffer]) -> InputError:
    """Returns the question of which of these to use. What derives from another is not offered."""

    def is_derived(offer: ColumnOffer) -> bool:
        scores = [other for other in offers if not other.is_labels and other is not offer]
        if offer.is_labels:
            return any(_decides(target, other, offer) for other in scores)
        has_mirror = any(sum_to_one([offer.first, other.first]) for other in scores)
        return has_mirror and target.favours_the_negative(offer.first)

    table, names = target.table, [offer.first.name for offer in offers]
    if any(len(offer.columns) > 1 for offer in offers):
        return InputError(
            f"{table.name} has several sets of class scores, such as {listed(names)}. Choose "
            f"one set, as in {option('score', *offers[0].names)}."
        )
    rivals = prefer(offers, lambda offer: not is_derived(offer))
    models = [offer.first.name for offer in rivals]
    compare = f"To compare them, add {option('model', *models)}. " if models[1:] else ""
    return InputError(
        f"{table.name}: {listed(names)} could each be the predictions. {compare}To use one, "
        f"add {option('pred' if rivals[0].is_labels else 'score', models[0])}."
    )


def _starts_with_y(offer: ColumnOffer) -> bool:
    """True for a name such as y_score. No feature is called so, as one may be called score."""
    return offer.first.words[:1] == ("y",)


def _surest(offers: Sequence[ColumnOffer]) -> Callable[[ColumnOffer], bool]:
    return lambda offer: offer.vagueness == min(other.vagueness for other in offers)
