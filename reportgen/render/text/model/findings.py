"""
A finding's title, detail and action. By default each is the message of that name, filled with the
finding's figures. Only a finding that has a choice of sentences needs a function here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.model.parts import PartWording
from reportgen.render.text.wording import Wording
from reportgen.results.model import Cause, Finding, ModelResult, Remark

_LABELS_IN_TITLE, _LABELS_IN_DETAIL = 2, 5  # a title may become the page's headline


class FindingText(NamedTuple):
    title: str
    detail: str
    action: str


@dataclass(frozen=True)
class _Case:
    """One finding of one model."""

    words: Wording
    model: ModelResult
    finding: Finding

    def __getitem__(self, figure: str) -> Any:
        return self.finding.figures[figure]

    @property
    def label(self) -> str:
        """The class of a binary task that it speaks of. Older reports name none."""
        return str(self.finding.figures.get("label", self.words.evaluation.data.positive))

    @property
    def is_about_negatives(self) -> bool:
        return self.label != self.words.evaluation.data.positive

    def unless_priced(self, name: str) -> str:
        """Returns a sentence that asks for costs, or its other form if they were given."""
        return self.say(f"{name}-priced" if self.words.evaluation.costs else name)

    def say(self, name: str, /, **values: Any) -> str:
        key = f"finding.{self.finding.code}.{name}"
        return self.words.say(key, **self.finding.figures | values)

    def text(
        self, title: str | None = None, detail: str | None = None, action: str | None = None
    ) -> FindingText:
        return FindingText(
            title or self.say("title"), detail or self.say("detail"), action or self.say("action")
        )


_Chooser = Callable[[_Case], FindingText]
_CHOOSERS: dict[str, _Chooser] = {}


def _chooses(function: _Chooser) -> _Chooser:
    """Registers the function for the finding whose code is its name."""
    _CHOOSERS[function.__name__.replace("_", "-")] = function
    return function


def _chosen_text(case: _Case) -> FindingText:
    return _CHOOSERS.get(case.finding.code, _Case.text)(case)


def finding_title(words: Wording, model: ModelResult, finding: Finding) -> str:
    return _chosen_text(_Case(words, model, finding)).title


def critical_title(words: Wording, model: str, code: str | None, dataset: str | None) -> str:
    """
    Returns a critical finding's title, at the recommended threshold or else today's. It looks first
    on `dataset`, or on the leading one.
    """
    titles = (
        finding_title(Wording(own), result, finding)
        for own in sorted(words.evaluation.datasets, key=lambda own: own.data.name != dataset)
        for today in own.models
        if today.name == model
        for result in (today.as_advised, today)
        for finding in result.findings
        if (finding.code, finding.severity) == (code, "critical")
    )
    # One data set that is drawn alone cannot see the others.
    return next(titles, words.say("choice.fails", topic=words.say(f"topic.{code}")))


class FindingWording(Wording):
    def of(self, model: ModelResult, finding: Finding) -> FindingText:
        return _chosen_text(_Case(self, model, finding))

    def remark(self, model: ModelResult, remark: Remark) -> str | None:
        """
        Returns what the finding would say, and why it is none. A remark on time has no such text.
        """
        key = f"finding.{remark.code}.slight"
        if key not in self.say:
            return None
        said = self.of(model, Finding(**dict(remark), severity="warning"))
        return sentences(f"{said.title}.", said.detail, self.say(key))

    def of_cause(self, model: ModelResult, cause: Cause) -> FindingText:
        """Returns the worst symptom's title and detail, with its reason and the one remedy."""
        lead, remedy = self.of(model, cause.lead), self.of(model, cause.remedy)
        way_out = self._way_out(model, cause)
        if cause.remedy.code == cause.lead.code:
            return lead._replace(action=sentences(way_out, lead.action))
        is_paradox = cause.lead.code == "accuracy-paradox"
        # Of two classes, the paradox has given the same counts.
        repeats = is_paradox and model.outcomes and "listed" in cause.remedy.figures
        warning = _paradox_action(_Case(self, model, cause.lead)) if is_paradox else None
        return FindingText(
            lead.title,
            sentences(lead.detail, f"{remedy.title}.", None if repeats else remedy.detail),
            sentences(way_out, remedy.action, warning),
        )

    def _way_out(self, model: ModelResult, cause: Cause) -> str | None:
        """Says what would clear a critical finding, where its own remedy does not say."""
        remedy, advice = cause.remedy, model.recommendation
        if cause.lead.severity != "critical" or remedy.figures.get("threshold") is not None:
            return None
        remaining = (item.code for item in model.as_advised.findings if item.severity == "critical")
        if cause.lead.code not in remaining:
            threshold = advice.point and advice.point.threshold_text
            key = "way-out.threshold" if threshold else "way-out.recommended"
            return self.say(key, threshold=threshold)
        if remedy.code not in ("accuracy-paradox", "never-predicted", "weak-class"):
            return None
        if model.score_type is None:
            return self.say("way-out.scores")
        is_unnamed = self.evaluation.task == "multiclass" and not self.evaluation.data.focus
        return self.say("way-out.class") if is_unnamed else None

    def symptoms(self, model: ModelResult, cause: Cause) -> str:
        """Returns a sentence that lists the other findings with this cause, if there are any."""
        others = [item for item in cause.findings[1:] if item.code != cause.remedy.code]
        titles = "; ".join(as_a_clause(self.of(model, item).title) for item in others)
        return titles and self.say("page.same-cause", titles=titles)


