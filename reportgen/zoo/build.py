"""One run over a zoo: redo what has changed, rank, and write the index."""

import multiprocessing
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen import interpreter, render
from reportgen.errors import InputError, option, quoted, readable
from reportgen.inputs.declaration import RECOMMENDED, Command, thresholds_from
from reportgen.inputs.request import Request
from reportgen.inputs.settings import OPTIONS, Settings
from reportgen.inputs.style import style_of
from reportgen.pipeline.evaluating import check_rank_by, silent
from reportgen.pipeline.saved import open_report
from reportgen.publish.documents import make
from reportgen.publish.plan import Plan, plan_for
from reportgen.render.writers.zoo import places as zoo_places
from reportgen.results.decisions import TUNED
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Fact, Failure, Leaderboard, Policy
from reportgen.results.model import ClassResult
from reportgen.version import VERSION
from reportgen.zoo import discovery, facts, jobs, policy
from reportgen.zoo.cluster import DaskCluster
from reportgen.zoo.discovery import DiscoveredModel
from reportgen.zoo.executors import Executor, JobFailure, LocalPool, NoWorkers
from reportgen.zoo.jobs import ModelJob, RankingJob, RankingResult
from reportgen.zoo.store import SiteStore, digest, file_digest, folder_digest, product_digest
from reportgen.zoo.summary import ModelSummary

_RUN_OPTIONS = {key for key, declared in OPTIONS.items() if declared.scope == "run"}
_INDEX_OPTIONS = ("rank_by", "title", "format", "require", "baseline")
# A report depends on what these files hold, and not on where they are.
_SHARED_FILE_OPTIONS = [
    key for key, declared in OPTIONS.items() if declared.path == "read" and key not in _RUN_OPTIONS
]


@dataclass
class BuiltZoo:
    leaderboard: Leaderboard
    files: list[Path]
    redone: int  # models that were evaluated, and not taken from the cache
    problems: list[str]  # beside the failed models


def build(
    root: Path,
    settings: Settings,
    warn: Callable[[str], None],
    announce: Callable[[str], None] = silent,
    given: Collection[str] = (),
) -> BuiltZoo:
    """
    Returns the leaderboard and its files, having brought the site up to date. `given` names the
    settings that came from a flag or a keyword, and not from a config.
    """
    plan = plan_for(Request(Command.ZOO, {}, settings), "zoo")
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give the folder that holds the models.")
    if root.resolve().is_relative_to(plan.folder.resolve()):
        raise InputError(
            f"The output folder holds {root} itself. Choose another with {option('output')}."
        )
    plan.check()
    check_rank_by(settings)
    style_of(settings)  # a bad logo is one error, not one for each model
    rules = policy.readable_rules(settings.require, "require" in given, warn)
    shared = _shared_settings(root, settings)
    entries = discovery.discover(root, shared, warn)
    names = [entry.name for entry in entries]
    if "threshold" in given:  # a config may name the models of other runs
        settings.refuse_unknown_models(names)
    elif doubt := settings.without_a_threshold(names):
        warn(doubt)
    in_use = policy.model_in_use(settings, entries, "baseline" in given)
    settings = settings.model_copy(update={"baseline": in_use, "require": tuple(rules)})
    known = facts.read(settings.facts, names, warn)
    entries = _with_own_settings(entries, settings)
    executor = _executor(settings, len(entries), warn)
    store = SiteStore(plan.folder)
    with closing(executor), store.locked(warn):
        run = _ZooRun(
            root.absolute(), settings, known, plan, store, executor, warn, announce, given
        )
        outcome = run.finish(entries, _shared_digest(shared))
    if hint := discovery.hint(root, shared, entries, run.fingerprints()):
        warn(hint)
    return outcome


def _executor(settings: Settings, models: int, warn: Callable[[str], None]) -> Executor:
    if settings.scheduler:
        return DaskCluster(settings.scheduler, warn)
    if not multiprocessing.current_process().daemon:
        return LocalPool(min(settings.jobs or interpreter.cores(), models))
    if settings.jobs in (None, 1):
        return NoWorkers()
    raise InputError(
        "This is a daemon process, such as a worker of multiprocessing.Pool, and Python lets it "
        f"start no workers of its own. Use {option('jobs', 1)}, or call it from a "
        "concurrent.futures.ProcessPoolExecutor."
    )


