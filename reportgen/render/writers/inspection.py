"""What `inspect` prints: how files would be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reportgen.render.text import notes
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.writers.terminal import wrap
from reportgen.results.data import Input
from reportgen.results.reading import Reading


def describe_readings(readings: Sequence[Reading], language: str) -> str:
    """Returns what `inspect` prints. What holds for several data sets is said once."""
    say = Catalogue(language)
    of_file = defaultdict(list)
    for source in (source for reading in readings for source in reading.inputs):
        of_file[_heading(say, source)].append(_about_file(say, source))
    shared = {heading: _common(lists) for heading, lists in of_file.items()}
    blocks = [_block(heading, lines) for heading, lines in shared.items()]
    overall = [_about_rows(reading, language) for reading in readings]
    if len(readings) == 1 and readings[0].name is None:
        return "\n\n".join([*blocks, "\n".join(wrap(line, 0, 2) for line in overall[0])])

    lead, is_alone = readings[0], len(readings) == 1
    of_study = [notes.note_text(say, note) for note in lead.notes if note.code in notes.OF_A_STUDY]
    in_all = [] if is_alone else _common([lines[1:] for lines in overall])
    if of_study:
        blocks.append("\n".join(wrap(line, 0, 2) for line in of_study))
    if in_all := [line for line in in_all if line not in of_study]:
        blocks.append(_block(say("inspect.every-dataset"), in_all))
    for reading, lines in zip(readings, overall, strict=True):
        own = [line for line in lines if line not in (*of_study, *in_all)]
        key = "inspect.leading-dataset" if reading is lead and not is_alone else "inspect.dataset"
        blocks.append(
            _block(say(key, name=reading.name), [*own, *_own_files(say, reading, shared)])
        )
    return "\n\n".join(blocks)


def _own_files(say: Catalogue, reading: Reading, shared: dict[str, list[str]]) -> Iterator[str]:
    if {_heading(say, source) for source in reading.inputs} != shared.keys():
        yield say("inspect.from", files=", ".join(source.name for source in reading.inputs))
    for source in reading.inputs:
        said = shared[_heading(say, source)]
        yield from (
            f"{source.name}: {line}" for line in _about_file(say, source) if line not in said
        )


def _common(lists: Sequence[list[str]]) -> list[str]:
    return [line for line in lists[0] if all(line in lines for lines in lists)]


def _block(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([wrap(heading, 0), *(wrap(line, 2, 2) for line in lines)])


def _heading(say: Catalogue, source: Input) -> str:
    return notes.describe_input(say, "inspect.file", source)


def _about_file(say: Catalogue, source: Input) -> list[str]:
    uses = (notes.column_use(say, use) for use in source.columns)
    unused = [say("inspect.unused", columns=source.unused)] if source.unused else []
    return [*uses, *unused, *dict.fromkeys(notes.note_text(say, note) for note in source.notes)]


def _about_rows(reading: Reading, language: str) -> list[str]:
    """Returns the lines on a data set's rows, with its task first."""
    say = Catalogue(language, positive=reading.positive)
    lines = [notes.describe_task(say, reading.task, reading.rows, reading.classes)]
    if reading.positive is not None:
        lines.append(say("inspect.positive", why=say(f"positive.{reading.positive_reason}")))
    lines += [notes.describe_model(say, model) for model in reading.models]
    return lines + [notes.note_text(say, note) for note in reading.notes]