def as_a_clause(title: str) -> str:
    """Returns the title without its first capital, unless that belongs to an abbreviation."""
    return title[0].lower() + title[1:] if re.match("[A-Z][a-z]", title) else title


def _classes_title(case: _Case) -> str:
    classes = len(case["listed"]) + case["more"]
    if classes == 1:
        return case.say("title", **case["listed"][0])
    return case.say("title-several", classes=classes)


def _classes_detail(case: _Case, items: list[str] | None = None) -> str:
    items = items or [case.say("item", **item) for item in case["listed"]]
    return case.say("detail-more" if case["more"] else "detail", items=", ".join(items))


def _paradox_action(paradox: _Case) -> str:
    return paradox.say("action-critical" if paradox.finding.severity == "critical" else "action")


@_chooses
def accuracy_paradox(case: _Case) -> FindingText:
    paradox, is_critical = case.model.paradox, case.finding.severity == "critical"
    assert paradox.minority
    detail = "detail-no-gain" if paradox.reason == "no-gain-over-majority" else "detail"
    instead = (
        "action-instead-negatives" if case.words.has_rare_negatives(paradox) else "action-instead"
    )
    return case.text(
        case.say("title-critical" if is_critical else "title"),
        case.say(detail, share=paradox.minority.share, missed=case["rows"] - case["found"]),
        sentences(_paradox_action(case), case.unless_priced(instead)),
    )


def _beside_guessing(case: _Case, conclusion: str) -> str:
    return sentences(
        None if case["balanced_accuracy"] is None else case.say("balanced-accuracy"),
        None if case["roc_auc"] is None else case.say("roc-auc"),
        case.say(conclusion),
    )


@_chooses
def slight_skill(case: _Case) -> FindingText:
    return case.text(detail=_beside_guessing(case, "detail"), action=case.unless_priced("action"))


@_chooses
def no_skill(case: _Case) -> FindingText:
    if labels := case["labels"]:
        quotes = case.words.say.quotes
        return case.text(
            case.say("title-labels", labels=quotes(labels, _LABELS_IN_TITLE)),
            case.say("detail-labels", labels=quotes(labels, _LABELS_IN_DETAIL)),
            case.say("action-labels"),
        )
    detail = _beside_guessing(case, "detail-below-chance" if case["below_chance"] else "detail")
    if case.finding.figures.get("only_answer") is not None:
        has_scores = case["roc_auc"] is not None
        return case.text(
            case.say("title-one-answer"), detail if has_scores else case.say("detail-one-answer")
        )
    if case["below_chance"]:
        return case.text(case.say("title-below-chance"), detail, case.say("action-below-chance"))
    if case["few_rows"]:
        return case.text(case.say("title-few-rows"), detail, case.say("action-few-rows"))
    return case.text(detail=detail)


@_chooses
def costlier_than_constant(case: _Case) -> FindingText:
    point = case.model.recommendation.point
    action = "action-no-saving" if point and point.is_one_answer else "action"
    return case.text(
        detail=case.say("detail-at-prevalence" if case.model.at_prevalence else "detail"),
        action=case.say(action if case.model.score_type else "action-no-scores"),
    )