def _shared_settings(root: Path, settings: Settings) -> Settings:
    """
    Returns the settings that all models share, with absolute paths: a worker may start elsewhere.
    """
    labels = settings.labels or discovery.shared_labels(root)
    if labels and not Path(str(labels)).is_file():
        raise InputError(f"There is no file {labels}. Check {option('labels')}.")
    if settings.templates and not Path(settings.templates).is_dir():
        raise InputError(f"There is no folder {settings.templates}. Check {option('templates')}.")
    paths = {key: getattr(settings, key) for key in _SHARED_FILE_OPTIONS} | {"labels": labels}
    absolute = {key: str(Path(str(path)).absolute()) for key, path in paths.items() if path}
    return settings.model_copy(update=absolute | {"title": None, "baseline": None, "require": ()})


def _with_own_settings(entries: Sequence[DiscoveredModel], zoo: Settings) -> list[DiscoveredModel]:
    """Returns the models without other models' thresholds, or what only the ranking needs."""

    def own(entry: DiscoveredModel) -> Settings:
        given = zoo.thresholds.get(entry.name, entry.settings.threshold_of(entry.name))
        threshold: object = given
        if given is not None and not isinstance(given, float):
            threshold = thresholds_from(Path.cwd(), (given,))
        # The metric tells whether a typed threshold may move, and bears on no other model's report.
        rank_by = zoo.rank_by if isinstance(given, float) else None
        changes = {"facts": None, "rank_by": rank_by, "threshold": threshold}
        return entry.settings.model_copy(update=changes)

    return [replace(entry, settings=own(entry)) for entry in entries]


def _shared_digest(shared: Settings) -> str:
    paths = [
        (key, Path(str(value))) for key in _SHARED_FILE_OPTIONS for value in shared.values(key)
    ]
    contents = [
        (key, path.name, folder_digest(path) if path.is_dir() else file_digest(path))
        for key, path in paths
    ]
    # Today's date is no part of it: a new day alone redoes nothing.
    return digest(product_digest(), contents, os.environ.get("SOURCE_DATE_EPOCH"))


def _record_name(job: ModelJob, kind: str = "model") -> str:
    return f"{kind}-{digest(job.folder)[:24]}"


def _rules_key(job: ModelJob) -> str:
    return digest(job.key, job.settings.threshold == (RECOMMENDED,))


