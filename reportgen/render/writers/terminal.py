"""Plain text for a terminal: the decision, the verdict, and the other data sets."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from reportgen.errors import flag, printable
from reportgen.render.sections.page import models_in_order
from reportgen.render.sections.study_layout import StudyLayout
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.card import CardWording
from reportgen.render.text.decision.choice import ChoiceWording
from reportgen.render.text.decision.comparisons import ComparisonWording
from reportgen.render.text.decision.datasets import DataSetWording
from reportgen.render.text.decision.history import HistoryWording
from reportgen.render.text.decision.release import ReleaseWording
from reportgen.render.text.model.advice import AdviceWording
from reportgen.render.text.model.findings import FindingWording
from reportgen.render.text.model.parts import PartWording
from reportgen.render.text.model.repeats import RepeatWording
from reportgen.render.text.model.verdict import VerdictWording
from reportgen.render.text.notes import NoteWording
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

_COLUMNS = 100  # fixed, so that a terminal and a CI log show the same lines
_MOST_IN_FULL = 4  # models
_MOST_OTHER_RESULTS = 8  # each is one model on one data set


def wrap(text: str, indent: int, hanging: int = 0) -> str:
    first, rest = " " * indent, " " * (indent + hanging)
    return textwrap.fill(
        printable(text),
        _COLUMNS,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
    )


def _paragraphs(texts: Iterable[str | None]) -> str:
    return "\n".join(wrap(text, 0, 2) for text in texts if text)


def decision(evaluation: Evaluation, is_a_gate: bool = False) -> str:
    """Returns the choice among several models, or the advice on a release."""
    release = ReleaseWording(evaluation)
    if evaluation.choice:
        choice = ChoiceWording(evaluation)
        return _paragraphs([f"{choice.headline()}. {choice.explanation()} {choice.reason()}"])
    if not (release.leads or (is_a_gate and evaluation.release)):
        return ""
    rows = HistoryWording(evaluation).rows() if evaluation.history else ()
    trend = (f"{name}: {' -> '.join(value or '-' for value in values)}" for name, values in rows)
    unchecked = None if is_a_gate else release.unchecked()  # a gate lists its own rules
    return _paragraphs([f"{release.headline()}. {release.explanation()}", unchecked, *trend])


def hint(evaluation: Evaluation, searchable: Sequence[str] = ()) -> str:
    """Returns one option to consider: another way to take the rows, or else a search of them."""
    is_needless = evaluation.data.min_group or flag("discover") in decision(evaluation)
    search = PartWording(evaluation).search_hint(() if is_needless else searchable)
    return _paragraphs([*NoteWording(evaluation).structure(), search][:1])


def summary(evaluation: Evaluation) -> str:
    """Returns the answer. It says what the rows were taken to be, where the hint does not."""
    without_options = NoteWording(evaluation.model_copy(update={"for_author": False}))
    hinted = NoteWording(evaluation).structure()[:1]
    taken = (line for line in without_options.structure() if line not in "".join(hinted))
    comparisons, pairs = ComparisonWording(evaluation), evaluation.churn
    standings = [] if evaluation.choice else list(map(comparisons.standing, pairs))
    blocks = [
        decision(evaluation),
        _paragraphs([DataSetWording(evaluation).scope()]),
        *_of_models(evaluation),
        _paragraphs([*standings, *dict.fromkeys(map(comparisons.over_runs, pairs))]),
        "\n".join(_of_other_datasets(evaluation)),
        _paragraphs(taken),
    ]
    return "\n\n".join(filter(None, blocks))


def _of_models(evaluation: Evaluation) -> Iterator[str]:
    """Yields each model's verdict, the chosen one's first. Of many, the others get a line each."""
    verdict, briefs, in_order = VerdictWording(evaluation), [], models_in_order(evaluation)
    for at, (_, model) in enumerate(in_order):
        if at and in_order[_MOST_IN_FULL:]:
            figures = verdict.behind_the_risk(model.paradox)
            briefs.append(
                sentences(f"{model.name}: {verdict.headline(model)}.", figures and f"{figures}.")
            )
        elif model is not evaluation.baseline_model:
            yield "\n".join(_of_model(evaluation, model))
    yield _paragraphs(briefs)


def _of_model(evaluation: Evaluation, model: ModelResult) -> Iterator[str]:
    verdict, findings = VerdictWording(evaluation), FindingWording(evaluation)
    repeats = RepeatWording(evaluation)
    yield wrap(f"{model.name}: {verdict.headline(model)}", 0)
    if evaluation.document == "card":
        yield from (wrap(line, 2) for line in CardWording(evaluation).unmet())
    yield wrap(f"{verdict.risk(model.paradox)}. {verdict.explanation(model.paradox)}", 2)
    for cause in model.causes:
        severity, said = (
            findings.say(f"severity.{cause.lead.severity}"),
            findings.of_cause(model, cause),
        )
        codes = " ".join(f"[{finding.code}]" for finding in cause.findings)
        yield wrap(f"- {severity}: {said.title} {codes}", 2, 2)
    further = (
        *PartWording(evaluation).in_brief(model),
        *AdviceWording(evaluation).outlook(model),
        repeats.beside_the_verdict(model),
        repeats.run_means(model),
        repeats.fold_mean(model),
    )
    yield from (wrap(line, 2) for line in further if line)


def _of_other_datasets(evaluation: Evaluation) -> Iterator[str]:
    words, layout = DataSetWording(evaluation), StudyLayout(evaluation)
    shown = layout.others(_MOST_OTHER_RESULTS)
    for dataset in shown:
        yield wrap(words.introduction(dataset), 0, 2)
        yield from (wrap(words.in_brief(dataset, model), 2, 2) for model in layout.models(dataset))
    if left_out := words.left_out(shown):
        yield _paragraphs([left_out, *words.critical_elsewhere()])


def reading_warnings(evaluation: Evaluation) -> list[str]:
    return VerdictWording(evaluation).doubts()
