"""The analysis chooses the rows of `mistakes.csv`, and the loader says what their files hold."""

from collections.abc import Sequence

from reportgen.analysis.diagnostics.mistakes import worst_rows
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.evaluation import Evaluation
from reportgen.results.mistakes import Cell, Mistakes
from reportgen.results.model import ModelResult


def list_mistakes(
    datasets: Sequence[Predictions], evaluation: Evaluation, settings: Settings
) -> Mistakes | None:
    if not settings.mistakes:
        return None
    tables = [
        _columns(predictions, result, settings, is_named=len(datasets) > 1)
        for predictions, result in zip(datasets, evaluation.datasets, strict=True)
    ]
    return Mistakes(
        columns=list(dict.fromkeys(name for table in tables for name in table)),
        rows=[
            dict(zip(table, cells, strict=True))
            for table in tables
            for cells in zip(*table.values(), strict=True)
        ],
    )


def _columns(
    predictions: Predictions, result: Evaluation, settings: Settings, is_named: bool
) -> dict[str, Sequence[Cell]]:
    def rows_of(model: Model, shown: ModelResult) -> ModelRows:
        """Returns the rows of the run that the pages show."""
        runs = (run for run in model.runs if shown.runs and run.name == shown.runs.shown)
        return rows_of_model(predictions, next(runs, model), model.threshold)

    assert predictions.look_up and settings.mistakes
    pairs = zip(predictions.models, result.models, strict=True)
    baseline = result.baseline.name if result.baseline and not result.baseline.saved else None
    rows, kinds, judged = worst_rows(
        {model.name: rows_of(model, shown) for model, shown in pairs},
        baseline,
        settings.mistakes,
        result.sign,
    )
    saved = predictions.look_up(rows)
    ours: dict[str, Sequence[Cell]] = {"kind": kinds}
    if is_named:
        ours["dataset"] = [predictions.name or ""] * len(rows)

    def unclashing(columns: dict[str, list[str]]) -> dict[str, Sequence[Cell]]:
        taken = {*ours, *judged, *(() if columns is saved.identity else saved.identity)}
        return {f"{name} (file)" if name in taken else name: own for name, own in columns.items()}

    return {**ours, **unclashing(saved.identity), **judged, **unclashing(saved.others)}
