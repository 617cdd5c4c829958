"""Files, frames and arrays in, Predictions for each data set out. Nothing is guessed silently."""

from collections.abc import Sequence

from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.loader.study import read_study
from reportgen.loader.table.table import release_memory
from reportgen.predictions import Predictions


def load(
    files: Sequence[ModelFile],
    settings: Settings,
    for_tuning: bool = False,
    one_model: bool = False,
) -> list[Predictions]:
    """The leading data set comes first. `one_model` prefers a file's foremost model to them all."""
    datasets = read_study(files, settings, for_tuning, one_model)
    release_memory()
    return datasets
