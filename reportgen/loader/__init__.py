"""Files, frames and arrays in, Predictions out. Nothing is guessed silently."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from reportgen.inputs.settings import Settings
from reportgen.loader.encode.encode import encode
from reportgen.loader.formats import open_table
from reportgen.loader.rows.fingerprint import fingerprint
from reportgen.loader.rows.gather import gather
from reportgen.loader.table.table import release_memory
from reportgen.predictions import Predictions
from reportgen.results.evaluation import Input


def load(sources: Mapping[str, Any], labels: Any, settings: Settings) -> Predictions:
    """`sources` maps each model's name to its path or frame."""
    predictions = _load(sources, labels, settings)
    release_memory()
    return predictions


def _load(sources: Mapping[str, Any], labels: Any, settings: Settings) -> Predictions:
    truth_table = None if labels is None else open_table(labels, "labels", settings)
    tables = {name: open_table(data, name, settings) for name, data in sources.items()}
    gathered = gather(tables, truth_table, settings)
    encoded = encode(gathered, settings)
    order, digest = fingerprint(encoded.predictions, encoded.ids)
    everything = [*tables.values(), *([truth_table] if truth_table else [])]
    # Reports are passed around, so they name a file without the folders above it.
    short = {table.name: PurePath(table.name).name for table in everything}
    if len(set(short.values())) < len(short):
        short = {
            name: PurePath(*PurePath(name).parts[-2:]).as_posix().lstrip("/") for name in short
        }
    inputs = tuple(
        Input(
            name=short[table.name],
            sha256=table.sha256,
            format=table.format,
            rows=table.rows,
            truth_sha256=digest if table is gathered.parts[0].table else None,
            columns=tuple(gathered.uses.by_table.get(table, ())),
            notes=tuple(
                note.model_copy(update={"details": {"other": short[note.details["other"]]}})
                if note.code == "matched-by-line"
                else note
                for index, note in enumerate(table.notes)
                if note not in table.notes[:index]
            ),
        )
        for table in everything
    )
    for table in everything:
        table.release()
    return replace(encoded.predictions, inputs=inputs, id_order=order)
