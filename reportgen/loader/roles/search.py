"""Gathers a table's offers of labels and scores, and finds those that make models."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reportgen.loader.conventions import has_clue
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import as_matrix, read_all
from reportgen.loader.profiles.label_lists import is_ragged
from reportgen.loader.roles.class_scores import ClassScoreFinder
from reportgen.loader.roles.offers import ColumnOffer, Vagueness, as_labels, named_offers, prefer
from reportgen.loader.roles.pairing import ModelOffers, go_together, paired, restates
from reportgen.loader.roles.target import Target
from reportgen.loader.table import limits
from reportgen.results.data import Note, remark, warning


class ModelSearch:
    """The search of one table. With `one_model`, the caller wants one model for each file."""

    def __init__(self, target: Target, one_model: bool) -> None:
        self.target, self.one_model = target, one_model
        self.notes: list[Note] = []
        self.explained: set[str] = set()  # unused columns that have a note of their own

    @cached_property
    def offers(self) -> list[ColumnOffer]:
        return self.offers_beside(None, ())

    @cached_property
    def pairs(self) -> list[ModelOffers]:
        return paired(self.target, self.offers, self.one_model)

    def offers_beside(self, pred: ColumnOffer | None, scores: Sequence[str]) -> list[ColumnOffer]:
        """Returns every offer, with the labels and scores that options name in place of others."""
        target = self.target
        lone = self._for_this_target(list(named_offers(target)))
        labels = prefer((o for o in lone if o.is_labels), lambda o: target.shares_labels(o.first))
        sure = [pred] if pred else labels
        is_named = not all(offer.first.is_answer for offer in sure)  # label goes with xgb_label
        guesses = [] if is_named else self._guessed_labels()
        finder = ClassScoreFinder(
            target, sure + [o for o in guesses if target.shares_labels(o.first)]
        )
        found = [finder.asked(scores)] if scores else []
        finder.spoken_for.update(scores)
        if not scores or target.multilabel:
            found += self._for_this_target(list(finder.find()))
        lone = [offer for offer in lone if offer in labels or not offer.is_labels]
        found += (offer for offer in lone if offer.first.name not in finder.spoken_for)
        if any(offer.is_labels for offer in (*found, *sure)):
            found = [offer for offer in found if not self._is_partial(offer)]
        if not any(o.is_labels and o.is_sure and not o.first.is_answer for o in found):
            found += [guess for guess in guesses if self._may_be_predicted(guess, found)]
        return [*filter(None, [pred]), *found]

    def _for_this_target(self, offers: list[ColumnOffer]) -> list[ColumnOffer]:
        """Returns the offers without other targets', such as trend_pred where the truth is size."""
        target = self.target
        named = [c for c in target.columns if c.stem and not has_clue(c.stem, "model")]
        truths = [set(column.stem) for column in named if column.worded == "truth"]
        others = {column.stem for column in named if target.stem and not column.worded}
        return prefer(
            offers, lambda o: o.owner not in others and not any(own <= {*o.owner} for own in truths)
        )

    def _guessed_labels(self) -> list[ColumnOffer]:
        """Returns columns such as `label`. One that equals the truth is more likely its copy."""
        target = self.target
        columns = filter(target.holds_labels, target.columns.named("either"))
        columns_left = prefer(columns, target.shares_labels, lambda c: not target.is_copied_by(c))
        reason = "beside-truth" if target.is_beside else "name"
        return [as_labels(target, column, reason, Vagueness.WORDED) for column in columns_left]

    def _may_be_predicted(self, guess: ColumnOffer, others: list[ColumnOffer]) -> bool:
        target, scores = self.target, [o for o in others if not o.is_labels and o.is_sure]
        if not scores or any(go_together(target, guess, offer) for offer in scores):
            return True
        if not target.shares_labels(guess.first) or all(offer.owner for offer in scores):
            return False
        if target.is_beside:
            details = {"label": guess.first.name, "column": scores[0].first.name}
            self.notes.append(warning("label-ignored", **details))
        return not target.is_beside

    def _is_partial(self, offer: ColumnOffer) -> bool:
        """True of scores for only the predicted tags or the top classes, which give no curves."""
        if offer.is_labels or offer.is_asked or not offer.is_sure:
            return False
        if offer.classes:
            lacks_labels = self.target.multilabel and len(offer.classes) < len(self.target.keys)
            # A label that was not measured needs no score.
            is_partial = lacks_labels or (
                not self.target.has_gaps and evidence.are_patchy(offer.values)
            )
        else:
            is_partial = self.target.multilabel and is_ragged(offer.first.column)
        if is_partial:
            self.explained.update(offer.names)
            self.notes.append(remark("scores-partial", columns=offer.names[: limits.NAMED]))
        return is_partial

    def models(self) -> list[ModelOffers]:
        """Returns the pairs that are models. There are none if every name is faint."""
        pairs = [pair for pair in self.pairs if not self._is_logit_of_another(pair)]
        sure = (pair for pair in pairs if pair.is_sure)
        likely = prefer(sure, lambda p: not has_clue(p.owner, "aside"), self.can_decide)
        if not likely:
            return []
        lead = likely[0]

        def is_model(pair: ModelOffers) -> bool:
            is_known = has_clue(pair.owner, "model") and not has_clue(pair.owner, "aside")
            if pair in likely:
                return bool(lead.owner or ((is_known or pair.labels) and self._is_sound(pair)))
            is_alike = bool(lead.owner) and is_known and self.can_decide(pair)
            return (
                is_alike and evidence.in_unit_range(pair.offers[-1].values) and self._is_sound(pair)
            )

        others = (p for p in pairs if p is not lead and is_model(p))
        return [lead, *(pair for pair in others if not self.repeats(lead, pair))]

    def can_decide(self, pair: ModelOffers) -> bool:
        """False for one score among many classes, which is only a confidence."""
        return bool(pair.labels) or len(self.target.keys) <= 2 or pair.offers[0].scores_each_class

    def repeats(self, lead: ModelOffers, pair: ModelOffers) -> bool:
        """True if the pair is only the leading model in other words, or its runner-up."""
        if not pair.is_sure and lead.scores and pair.scores:
            return restates(self.target, lead.scores, pair.scores)
        if not (lead.labels and pair.labels) or self.target.multilabel:
            return False
        is_same = lead.labels.first.sample.by_label() == pair.labels.first.sample.by_label()
        is_copy = is_same.all() and not (lead.owner or pair.scores)
        never_agrees = len(is_same) >= evidence.ENOUGH_ROWS and not is_same.any()
        return bool(is_copy or (never_agrees and not has_clue(pair.owner, "model")))

    def _is_logit_of_another(self, pair: ModelOffers) -> bool:
        if pair.labels or not pair.scores or pair.scores.hint != "logit":
            return False
        others = (other.scores for other in self.pairs if other.scores and other is not pair)
        return any(evidence.are_logits_of(pair.scores.values, other.values) for other in others)

    def _is_sound(self, pair: ModelOffers) -> bool:
        """True if it has no fault. A faulty model that nobody asked for must stop no report."""
        if pair.scores:
            values = as_matrix([item.column for item in read_all(pair.scores.columns)])
            is_out = pair.scores.hint == "probability" and not evidence.in_unit_range(values)
            if is_out or np.isnan(values).any():
                return False
        if not pair.labels or self.target.multilabel:
            return True
        levels = pair.labels.first.levels
        return set(levels.keys) <= self.target.keys and len(levels.keys) == len(levels.values)

    def main_model(self, models: list[ModelOffers]) -> ModelOffers | None:
        """Returns the model to describe where only one can be: the plain one, or one of a kind."""
        surest = prefer(models, lambda pair: not pair.owner, lambda pair: pair.is_sure)
        if len(surest) == 1:
            return surest[0]
        scores = sorted((p.scores for p in surest if p.scores), key=lambda o: o.preference)
        if len(scores) < len(surest) or sum(bool(pair.labels) for pair in surest) > 1:
            return None
        if not all(restates(self.target, scores[0], other) for other in scores[1:]):
            return None
        return prefer(surest, lambda p: p.labels, lambda p: p.scores == scores[0])[0]
