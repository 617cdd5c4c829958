"""One job, as any caller hands it to the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reportgen.inputs.config import Config
from reportgen.inputs.declaration import Command, InMemory
from reportgen.inputs.model_files import ModelFile, model_files
from reportgen.inputs.model_names import split_name
from reportgen.inputs.settings import OPTIONS, Settings
from reportgen.results.evaluation import Document

_DOCUMENT_OF: dict[Command, Document] = {Command.CARD: "card", Command.NOTES: "notes"}


@dataclass(frozen=True)
class Request:
    command: Command
    sources: Mapping[str, str | InMemory]  # each model's name, and its predictions
    settings: Settings
    config: Config = None
    tree: tuple[ModelFile, ...] = ()  # a zoo's files, in place of `sources`
    given: frozenset[str] = frozenset()  # the options that did not come from the config

    @property
    def files(self) -> list[ModelFile]:
        return list(self.tree) or model_files(self.sources, self.settings.dataset)

    @property
    def document(self) -> Document:
        return _DOCUMENT_OF.get(self.command, "report")

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that it reads, and so must never overwrite."""
        named = [
            split_name(value)[1] if declared.takes_name else value
            for key, declared in OPTIONS.items()
            if declared.path == "read"
            for value in self.settings.values(key)
            if isinstance(value, str)
        ]
        sources = (
            [file.source for file in self.files] if self.settings.dataset else self.sources.values()
        )
        files = (*sources, *named, *self.settings.threshold_files, self.config)
        return tuple(Path(f).absolute() for f in files if f and not isinstance(f, InMemory))