@dataclass
class _ZooRun:
    root: Path
    settings: Settings
    facts: tuple[Fact, ...]
    plan: Plan
    store: SiteStore
    executor: Executor
    warn: Callable[[str], None]
    announce: Callable[[str], None]
    given: Collection[str]
    summaries: dict[ModelJob, ModelSummary] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    problems: dict[str, None] = field(default_factory=dict)

    def finish(self, entries: Sequence[DiscoveredModel], shared_digest: str) -> BuiltZoo:
        redone = self._report_on_each(list(self._jobs(entries, shared_digest)))
        of_index = (
            [getattr(self.settings, key) for key in _INDEX_OPTIONS],
            self.facts,
            "require" in self.given,
        )
        dated = sorted((job.key, summary.date) for job, summary in self.summaries.items())
        key = digest(shared_digest, dated, self.failures, of_index)
        names = self.store.read("tests") and self.store.current("index", key)
        files = [self.plan.folder / name for name in names or self._write_index(key)]
        board = Leaderboard.model_validate_json(self.plan.files["json"].read_bytes())
        self._link_pages_to_index(board)
        return BuiltZoo(board, files, redone, list(self.problems))

    def _link_pages_to_index(self, board: Leaderboard) -> None:
        lines = dict(zoo_places.lines(board))
        for job, summary in self.summaries.items():
            changed = {}
            for path in lines.keys() & set(summary.files):
                page = (self.plan.folder / path).read_bytes()
                if (marked := zoo_places.with_line(page, lines[path])) != page:
                    changed[path] = marked
            if changed:
                name = _record_name(job)
                self.store.amend(name, self.store.read(name), dict(sorted(changed.items())))

    def fingerprints(self) -> dict[Path, str]:
        """Returns the fingerprint of the rows of each model's first file."""
        return {
            Path(str(job.files[0].source)): summary.results[0].rows.fingerprint
            for job, summary in self.summaries.items()
        }

    def _with_progress(
        self, doing: str, function: Callable[[Any], Any], todo: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        self.announce(f"{doing}: 0 of {len(todo):,}")
        for done, result in enumerate(self.executor.run(function, todo), 1):
            self.announce(f"{doing}: {done:,} of {len(todo):,}")
            yield result

    def _fail(self, job: ModelJob, message: str) -> None:
        # The site is published, so its messages name no folder of this machine.
        message = readable(message)
        if len(job.files) > 1:  # their folders may be all that tells them apart
            message = message.replace(readable(str(self.root)) + os.sep, "")
        paths = (*(file.source for file in job.files), job.settings.labels)
        for path in (readable(str(path)) for path in paths if path):
            message = message.replace(path, Path(path).name)
            message = message.replace(str(Path(path).parent) + os.sep, "")
        self.failures[job.name] = message

    def _jobs(self, entries: Sequence[DiscoveredModel], shared_digest: str) -> Iterator[ModelJob]:
        for entry in entries:
            if not entry.files:
                self.failures[entry.name] = entry.problem
                continue
            files = tuple(
                replace(f, source=str(Path(str(f.source)).absolute())) for f in entry.files
            )
            digests = [file_digest(str(file.source)) for file in files]
            # A report names a file by its folder too, where several have one name.
            named = slice(-2 if len(files) > 1 else -1, None)
            places = [(Path(str(f.source)).parts[named], f.dataset, f.run) for f in files]
            options = entry.settings.model_dump(
                exclude={*_RUN_OPTIONS, *_SHARED_FILE_OPTIONS} - {"rank_by"}
            )
            if reports := entry.settings.threshold_files:
                options["threshold"] = list(map(file_digest, reports))
            yield ModelJob(
                digest(shared_digest, entry.name, entry.folder, places, digests, options),
                entry.name,
                entry.folder,
                files,
                frozenset(digests),
                entry.settings.model_copy(update={"date": entry.settings.dated()}),
                product_digest(),
            )

    def _report_on_each(self, every_job: Sequence[ModelJob]) -> int:
        """Returns how many models had to be evaluated, having written their reports."""
        todo = []
        for job in every_job:
            if stored := self.store.current(_record_name(job), job.key):
                self.summaries[job] = ModelSummary.model_validate(stored).without_curves()
            else:
                todo.append(job)
        for job, result in self._with_progress("Models", jobs.write_report, todo):
            if isinstance(result, JobFailure):
                self._fail(job, result.message)
                continue
            self.problems |= dict.fromkeys(result.problems)
            for warning in result.warnings:
                self.warn(f"{quoted(job.name)}: {warning}")
            key = None if result.problems else job.key
            stored = result.summary.model_dump(mode="json")
            self.store.write(_record_name(job), key, stored, result.files)
            self.summaries[job] = result.summary.without_curves()
        in_use = {"index", "tests", *map(_record_name, self.summaries)}
        in_use |= {_record_name(job, "rules") for job in self.summaries}
        for name in set(self.store.names()) - in_use:
            self.store.remove(name)
        return len(todo)

    def _run_tests(self, tests: Sequence[RankingJob]) -> dict[str, RankingResult]:
        earlier = self.store.current("tests", product_digest()) or {}
        results: dict[str, RankingResult] = {
            test.key: test.result_type.model_validate(earlier[test.key])
            for test in tests
            if test.key in earlier
        }
        # A worker keeps the last best in memory, and reads a model once for all its tests.
        by_pair = defaultdict(list)
        for test in tests:
            if test.key not in results:
                by_pair[test.best.job.name, test.model.job.name].append(test)
        try:
            todo = [tuple(by_pair[pair]) for pair in sorted(by_pair)]
            for batch, result in self._with_progress("Ties", jobs.measure, todo):
                if isinstance(result, JobFailure):
                    self._fail(batch[0].model.job, f"It could not be compared. {result.message}")
                else:
                    results |= zip((test.key for test in batch), result, strict=True)
        finally:
            jobs.load_best.cache_clear()  # without workers, its rows are in the caller's memory
            stored = {key: results[key].model_dump(mode="json") for key in sorted(results)}
            self.store.write("tests", product_digest(), stored, {})
        return results

    def _evaluations_as_ranked(self) -> Iterator[tuple[ModelJob, Evaluation]]:
        """
        Yields each model's evaluation at the threshold that its row shows. That is its saved
        report, unless a goal moves the threshold or no JSON was asked for.
        """
        from reportgen.analysis.derive import with_derived

        rank_by, todo = self.settings.rank_by or TUNED, []
        for job, summary in self.summaries.items():
            saved = [name for name in summary.files if name.endswith("/report.json")]
            if rank_by.startswith(TUNED) and any(own.for_the_goal for own in summary.results):
                moved = job.settings.model_copy(update={"threshold": (RECOMMENDED,)})
                job, saved = replace(job, settings=moved), []
            if saved:
                yield job, open_report(self.plan.folder / saved[0])
            elif stored := self.store.current(_record_name(job, "rules"), _rules_key(job)):
                yield job, with_derived(Evaluation.model_validate(stored))
            else:
                todo.append(job)
        for job, result in self._with_progress("Rules", jobs.evaluate_for_rules, todo):
            if isinstance(result, JobFailure):
                self._fail(job, f"The rules could not be judged. {result.message}")
            else:
                stored = result.model_dump(mode="json")
                self.store.write(_record_name(job, "rules"), _rules_key(job), stored, {})
                yield job, result

    def _judge(self) -> tuple[list[str], dict[str, Policy]]:
        """Returns the rules in force, and the models that miss any."""
        if not (rules := self.settings.require):
            return [], {}
        found = {
            job.name: policy.policy_of(own, rules) for job, own in self._evaluations_as_ranked()
        }
        for job in (job for job in self.summaries if job.name not in found):
            found[job.name] = Policy(unjudged=dict.fromkeys(rules, self.failures[job.name]))
        held = {job.name: {own.dataset for own in s.results} for job, s in self.summaries.items()}
        found = policy.with_missing_datasets(found, held, rules)
        return policy.usable_rules(rules, found, "require" in self.given, self.warn)

    def _rank(self) -> Leaderboard:
        from reportgen.analysis.derive import board_with_derived
        from reportgen.analysis.diagnostics import parity
        from reportgen.analysis.metrics.registry import Registry
        from reportgen.zoo.ranking import Member
        from reportgen.zoo.tournament import Tournament

        def curve_of(member: Member) -> ClassResult | None:
            summary = ModelSummary.model_validate(
                self.store.read(_record_name(member.job))["value"]
            )
            return next(r.curve for r in summary.results if r.dataset == member.result.dataset)

        summaries = self.summaries.values()
        rules, unmet = self._judge()
        entered = {
            j: policy.marked_unfit(s) if j.name in unmet else s for j, s in self.summaries.items()
        }
        tournament = Tournament(entered, self.settings, self.facts)
        results = self._run_tests(tournament.tests())
        choice, shipped = tournament.choice(results)
        lead, *others = tournament.boards(results, curve_of, choice)
        overall = tournament.overall
        tasks = {result.rows.task for summary in summaries for result in summary.results}
        board = Leaderboard(
            reportgen_version=VERSION,
            date=max((summary.date for summary in summaries), default=None),
            title=self.settings.title,
            beta=self.settings.beta,
            style=style_of(self.settings),
            groups=lead.groups,
            models=lead.models,
            failures=tuple(Failure(name=n, message=m) for n, m in sorted(self.failures.items())),
            choice=choice,
            operating_point=shipped,
            overall=overall.standings(results) if overall else (),
            overall_basis=overall.basis() if overall else None,
            other_datasets=tuple(others),
            training_datasets=tuple(sorted({name for s in summaries for name in s.training})),
            in_use=tournament.in_use,
            metric_info=Registry.of(self.settings).info(tasks) | (parity.INFO if rules else {}),
        )
        return board_with_derived(
            facts.with_facts(policy.with_rules(board, rules, unmet), self.facts)
        )

    def _write_index(self, key: str) -> list[str]:
        failed_before, board = len(self.failures), self._rank()
        groups = (group for dataset in board.datasets for group in dataset.groups)
        if self.settings.rank_by and any(group.rank_reason != "option" for group in groups):
            self.warn(
                f"{self.settings.rank_by} is undefined for a group, which is ranked otherwise."
            )
        made = make(render.ZooRenderer(board, self.plan.templates), self.plan, self.announce)
        for warning in made.warnings:
            self.warn(warning)
        self.problems |= dict.fromkeys(failure.message for failure in made.failures)
        files = {path.name: content for path, content in made.files.items()}
        is_whole = not self.problems and len(self.failures) == failed_before
        self.store.write("index", key if is_whole else None, list(files), files)
        return list(files)
