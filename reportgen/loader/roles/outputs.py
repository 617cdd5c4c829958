"""Which columns hold which model's predictions. The first of `RULES` that applies decides."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.errors import InputError, listed, option, quoted
from reportgen.loader.conventions import OUTPUT_ROLES, SCORE_ROLES, has_clue
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import Profile, read_all
from reportgen.loader.roles.class_scores import ClassScoreFinder
from reportgen.loader.roles.offers import ColumnOffer, as_either, as_labels, prefer, sum_to_one
from reportgen.loader.roles.own_threshold import threshold_notes
from reportgen.loader.roles.pairing import ModelOffers, go_together, paired, restates, which_to_use
from reportgen.loader.roles.search import ModelSearch
from reportgen.loader.roles.target import Target
from reportgen.loader.table import limits
from reportgen.results.data import Note, remark, warning

_TRUTH_AND_ONE_MORE = 2


def find_models(target: Target, one_model: bool) -> tuple[dict[str, ModelOffers], list[Note]]:
    """Returns the models by the names that their columns give them, and the notes on the choice."""
    search, settings = ModelSearch(target, one_model), target.settings
    if not (pairs := next(filter(None, (rule(search) for rule in RULES)), None)):
        raise InputError(
            f"{target.table.name}: no column looks like predictions. The truth is in "
            f"{quoted(target.column.name)}, and the columns are {listed(target.table.names, 20)}. "
            f"Name the predicted labels with {option('pred')}, or the scores with "
            f"{option('score')}."
        )
    rivals: list[ColumnOffer] = []
    if not (settings.model or settings.pred or settings.score):
        pairs = pairs if pairs[1:] else [_with_its_labels(search, pairs[0])]
        _refuse_a_copied_truth(target, pairs[0].labels)
        rivals = [offer for offer in search.offers if _may_be_another_model(search, offer, pairs)]
        if one_model and (kept := search.main_model(pairs)):
            rivals += (offer for pair in pairs if pair is not kept for offer in pair.offers)
            pairs = [kept]
    names = [pair.name for pair in pairs]
    if settings.model:
        names = [target.table.find(name) or name for name in dict.fromkeys(settings.model)]
    elif len(set(names)) < len(names):
        names = [pair.names[0] for pair in pairs]
    notes = [*search.notes, *_notes(search, pairs, rivals)]
    return dict(zip(names, pairs, strict=True)), notes


def asked_models(search: ModelSearch) -> list[ModelOffers]:
    """Returns those that the option names, each by its own name or by one of its columns."""
    target, asked = search.target, dict.fromkeys(search.target.settings.model)
    try:
        pairs = search.pairs if asked else []
    except InputError:  # the option is the answer to that question
        pairs = []
    by_name, columns = {pair.name: pair for pair in pairs}, target.columns.found(*asked)

    def model(name: str) -> ModelOffers:
        if name in by_name and not target.table.find(name):
            return by_name[name]
        column = target.columns[target.table.require(name, "model")]
        pair = next((pair for pair in pairs if column.name in pair.names), None)
        is_its_own = pair and len(pair.names) > 1 == sum(c.name in pair.names for c in columns)
        if pair and is_its_own and _holds_together(target, pair):
            return pair
        return ModelOffers.of(as_either(target, column, "option"))

    def as_asked(offer: ColumnOffer | None) -> ColumnOffer | None:
        return offer and replace(offer, reason="option")

    return [ModelOffers(p.owner, as_asked(p.labels), as_asked(p.scores)) for p in map(model, asked)]


def asked_columns(search: ModelSearch) -> list[ModelOffers]:
    """Returns the labels and scores that options name. Either one brings its partner."""
    target, table, pred = search.target, search.target.table, None
    if name := target.settings.pred:
        column = target.columns[table.require(name, "pred")]
        if not target.holds_labels(column) and column.kind in ("fraction", "vector"):
            raise column.column.error(
                f"it holds scores, not labels. Use {option('score', column.name)} instead."
            )
        pred = as_labels(target, column, "option")
    scores: list[str] = []
    for name in target.settings.score:  # a map of classes to scores has become several columns
        spread = [n for n in table.names if n.startswith(f"{name}.") and not table.find(name)]
        scores += spread or [table.require(name, "score")]
    if not (pred or scores):
        return []
    if pred and scores:
        return [ModelOffers((), pred, ClassScoreFinder(target, [pred]).asked(scores))]
    found = search.offers_beside(pred, scores)
    asked = next(offer for offer in found if offer.is_asked)
    # Other models' offers stay, so that their partners are not taken.
    rest = [o for o in found if o.is_labels != asked.is_labels or o.owner != asked.owner]
    if not any(other.owner == asked.owner for other in rest):
        rest = [o for o in rest if o.owner or o.is_labels != asked.is_labels]
    pairs = paired(target, [asked, *rest], search.one_model)
    return [pair for pair in pairs if any(offer.is_asked for offer in pair.offers)]


def surely_named(search: ModelSearch) -> list[ModelOffers]:
    """Returns models such as y_pred with y_score, or lr_proba beside rf_proba."""
    if not (models := search.models()):
        columns = search.target.columns
        for column in read_all(
            columns.named(*SCORE_ROLES) or columns.worded("probability", "logit")
        ):
            if column.kind == "words":
                column.column.numbers  # noqa: B018 - raises, with the first line that is no number
    return models


def named_after_classes(search: ModelSearch) -> list[ModelOffers]:
    """Returns columns such as cat and dog, whose names and values are all that speak for them."""
    sets = (p for p in search.pairs if any(o.classes or o.columns[1:] for o in p.offers))
    found = prefer(sets, lambda pair: not pair.owner, lambda pair: pair.names[1:])
    if len(found) > 1:
        raise which_to_use(search.target, [pair.offers[-1] for pair in found])
    short_valued = {column.name for column in search.target.columns.short_valued}
    return [replace(p, assumed=p.names[0]) if short_valued - {*p.names} else p for p in found]


def named_like_the_truth(search: ModelSearch) -> list[ModelOffers]:
    """Returns the column of a submission, which is named as the truth is in its own file."""
    target = search.target
    alike = target.columns.found(target.column.name) if target.table.has_header else []
    return [
        ModelOffers.of(as_either(target, c, "named-like-truth"))
        for c in alike
        if c in target.columns
    ]


def by_elimination(search: ModelSearch) -> list[ModelOffers]:
    """Returns the only column whose values fit, or several that are named as models are."""
    target, faint = search.target, [pair.offers[0].first for pair in search.pairs]
    if not (columns := list(filter(target.could_be_predicted_by, faint))):
        columns = [c for c in read_all(target.columns.guessable) if not target.repeats_under(c)]
        columns = list(filter(target.could_be_predicted_by, columns)) if columns[1:] else columns
    columns = prefer(columns, lambda c: not target.is_copied_by(c), target.is_named_in)
    found = [
        as_either(target, c, "only-candidate") for c in columns or faint if columns or c.worded
    ]
    pairs = list(map(ModelOffers.of, found))
    is_decided = len(target.keys) <= 2 or all(offer.is_labels for offer in found)
    if columns[1:] and is_decided and all(map(_names_a_model, columns)):
        return [ModelOffers.of(replace(offer, reason="name")) for offer in found]
    if sorted(offer.is_labels for offer in found) == [False, True]:
        labels, scores = sorted(found, key=lambda offer: not offer.is_labels)
        pairs = [ModelOffers((), labels, scores)] if go_together(target, labels, scores) else pairs
    if pairs[1:]:
        raise which_to_use(target, found)
    has_others = len(target.columns.free) > len(found)
    return [replace(pair, assumed=pair.names[0]) if has_others else pair for pair in pairs]


RULES = (
    asked_models,
    asked_columns,
    surely_named,
    named_after_classes,
    named_like_the_truth,
    by_elimination,
)


def _holds_together(target: Target, pair: ModelOffers) -> bool:
    if pair.labels and pair.scores and not pair.labels.owner:
        return go_together(target, pair.labels, pair.scores)
    is_two = pair.scores and len(pair.scores.columns) == 2 and pair.scores.hint != "logit"
    return not is_two or sum_to_one(pair.offers[-1].columns)


def _names_a_model(column: Profile) -> bool:
    """True of xgb, bert_score, score_2 and p_small. credit_score may be a feature."""
    stem = column.stem
    is_numbered = column.worded and all(word.lstrip("v").isdigit() for word in stem)
    return bool(is_numbered or (stem and column.words[0] == "p")) or has_clue(stem, "model")


def _with_its_labels(search: ModelSearch, pair: ModelOffers) -> ModelOffers:
    """Returns the pair with labels of any name, if its one score for many classes needs them."""
    if search.can_decide(pair):
        return pair
    target = search.target
    others = filter(target.holds_labels, target.columns.without(pair.names).guessable)
    fitting = (c for c in others if target.could_be_predicted_by(c) and not target.is_copied_by(c))
    if len(labels := [as_labels(target, column, "only-candidate") for column in fitting]) > 1:
        raise which_to_use(target, labels)
    return replace(pair, labels=labels[0], assumed=labels[0].first.name) if labels else pair


def _refuse_a_copied_truth(target: Target, labels: ColumnOffer | None) -> None:
    """Raises if a column that was only guessed to be the labels makes a perfect model."""
    table = target.table
    is_telling = len(table.names) > _TRUTH_AND_ONE_MORE and table.rows >= evidence.ENOUGH_ROWS
    is_a_guess = labels and labels.reason in ("only-candidate", "beside-truth")
    if labels and is_a_guess and is_telling and target.is_copied_by(labels.first):
        raise InputError(
            f"{table.name}: {quoted(labels.first.name)} says on every row just what the truth "
            "does, so it may be a copy of that and no prediction. The columns are "
            f"{listed(table.names, 20)}. Name the predicted labels with {option('pred')}, or the "
            f"scores with {option('score')}."
        )


def _may_be_another_model(
    search: ModelSearch, offer: ColumnOffer, models: list[ModelOffers]
) -> bool:
    """True for unused predictions that say something which no model in use says."""
    pair, used = ModelOffers.of(offer), [model.scores for model in models if model.scores]
    if any(offer.first.name in model.names for model in models):
        return False
    if has_clue(offer.owner, "aside"):
        return False
    if not search.can_decide(pair):  # a confidence shows a model whose labels were not found
        return offer.is_sure and all(offer.owner != model.owner for model in models)
    if offer.is_labels:
        return offer.is_sure and not any(search.repeats(model, pair) for model in models)
    is_likely = offer.is_sure or bool(used and evidence.in_unit_range(offer.values))
    return is_likely and not any(restates(search.target, scores, offer) for scores in used)


def _notes(
    search: ModelSearch, pairs: list[ModelOffers], rivals: list[ColumnOffer]
) -> Iterator[Note]:
    """Yields what was assumed, and what looks like a model's output and goes unused."""
    columns, settings, lead = search.target.columns, search.target.settings, pairs[0]
    if left_out := [name for offer in rivals for name in offer.names]:
        yield warning("models-unused", columns=left_out[: limits.NAMED], used=lead.names[:2])
    if pairs[1:] and not settings.model:
        yield remark("several-models", count=len(pairs))
    is_a_guess = lead.labels and lead.labels.reason == "beside-truth" and not lead.scores
    if lead.assumed or is_a_guess:
        yield warning("output-assumed", column=lead.assumed or lead.names[0])
    if not (settings.thresholds or all(pair.labels for pair in pairs)):
        yield from threshold_notes(columns.without(lead.names), lead.offers[-1])
    taken = {*left_out, *search.explained, *(name for pair in pairs for name in pair.names)}
    if unused := [c.name for c in columns if c.name not in taken and _looks_like_output(c)]:
        yield remark("scores-unused", columns=unused[: limits.NAMED])


def _looks_like_output(column: Profile) -> bool:
    if column.any_role:
        return column.any_role in OUTPUT_ROLES
    is_hinted = has_clue(column.stem, "model") or column.words[:1] == ("p",)
    return is_hinted and column.preview.kind in ("fraction", "vector")
