"""Files, frames and arrays in, Predictions for each data set out. Nothing is guessed silently."""

from collections.abc import Sequence

from reportgen.inputs.declaration import InMemory
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.loader.assembly import apply
from reportgen.loader.formats import open_table
from reportgen.loader.planning.study import infer
from reportgen.loader.table.table import InputTable, release_memory
from reportgen.predictions import Predictions


def load(
    files: Sequence[ModelFile],
    settings: Settings,
    for_tuning: bool = False,
    one_model: bool = False,
) -> list[Predictions]:
    """
    Returns each data set's predictions, with the leading one first.
    With `one_model`, a file that has a main model gives only that one.
    """

    def opened(source: str | InMemory, *names: str | None) -> InputTable:
        data = source.value if isinstance(source, InMemory) else source
        return open_table(data, ", ".join(filter(None, names)), settings)

    labels = None if settings.labels is None else opened(settings.labels, "labels")
    tables = [(file, opened(file.source, file.model, file.dataset)) for file in files]
    try:
        return apply(infer(tables, labels, settings, for_tuning, one_model))
    finally:
        for table in filter(None, [labels, *(table for _, table in tables)]):
            table.release()
        release_memory()
