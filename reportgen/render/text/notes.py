"""
The data, and how they were read. A note is the message named after its code, filled with its
details. Only one that has a choice of sentences needs a case in `note_text`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby

from reportgen.errors import printable
from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.wording import Wording
from reportgen.results.data import ColumnUse, Input, Note
from reportgen.results.evaluation import Evaluation
from reportgen.results.reading import ModelReading

_MOST_SPELLINGS = 6  # of one label; a note may list ten labels
_MOST_CLASSES = 20  # in what `inspect` prints, which is a few lines of a terminal
_MOST_OF_A_KIND = 2  # a hundred data sets may each have the same note with other figures
_OF_STRUCTURE = (
    "counts-found",
    "where",
    "datasets",
    "stacked-models",
    "runs",
    "folds",
    "partly-measured",
    "proxy",
)
# The leading data set holds these on behalf of all.
OF_A_STUDY = ("datasets", "dataset-absent", "dataset-unlabelled", "dataset-unread")


def note_text(say: Catalogue, note: Note) -> str:
    key, details = f"note.{note.code}", dict(note.details)
    match note.code:
        case "text" if details["separator"]:
            key = "note.text-separated"
            details["separator"] = say(f"separator.{details['separator']}")
        case "ids-repeat" if "groups" in details:
            key = "note.ids-repeat-grouped" if details["column"] else "note.order-repeats"
        case "score-type":
            key = "note.score-type-given" if details["given"] else key
            details["type"] = say(f"score-type.{details['type']}")
        case "only-predicted" | "undefined-as-zero":
            details["more"] = details["count"] - len(details["labels"])
            key = f"{key}-more" if details["more"] else key
        case "partly-measured":
            sizes = details["measured"].values()
            details |= {"fewest": min(sizes), "most": max(sizes)}
        case "spellings-merged":
            details["more"] = details["count"] - len(details["groups"])
            details["groups"] = "; ".join(_merged(say, **group) for group in details["groups"])
            key = f"{key}-more" if details["more"] else key
    return say(key, **details)


def _merged(say: Catalogue, label: str, spellings: list[str]) -> str:
    listed = say.quotes(spellings, _MOST_SPELLINGS)
    return say("note.spellings-merged-item", label=label, spellings=listed)


def column_use(say: Catalogue, use: ColumnUse) -> str:
    role, why = say(f"role.{use.role}"), say(f"reason.{use.reason}")
    return say("inspect.column", role=role, columns=use.columns, why=why)


def describe_input(say: Catalogue, key: str, source: Input) -> str:
    return say(key, name=source.name, format=say(f"format.{source.format}"), rows=source.rows)


def describe_task(say: Catalogue, task: str, rows: int, classes: Mapping[str, int]) -> str:
    sizes = list(classes.items())
    listed = (say("inspect.class", label=label, rows=n) for label, n in sizes[:_MOST_CLASSES])
    key = "inspect.task-capped" if sizes[_MOST_CLASSES:] else "inspect.task"
    return say(key, kind=say(f"task.{task}"), rows=rows, classes=", ".join(listed))


def describe_model(say: Catalogue, model: ModelReading) -> str:
    if not model.scale:
        return say("inspect.labels", name=model.name)
    key = "inspect.labels-and-scores" if model.has_labels else "inspect.scores"
    return say(key, name=model.name, scale=model.scale)


class NoteWording(Wording):
    def all_of(self, notes: tuple[Note, ...]) -> str:
        return sentences(*(note_text(self.say, note) for note in notes))

    def inputs(self) -> list[tuple[Input, str]]:
        """Returns each file, with its format, size and purpose."""
        data = self.evaluation.data
        kinds = {"data.input": data.inputs, "data.tuning-input": data.tuning_inputs}
        return [
            (source, describe_input(self.say, key, source))
            for key, sources in kinds.items()
            for source in sources
        ]

    def inputs_read_alike(self) -> list[list[tuple[Input, str]]]:
        alike = groupby(self.inputs(), key=lambda item: (item[0].columns, item[0].notes))
        return [list(files) for _, files in alike]

    def about_the_data(self) -> str:
        data, say = self.evaluation.data, self.say
        parts = [say("data.rows", rows=data.rows)]
        if data.majority_label is not None and not data.has_gaps:
            parts.append(say("data.majority", label=data.majority_label, rate=data.majority_rate))
        if data.positive is not None:
            why = say(f"positive.{data.positive_reason}")
            parts.append(say("data.positive", base_rate=data.base_rate, why=why))
        if data.weight:
            parts.append(say("data.weight", weight=data.weight, effective_rows=data.effective_rows))
        if data.group:
            parts.append(say("data.group", group=data.group, groups=data.groups))
        return sentences(*parts, self.all_of(data.notes))

    def other_files(self) -> list[tuple[Input, str]]:
        """Returns the files that only other data sets were read from, each with their names."""
        known = {(source.name, source.sha256) for source in self.evaluation.data.inputs}
        files: dict[tuple[str, str | None], tuple[Input, list[str | None]]] = {}
        for dataset in self.evaluation.other_datasets:
            for source in dataset.data.inputs:
                if (file := (source.name, source.sha256)) not in known:
                    files.setdefault(file, (source, []))[1].append(dataset.data.name)
        return [(file, self.say("datasets.file", names=names)) for file, names in files.values()]

    def structure(self) -> list[str]:
        """Returns what the rows were taken to be, with the options that say otherwise."""

        def stated(dataset: Evaluation) -> Iterator[tuple[str, str]]:
            notes = (note for note in dataset.data.notes if note.code in _OF_STRUCTURE)
            return ((note.code, note_text(self.say, note)) for note in notes)

        is_explained = any(note.code == "datasets" for note in self.evaluation.data.notes)
        is_by_files = self.evaluation.other_datasets and not is_explained
        leader = [self.say("datasets.first-leads")] if is_by_files else []
        return [*leader, *self.across_datasets(stated, names_the_shared=False)]

    def warnings(self) -> Iterator[str]:
        return self.across_datasets(self._warnings_of)

    def _warnings_of(self, dataset: Evaluation) -> Iterator[tuple[str, str]]:
        data, say = dataset.data, Wording(dataset).say
        yield from ((note.code, note_text(say, note)) for note in data.notes if note.warning)
        files = defaultdict(list)
        for source in (*data.inputs, *data.tuning_inputs):
            for note in source.notes:
                if note.warning:
                    files[note.code, note_text(say, note)].append(source.name)
        for (code, text), names in files.items():
            whose = say.quotes(names, _MOST_OF_A_KIND) if names[1:] else names[0]
            yield code, printable(f"{whose}: {text}")

    def across_datasets(
        self,
        remarks: Callable[[Evaluation], Iterable[tuple[str, str]]],
        names_the_shared: bool = True,
    ) -> Iterator[str]:
        """
        Yields the sentences of every data set, without repeats. `remarks` gives a data set's
        sentences, each after its kind. Those of the other data sets say whose they are, and many of
        one kind share a line.
        """
        lead, *others = self.evaluation.datasets
        leading = list(remarks(lead))
        holders: dict[tuple[str, str], list[str | None]] = defaultdict(list)
        for dataset in others:
            for remark in dict.fromkeys(remarks(dataset)):
                holders[remark].append(dataset.data.name)
        for kind, text in leading:
            also = holders.pop((kind, text), None)
            is_named = also and (names_the_shared or len(also) < len(others))
            names = [lead.data.name, *(also or ())]
            yield self.say("datasets.note", names=names, text=text) if is_named else text
        for kind in dict.fromkeys(kind for kind, _ in holders):
            alike = [(text, names) for (own, text), names in holders.items() if own == kind]
            for text, names in alike[:_MOST_OF_A_KIND]:
                yield self.say("datasets.note", names=names, text=text)
            if rest := [name for _, names in alike[_MOST_OF_A_KIND:] for name in names]:
                yield self.say("datasets.more-notes", names=dict.fromkeys(rest))
