"""Plain text for a terminal: the verdict, and how files were read."""

import textwrap
from collections.abc import Iterator, Sequence

from reportgen.render.text import notes
from reportgen.render.text.advice import AdviceWording
from reportgen.render.text.catalogue import Catalogue, printable
from reportgen.render.text.comparisons import ComparisonWording
from reportgen.render.text.findings import FindingWording
from reportgen.render.text.verdict import VerdictWording
from reportgen.results.evaluation import Evaluation, ModelResult
from reportgen.results.reading import Reading

_COLUMNS = 100  # fixed, so that a terminal and a CI log show the same lines


def _wrap(text: str, indent: int, hanging: int = 0) -> str:
    first, rest = " " * indent, " " * (indent + hanging)
    return textwrap.fill(
        printable(text),
        _COLUMNS,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
    )


def summary(evaluation: Evaluation) -> str:
    verdict, findings = VerdictWording(evaluation), FindingWording(evaluation)
    advice, comparisons = AdviceWording(evaluation), ComparisonWording(evaluation)

    def lines(model: ModelResult) -> Iterator[str]:
        yield _wrap(f"{model.name}: {verdict.headline(model)}", 0)
        yield _wrap(f"{verdict.risk(model.paradox)}. {verdict.explanation(model.paradox)}", 2)
        for finding in model.findings:
            severity = findings.say(f"severity.{finding.severity}")
            yield _wrap(f"- {severity}: {findings.of(model, finding).title} [{finding.code}]", 2, 2)
        yield from (_wrap(line, 2) for line in advice.outlook(model))

    blocks = ["\n".join(lines(model)) for model in evaluation.judged_models]
    standings = "\n".join(_wrap(comparisons.standing(pair), 0, 2) for pair in evaluation.churn)
    return "\n\n".join(filter(None, [*blocks, standings]))


def reading_warnings(evaluation: Evaluation) -> list[str]:
    return VerdictWording(evaluation).cautions()


def describe_readings(readings: Sequence[Reading], language: str) -> str:
    return "\n\n".join(describe_reading(reading, language) for reading in readings)


def describe_reading(reading: Reading, language: str) -> str:
    say = Catalogue(language, positive=reading.positive)
    lines = []
    for source in reading.inputs:
        lines.append(_wrap(notes.describe_input(say, "inspect.file", source), 0))
        lines += [_wrap(notes.column_use(say, use), 2, 2) for use in source.columns]
        lines += [_wrap(notes.note_text(say, note), 2, 2) for note in source.notes]
        lines.append("")
    overall = [notes.describe_task(say, reading.task, reading.rows, reading.classes)]
    if reading.positive is not None:
        overall.append(say("inspect.positive", why=say(f"positive.{reading.positive_reason}")))
    overall += [notes.describe_model(say, model) for model in reading.models]
    overall += [notes.note_text(say, note) for note in reading.notes]
    return "\n".join(lines + [_wrap(line, 0, 2) for line in overall])
