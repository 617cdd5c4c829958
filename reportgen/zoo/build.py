"""One run over a zoo: redo what has changed, rank, and write the index."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reportgen.errors import InputError, PdfUnavailableError, listed, quoted, readable, suggestion
from reportgen.inputs.settings import Settings
from reportgen.inputs.style import style_of
from reportgen.results.leaderboard import Failure, Leaderboard
from reportgen.version import VERSION
from reportgen.zoo import discovery, jobs
from reportgen.zoo.executors import DaskCluster, Executor, LocalPool, Lost
from reportgen.zoo.jobs import ModelJob
from reportgen.zoo.store import Store, digest, file_digest, folder_digest, product_digest

if TYPE_CHECKING:
    from reportgen.results.evaluation import MetricInfo

# Settings that change no model's own report.
_OF_THE_RUN = {"output", "jobs", "scheduler", "models", "rank_by", "labels", "logo", "templates"}


@dataclass
class Outcome:
    leaderboard: Leaderboard
    files: list[Path]
    redone: int
    problems: list[str]  # beside the failed models


def build(root: Path, settings: Settings, warn: Callable[[str], None]) -> Outcome:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give the folder that holds the models.")
    output = Path(settings.output).resolve()
    if root.resolve().is_relative_to(output):
        raise InputError(f"The output folder holds {root} itself. Choose another with -o.")
    if settings.rank_by:
        _check_rank_by(settings)
    labels = settings.labels or discovery.shared_labels(root)
    if labels and not Path(labels).is_file():
        raise InputError(f"There is no file {labels}. Check --labels.")
    paths = {"labels": labels, "logo": settings.logo, "templates": settings.templates}
    shared = {key: path and str(Path(path).absolute()) for key, path in paths.items()} | {
        "title": None
    }
    style_of(settings)  # a bad logo is one error, not one for each model
    if settings.templates and not Path(settings.templates).is_dir():
        raise InputError(f"There is no folder {settings.templates}. Check --templates.")
    entries = discovery.discover(root, settings.model_copy(update=shared), warn)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    executor = (
        DaskCluster(settings.scheduler)
        if settings.scheduler
        else LocalPool(settings.jobs or cores or 1)
    )
    store = Store(Path(settings.output))
    with closing(executor), store.locked(warn):
        return _Run(settings, store, executor, warn).finish(entries)


def _metric_info(settings: Settings) -> dict[str, "MetricInfo"]:
    from reportgen.analysis.metrics.registry import costs_of, declared
    from reportgen.analysis.metrics.scorecard import metric_info

    return metric_info(declared(settings.beta, costs_of(settings)))


def _check_rank_by(settings: Settings) -> None:
    untested = ("roc_auc_micro", "average_precision_micro")
    known = [key for key in _metric_info(settings) if key not in untested]
    if settings.rank_by not in known:
        raise InputError(
            f"--rank-by {quoted(settings.rank_by)} is no metric to rank by."
            f"{suggestion(settings.rank_by or '', known)} There are {listed(known, 19)}."
        )


def _record_name(job: ModelJob) -> str:
    return f"model-{digest(job.folder)[:24]}"


@dataclass
class _Run:
    settings: Settings
    store: Store
    executor: Executor
    warn: Callable[[str], None]
    summaries: dict[ModelJob, dict[str, Any]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    problems: dict[str, None] = field(default_factory=dict)

    def finish(self, entries: Sequence[discovery.Entry]) -> Outcome:
        redone = self._report_on_each(entries)
        own = (self.settings.rank_by, self.settings.title, self.settings.format)
        dated = sorted((job.key, summary["date"]) for job, summary in self.summaries.items())
        key = digest(product_digest(), dated, self.failures, own)
        index = self.store.read("tests") and self.store.current("index", key)
        index = index or self._write_index(key)
        files = [Path(self.settings.output, name) for name in index["files"]]
        board = Leaderboard.model_validate_json(Path(self.settings.output, "zoo.json").read_bytes())
        return Outcome(board, files, redone, list(self.problems))

    def _each(
        self, label: str, function: Callable[[Any], Any], todo: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        hidden = not (todo and sys.stderr.isatty())
        results = self.executor.run(function, todo)
        with click.progressbar(
            results, len(todo), label, hidden, show_pos=True, file=sys.stderr
        ) as bar:
            yield from bar

    def _fail(self, job: ModelJob, message: str) -> None:
        # The site is published, so its messages name no folder of this machine.
        message = readable(message)
        for path in map(readable, filter(None, (job.file, job.settings.labels))):
            message = message.replace(path, Path(path).name)
            message = message.replace(str(Path(path).parent) + os.sep, "")
        self.failures[job.name] = message

    def _jobs(self, entries: Sequence[discovery.Entry]) -> Iterator[ModelJob]:
        labels = entries[0].settings.labels
        house = self.settings.templates and folder_digest(Path(self.settings.templates))
        look = (house, style_of(self.settings).logo)
        shared = (product_digest(), look, labels and (Path(labels).name, file_digest(labels)))
        epoch = os.environ.get("SOURCE_DATE_EPOCH")
        for entry in entries:
            if entry.file is None:
                self.failures[entry.name] = entry.problem
                continue
            sha256, own = file_digest(entry.file), entry.settings.model_dump(exclude=_OF_THE_RUN)
            # Today's date is no part of the key: a new day alone redoes nothing.
            key = digest(shared, epoch, entry.name, entry.folder, entry.file.name, sha256, own)
            dated = entry.settings.model_copy(update={"date": entry.settings.dated()})
            yield ModelJob(
                key,
                entry.name,
                entry.folder,
                str(entry.file.absolute()),
                sha256,
                dated,
                product_digest(),
            )

    def _keep(self, job: ModelJob, summary: dict[str, Any]) -> None:
        self.summaries[job] = {key: item for key, item in summary.items() if key != "curve"}

    def _report_on_each(self, entries: Sequence[discovery.Entry]) -> int:
        todo = []
        for job in self._jobs(entries):
            if summary := self.store.current(_record_name(job), job.key):
                self._keep(job, summary)
            else:
                todo.append(job)
        for job, result in self._each("Models", jobs.write_report, todo):
            if isinstance(result, Lost):
                self._fail(job, result.message)
                continue
            if result.problem:
                self.problems[result.problem] = None
            for warning in result.summary.pop("warnings"):
                self.warn(f"{quoted(job.name)}: {warning}")
            summary = result.summary | {
                "files": [name for name in result.files if name.count("/") == 2]
            }
            self.store.write(
                _record_name(job), "" if result.problem else job.key, summary, result.files
            )
            self._keep(job, summary)
        in_use = {"index", "tests", *map(_record_name, self.summaries)}
        for name in set(self.store.names()) - in_use:
            self.store.remove(name)
        return len(todo)

    def _run_tests(self, tests: Sequence[jobs.TieJob]) -> dict[str, Any]:
        earlier = self.store.current("tests", "") or {}
        results = {test.key: earlier[test.key] for test in tests if test.key in earlier}
        try:
            todo = [test for test in tests if test.key not in results]
            for test, result in self._each("Ties", jobs.measure_tie, todo):
                if isinstance(result, Lost):
                    self._fail(
                        test.model or test.best, f"It could not be compared. {result.message}"
                    )
                else:
                    results[test.key] = result
        finally:
            self.store.write("tests", "", dict(sorted(results.items())), {})
        return results

    def _rank(self) -> Leaderboard:
        from reportgen.analysis.derive import _HEADLINE as HEADLINE_METRICS
        from reportgen.zoo.ranking import Member, contests

        def curve_of(job: ModelJob) -> Any:
            return self.store.read(_record_name(job))["value"]["curve"]

        info = _metric_info(self.settings)
        groups = contests([Member(*item) for item in self.summaries.items()], self.settings, info)
        results = self._run_tests([test for contest in groups for test in contest.tests()])
        return Leaderboard(
            reportgen_version=VERSION,
            date=max((summary["date"] for summary in self.summaries.values()), default=None),
            title=self.settings.title,
            beta=self.settings.beta,
            style=style_of(self.settings),
            groups=tuple(contest.group(results, curve_of) for contest in groups),
            models=tuple(
                standing
                for index, contest in enumerate(groups)
                for standing in contest.standings(index, results, HEADLINE_METRICS[contest.task])
            ),
            failures=tuple(Failure(name=n, message=m) for n, m in sorted(self.failures.items())),
            metric_info=info,
        )

    def _write_index(self, key: str) -> dict[str, Any]:
        from reportgen.analysis.derive import board_with_derived
        from reportgen.render.writers import zoo_index

        failed_before, board = len(self.failures), board_with_derived(self._rank())
        if self.settings.rank_by and any(group.rank_reason != "option" for group in board.groups):
            self.warn(
                f"{self.settings.rank_by} is undefined for a group, which is ranked otherwise."
            )
        files = {}
        for name in zoo_index.file_names(self.settings.format):
            try:
                files[name] = zoo_index.make(board, name, self.warn, self.settings.templates)
            except PdfUnavailableError as error:
                self.problems[str(error)] = None
        is_whole = not self.problems and len(self.failures) == failed_before
        self.store.write("index", key if is_whole else "", {"files": list(files)}, files)
        return {"files": list(files)}