@_chooses
def prevalence_shift(case: _Case) -> FindingText:
    key = "detail-negatives" if case.is_about_negatives else "detail"
    return case.text(detail=case.say(f"{key}-no-alarms" if case["precision"] is None else key))


@_chooses
def never_predicted(case: _Case) -> FindingText:
    there = case.model.recommendation.there
    is_cured = there and all(item.code != case.finding.code for item in there.findings)
    action = case.say("action-threshold" if is_cured else "action")
    return case.text(_classes_title(case), _classes_detail(case), action)


@_chooses
def weak_class(case: _Case) -> FindingText:
    return case.text(_classes_title(case), _classes_detail(case))


@_chooses
def rare_class_handed_over(case: _Case) -> FindingText:
    return case.text(_classes_title(case), _classes_detail(case))


@_chooses
def threshold_too_strict(case: _Case) -> FindingText:
    alarms = case["more_false_alarms"]
    now = case.say("detail" if case["caught"] else "detail-none-caught", label=case.label)
    advised = case.say("more-alarms" if alarms >= 0 else "fewer-alarms", alarms=abs(alarms))
    return case.text(detail=sentences(now, advised), action=case.unless_priced("action"))


@_chooses
def threshold_too_lax(case: _Case) -> FindingText:
    aimed = case.model.recommended
    # To catch the most with fewer alarms than today, today must be over a limit.
    key = "title-over-limit" if aimed and aimed.goal.aim == "most-caught" else "title"
    title, now = case.say("title-floods" if case["floods"] else key), case.say("detail")
    if case["threshold"] is None:
        return FindingText(title, now, case.unless_priced("action-no-remedy"))
    remedy = case.say(
        "remedy",
        alarms=case["false_alarms"] + case["more_false_alarms"],
        then_caught=case["caught"] + case["more_caught"],
    )
    action = case.say("action-with-goal" if aimed else "action")
    return FindingText(title, sentences(now, remedy), action)


@_chooses
def roc_optimistic(case: _Case) -> FindingText:
    if case.is_about_negatives:
        detail = sentences(case.say("detail-negatives"), case.say("why"))
        return FindingText(case.say("title-negatives"), detail, case.say("action-negatives"))
    figures = case.say("detail-no-scores" if case["roc_auc"] is None else "detail")
    return case.text(detail=sentences(figures, case.say("why")))


@_chooses
def few_examples(case: _Case) -> FindingText:
    items = [
        case.say("item" if item["effective"] == item["rows"] else "item-effective", **item)
        for item in case["listed"]
    ]
    return case.text(detail=_classes_detail(case, items))


@_chooses
def scores_inverted(case: _Case) -> FindingText:
    if case.finding.figures.get("leave_one_out"):
        return case.text(case.say("title-left-out"), action=case.say("action-left-out"))
    return case.text(case.say("title" if case["label"] is None else "title-class"))


@_chooses
def miscalibrated(case: _Case) -> FindingText:
    def of(item: dict[str, Any]) -> tuple[str, str]:
        fault, key = item["fault"], f"detail-{item['of']}"
        if fault in ("too-extreme", "too-timid"):
            key = "detail-parted" if item["slope"] is None else f"detail-{fault}"
        elif item["of"] == "top-class":  # the top answer's probability is the model's confidence
            fault = "too-timid" if fault == "too-low" else "too-extreme"
        title, detail = case.say(f"title-{fault}"), case.say(key, **item)
        if "label" in item:
            title = case.say(f"title-class-{fault}")
        if where := item.get("where"):
            title = case.say("title-in", title=title, where=where)
            detail = case.say("detail-in", detail=as_a_clause(detail), where=where)
        return title, detail

    figures = case.finding.figures
    titles, details = zip(*map(of, figures.get("listed", [figures])), strict=True)
    more = case.say("more") if figures.get("more") else None
    overall = "action-class" if "label" in figures else "action"
    action = case.say("action-in-parts" if figures.get("where") else overall)
    return FindingText(titles[0], sentences(*details, more), action)


