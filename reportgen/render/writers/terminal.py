"""Plain text for a terminal: the verdict, and how files were read."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.render.text.catalogue import Catalogue, printable
from reportgen.render.text.result_wording import note_text
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation, ModelResult


def _wrap(text: str, indent: int, hanging: int = 0) -> str:
    first, rest = " " * indent, " " * (indent + hanging)
    return textwrap.fill(
        printable(text), 100, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def summary(evaluation: Evaluation) -> str:
    words = Wording(evaluation)

    def lines(model: ModelResult) -> Iterator[str]:
        risk = words.say("verdict.risk", risk=words.say(f"risk.{model.paradox.risk}"))
        yield _wrap(f"{model.name}: {words.headline(model)}", 0)
        yield _wrap(f"{risk}. {words.verdict(model.paradox)}", 2)
        for finding in model.findings:
            severity = words.say(f"severity.{finding.severity}")
            yield _wrap(
                f"- {severity}: {words.finding(model, finding)['title']} [{finding.code}]", 2, 2
            )
        yield from (_wrap(line, 2) for line in words.outlook(model))

    blocks = ["\n".join(lines(model)) for model in evaluation.judged_models]
    standings = "\n".join(_wrap(words.standing(pair), 0, 2) for pair in evaluation.churn)
    return "\n\n".join(filter(None, [*blocks, standings]))


def reading_warnings(evaluation: Evaluation) -> list[str]:
    return list(Wording(evaluation).warnings())


def describe_reading(reading: Mapping[str, Any], language: str) -> str:
    say = Catalogue(language, **reading)
    lines = []
    for source in reading["inputs"]:
        lines.append(
            _wrap(say("inspect.file", source=source, format=say(f"format.{source.format}")), 0)
        )
        for use in source.columns:
            role, why = say(f"role.{use.role}"), say(f"reason.{use.reason}")
            lines.append(
                _wrap(say("inspect.column", role=role, columns=use.columns, why=why), 2, 2)
            )
        lines += [_wrap(note_text(say, note), 2, 2) for note in source.notes]
        lines.append("")
    lines.append(_wrap(say("inspect.task", kind=say(f"task.{reading['task']}")), 0, 2))
    if reading["positive"] is not None:
        why = say(f"positive.{reading['positive_reason']}")
        lines.append(_wrap(say("inspect.positive", why=why), 0, 2))
    for name, has_labels, scale in reading["models"]:
        lines.append(
            _wrap(say("inspect.model", name=name, has_labels=has_labels, scale=scale), 0, 2)
        )
    return "\n".join(lines + [_wrap(note_text(say, note), 0, 2) for note in reading["notes"]])
