"""The saved reports of earlier releases: the history, and the baseline if that is one."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.analysis.compare.baselines import SavedBaseline
from reportgen.errors import InputError, option, readable
from reportgen.inputs.declaration import InMemory
from reportgen.inputs.model_names import split_name
from reportgen.inputs.request import Request
from reportgen.loader.table.spelling import natural_order
from reportgen.pipeline.saved import open_report, open_saved, refuse_small_groups
from reportgen.predictions import Predictions
from reportgen.publish.plan import plan_for
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import is_saved_report


@dataclass(frozen=True)
class Earlier:
    history: list[SavedBaseline]  # the oldest first
    given: SavedBaseline | None  # as the baseline
    is_searched: bool  # the history ends with what a folder or a pattern holds

    @property
    def last(self) -> SavedBaseline | None:
        """
        The release to compare with. A folder's held ones are passed over, lest they set the bar.
        """
        shipped = [
            item for item in self.history if not (self.is_searched and item.advice == "hold")
        ]
        return next(reversed(shipped or self.history), None)

    def before(self, release: Predictions) -> "Earlier":
        """Returns them without a last one that is this very release, as after its notes."""
        is_there = self.is_searched and self.history[1:] and self.history[-1].is_of(release)
        return replace(self, history=self.history[:-1]) if is_there else self


def earlier_releases(request: Request) -> Earlier:
    settings, history, found = request.settings, list[SavedBaseline](), None
    for source in settings.history:
        found = _found_in(source, request)
        history += [_one_release(source)] if found is None else found
    given = _saved(settings.baseline) if settings.baseline else None
    for release in filter(None, [given, *history]):  # their figures go into this report
        refuse_small_groups(release.evaluation, settings, "An earlier release's report")
    return Earlier(history, given, found is not None)


def _saved(source: str | InMemory) -> SavedBaseline | None:
    if isinstance(source, InMemory):
        return SavedBaseline(source.value) if isinstance(source.value, Evaluation) else None
    name, path = split_name(source)
    return SavedBaseline(open_report(Path(path)), name) if is_saved_report(path) else None


def _one_release(source: str | InMemory) -> SavedBaseline:
    if not (saved := _saved(source)):
        if isinstance(source, str):
            open_report(Path(split_name(source)[1]))  # for its account of what is wrong
        raise InputError(f"{option('history')} takes saved reports. Give a report.json.")
    return replace(saved, key="history")


def _found_in(source: str | InMemory, request: Request) -> list[SavedBaseline] | None:
    """Returns the releases in a folder or a pattern, by date and name; or None for one report."""
    if isinstance(source, InMemory) or Path(split_name(source)[1]).is_file():
        return None
    is_first = request.settings.is_first_release
    places = [source] if Path(source).is_dir() else glob.glob(source, recursive=True)  # noqa: PTH207
    if not (places or is_first or glob.has_magic(source)):
        return None
    files = {file for place in map(Path, places) for file in (place, *place.rglob("*.json"))}
    # A report.json that is damaged must not drop out of the history in silence.
    saved = {f: open_saved(f) for f in files if f.name == "report.json" or is_saved_report(str(f))}
    releases = {
        file.resolve(): SavedBaseline(report, _name_of(file), "history")
        for file, report in saved.items()
        if isinstance(report, Evaluation)
    }
    if not (releases or is_first):
        raise InputError(
            f"{source} holds no saved report. Check {option('history')}, or add "
            f"{option('baseline', 'none')} for a first release."
        )
    order = sorted(
        releases,
        key=lambda file: (
            releases[file].evaluation.date,
            natural_order(releases[file].name or ""),
            file,
        ),
    )
    # A release that is run again has the history that it had the first time.
    own = plan_for(request, request.document).files.get("json")
    before = order[: order.index(own.resolve())] if own and own.resolve() in order else order
    return [releases[file] for file in before]


def _name_of(file: Path) -> str:
    return readable(file.absolute().parent.name if file.stem == "report" else file.stem)