@_chooses
def slice_gap(case: _Case) -> FindingText:
    gaps = case["listed"]
    is_one_slice = all(gap["where"] == gaps[0]["where"] for gap in gaps)

    def told(gap: dict[str, Any]) -> str:
        key = "expected" if gap.get("expected") else "unexpected"
        of_scores = None if gap.get("expected") is None else case.say(key, **gap)
        return sentences(case.say("item", **gap), of_scores)

    return FindingText(
        case.say("title" if is_one_slice else "title-several", **gaps[0]),
        sentences(*map(told, gaps), case.say("more") if case["more"] else None),
        case.say("action-expected" if all(gap.get("expected") for gap in gaps) else "action"),
    )


@_chooses
def slice_ranking(case: _Case) -> FindingText:
    gaps, name = case["listed"], case.words.metric_name(case["metric"])
    detail = sentences(*(case.say("item", name=name, **gap) for gap in gaps))
    return case.text(case.say("title", **gaps[0]), detail)


@_chooses
def weak_subgroup(case: _Case) -> FindingText:
    words = PartWording(case.words.evaluation)
    first, *rest = (item for item in case.model.weak_groups if not item.expected)
    key = "title-alarms" if first.metric == "false_positive_rate" else "title"
    return case.text(
        case.say(key, label=first.label, conditions=words.conditions(first.conditions)),
        sentences(words.group(first), case.say("more", more=len(rest)) if rest else None),
    )


@_chooses
def decay(case: _Case) -> FindingText:
    words, trend = PartWording(case.words.evaluation), case.model.trend
    assert trend
    first, ranking = trend.falls[0], words.ranking_over_time(trend)
    since = case.model.worse_since or first.late[0]
    title = case.say("title-step" if first.shape == "step" else "title", since=since)
    detail = words.over_time(trend)
    if trend.may_lack_labels:
        return FindingText(case.say("title-late"), detail, case.say("action-late"))
    is_unsure = case.finding.severity == "warning" and not first.year_before
    if is_unsure and trend.unit in ("week", "month", "quarter"):
        detail = sentences(detail, case.say("maybe-a-season"))
    if ranking is None or ranking.is_clear:
        return case.text(title, detail)
    held = words.shift(ranking, "finding.decay.ranking-holds")
    return case.text(title, sentences(detail, held), case.say("action-threshold"))


@_chooses
def uneven_runs(case: _Case) -> FindingText:
    by_code: dict[str, list[str]] = {}
    for item in case["listed"]:
        by_code.setdefault(item["code"], []).append(item["run"])
    failures = (
        case.say("item", names=runs, count=len(runs), topic=case.words.say(f"topic.{code}"))
        for code, runs in by_code.items()
    )
    return case.text(
        case.say("title-critical" if case.finding.severity == "critical" else "title"),
        sentences(*failures, case.say("detail")),
    )


@_chooses
def dataset_drop(case: _Case) -> FindingText:
    source = "training" if case["from_training"] else "internal"
    detail = case.say("detail", name=case.words.metric_in_sentence(case["metric"]))
    return FindingText(
        case.say(f"title-{source}"),
        sentences(detail, case.say("differs") if "group" in case.finding.figures else None),
        case.say(f"action-{source}"),
    )


@_chooses
def pooling_misleads(case: _Case) -> FindingText:
    side = "below" if case["pooled"] < case["mean"] else "above"
    detail = case.say("detail", name=case.words.metric_in_sentence(case["metric"]))
    return case.text(
        detail=sentences(detail, case.say(f"why-{side}")), action=case.say(f"action-{side}")
    )


@_chooses
def slow_slide(case: _Case) -> FindingText:
    key, words = case["metric"], case.words
    was, now = (words.number(key, case[when]) for when in ("before", "after"))
    return case.text(
        case.say("title", name=words.metric_in_sentence(key)),
        sentences(
            case.say("detail", was=was, now=now),
            None if case["same_data"] else case.say("other-data"),
        ),
    )


@_chooses
def regression(case: _Case) -> FindingText:
    falls, names = case["listed"], ", ".join(map(case.words.metric_in_sentence, case["metrics"]))
    detail = sentences(
        names and case.say("metrics", names=names),
        *(case.say("item-in-slice" if fall["where"] else "item", **fall) for fall in falls),
        case.say("more") if case["more"] else None,
    )
    if names:
        return case.text(detail=detail)
    title = "title-class-in-slice" if falls[0]["where"] else "title-class"
    return case.text(case.say(title, **falls[0]), detail)
