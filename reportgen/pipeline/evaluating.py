"""From a request to a judged Evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.declaration import Command, InMemory
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.model_names import with_baseline
from reportgen.inputs.request import Request
from reportgen.inputs.settings import Settings, needs_rows
from reportgen.inputs.style import style_of
from reportgen.pipeline.judging import judged
from reportgen.pipeline.saved import open_report, refuse_small_groups, reworded
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import is_saved_report
from reportgen.results.mirror import turned
from reportgen.results.mistakes import Mistakes

if TYPE_CHECKING:
    from reportgen.analysis.compare.baselines import SavedBaseline
    from reportgen.predictions import Predictions


def silent(step: str) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Evaluated:
    """With what the rows gave besides, which no saved report holds."""

    evaluation: Evaluation
    mistakes: Mistakes | None = None
    searchable: tuple[str, ...] = ()  # columns that a search could use, where none was asked for
    history: "Sequence[SavedBaseline]" = ()


def evaluate(
    request: Request, announce: Callable[[str], None] = silent, saved: Evaluation | None = None
) -> Evaluated:
    settings = request.settings
    style = style_of(settings, saved.style if saved else None)
    if saved and request.command == Command.CARD:
        return Evaluated(_card_from(saved, request))
    found = Evaluated(saved) if saved else _from_predictions(request, announce)
    is_first = settings.is_first_release or found.evaluation.is_first_release
    styled = found.evaluation.model_copy(update={"style": style, "is_first_release": is_first})
    return replace(found, evaluation=judged(styled, request, found.history))


def _card_from(saved: Evaluation, request: Request) -> Evaluation:
    """Returns a saved report as a card. Its requirements stand, unless the settings have others."""
    settings, (file,) = request.settings, request.sources.values()
    if saved.judged_models[1:]:
        names = listed(model.name for model in saved.judged_models)
        raise InputError(
            f"A card describes one model, but {file} holds {names}. Evaluate it alone."
        )
    rules = dict(saved.gate_rules)
    rules |= {"require": settings.require} if "require" in settings.model_fields_set else {}
    date = settings.date.isoformat() if settings.date else saved.date
    changes = {"document": "card", "date": date, "gate": (), "gate_unjudged": (), "gated": ()}
    card = reworded(saved, settings, str(file)).model_copy(update=changes)
    return judged(card, replace(request, settings=settings.model_copy(update=rules)), ())


def check_rank_by(settings: Settings) -> None:
    if not settings.rank_by:
        return
    from reportgen.analysis.metrics.registry import Registry

    if settings.rank_by not in (known := Registry.of(settings).rankable):
        raise InputError(
            f"{option('rank_by')} is {quoted(settings.rank_by)}, which is no metric to rank by."
            f"{suggestion(settings.rank_by, known)} There are {listed(known, len(known))}."
        )


def finished_report(request: Request) -> Evaluation | None:
    """Returns the report.json that `check` or `card` was given in place of predictions, if any."""
    file = next(iter(request.sources.values()), None)
    takes_one = request.command in Command.CHECK | Command.CARD
    if not (takes_one and isinstance(file, str) and is_saved_report(file)):
        return None
    report, settings = open_report(Path(file)), request.settings
    refuse_small_groups(report, settings, file)
    too_late = sorted(key for key in request.given if needs_rows(key) and key != "baseline")
    too_late += ["mistakes"] * bool(settings.mistakes)
    is_first_already = settings.is_first_release and not report.baseline
    if settings.baseline and not (too_late or is_first_already):
        too_late = ["baseline"]
    if too_late:
        raise InputError(
            f"{file} is a finished report. To use {', '.join(map(option, too_late))}, give the "
            "predictions."
        )
    return report


def _beside_baseline(files: Sequence[ModelFile], baseline: str | InMemory) -> list[ModelFile]:
    """Returns the files with the baseline's last. A model may be renamed to differ from it."""
    first = {file.model: file.source for file in files if file.dataset == files[0].dataset}
    *renamed, (name, source) = with_baseline(first, baseline).items()
    new_names = dict(zip(first, dict(renamed), strict=True))
    models = [replace(file, model=new_names[file.model]) for file in files]
    return [*models, ModelFile(name, source, is_baseline=True)]


def _how_to_choose(predictions: "Predictions") -> str:
    stacked = (
        use for source in predictions.inputs for use in source.columns if use.role == "model"
    )
    use = next(stacked, None)
    if use:
        return f" with {option('where')} on {listed(use.columns)}"
    notes = (note for source in predictions.inputs for note in source.notes)
    if len(predictions.inputs) == 1 and any(note.code == "several-models" for note in notes):
        return f", as with {option('model', predictions.models[0].name)}"
    return ""


def _from_predictions(request: Request, announce: Callable[[str], None]) -> Evaluated:
    from reportgen.analysis.compare.baselines import PairedBaseline
    from reportgen.analysis.derive import with_derived
    from reportgen.analysis.evaluation import analyse
    from reportgen.analysis.refusals import refuse_unusable_options
    from reportgen.pipeline.earlier import earlier_releases
    from reportgen.pipeline.mistakes import list_mistakes
    from reportgen.pipeline.reading import read, read_tuning
    from reportgen.pipeline.thresholds import GivenThresholds

    thresholds, files = GivenThresholds(request.settings), request.files
    settings = thresholds.for_reading
    check_rank_by(settings)
    earlier = earlier_releases(request)
    own = list(dict.fromkeys(file.model for file in files))
    is_paired = bool(settings.baseline and not earlier.given and not settings.is_first_release)
    if settings.baseline and is_paired:
        files = _beside_baseline(files, settings.baseline)
        own = list(dict.fromkeys(file.model for file in files))[:-1]
    announce("Reading the predictions")
    is_a_release = settings.baseline or settings.history
    takes_one = is_a_release or request.command in Command.CARD | Command.NOTES | Command.ZOO
    prefers_one = bool(takes_one) or request.command == Command.CHECK
    datasets: Sequence[Predictions] = read(files, settings, prefers_one)
    names = [model.name for model in datasets[0].models]
    if takes_one and len(names) != 1 + is_paired:
        raise InputError(
            f"This takes one model, but found {listed(names)}. "
            f"Choose one{_how_to_choose(datasets[0])}, or compare them with reportgen report."
        )
    tuning = read_tuning(own, datasets[0], settings, prefers_one)
    if "threshold" in request.given:  # a config may name the models of other runs
        settings.refuse_unknown_models(m.name for dataset in datasets for m in dataset.models)
    datasets = thresholds.applied(datasets)
    for dataset in datasets:
        refuse_unusable_options(dataset, settings, tuning, request.command == Command.ZOO)
    datasets = thresholds.at_recommendations(
        datasets, lambda own: analyse(own, settings, tuning, None, (), announce)
    )
    earlier = earlier.before(datasets[0]) if request.command == Command.CHECK else earlier
    saved = earlier.given if settings.baseline else earlier.last
    follows = PairedBaseline(names[-1]) if is_paired else saved
    datasets = saved.noting_the_absent(datasets) if saved else datasets
    evaluation = analyse(datasets, settings, tuning, follows, earlier.history, announce)
    mistakes = list_mistakes(datasets, evaluation, settings)
    about = {"document": request.document, "mistakes_listed": mistakes and len(mistakes.rows)}
    if request.command == Command.CARD:
        evaluation = evaluation.model_copy(
            update={"option_checksums": request.settings.checksums()}
        )
    evaluation = with_derived(turned(evaluation.model_copy(update=about)))
    return Evaluated(evaluation, mistakes, datasets[0].searchable, earlier.history)
