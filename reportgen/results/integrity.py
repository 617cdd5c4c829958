"""
Do a saved result's parts fit together? Its types are checked as it is read. This finds what an
edit or another tool has removed, before a gate passes on it or a page fails.
"""

from collections.abc import Collection, Iterator, Sized

from reportgen.results.decisions import TUNED
from reportgen.results.estimates import Record
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Leaderboard
from reportgen.results.model import ModelResult


def gaps_in(saved: Evaluation | Leaderboard) -> Iterator[str]:
    """Yields the places where something is missing."""
    yield from _in_any_part(saved, "", saved.metric_info.keys())
    if isinstance(saved, Leaderboard):
        for index, board in enumerate(saved.datasets):
            place = f"other_datasets.{index - 1}." if index else ""
            yield from (place + name for name in _in_leaderboard(board))
        yield from _in_overall(saved)
        return
    for index, dataset in enumerate(saved.datasets):
        place = f"other_datasets.{index - 1}." if index else ""
        yield from (place + name for name in _in_report(dataset))
        if saved.other_datasets and not dataset.data.name:
            yield f"{place}data.name"


def _in_any_part(part: object, place: str, known: Collection[str]) -> Iterator[str]:
    if isinstance(part, tuple) and part and isinstance(part[0], Record):
        for index, item in enumerate(part):
            yield from _in_any_part(item, f"{place}{index}.", known)
    elif isinstance(part, Record):
        yield from (place + name for name in part.gaps())
        for name, value in part:
            if name == "metrics" and isinstance(value, dict):
                yield from [] if value else [place + name]
                yield from (f"metric_info.{key}" for key in value if key not in known)
            yield from _in_any_part(value, f"{place}{name}.", known)


def _in_report(report: Evaluation) -> Iterator[str]:
    names, baseline = {model.name for model in report.models}, report.baseline
    if baseline and not (baseline.saved or baseline.name in names):
        yield "baseline"
    if not report.judged_models:
        yield "models"
    if not any(source.truth_sha256 for source in report.data.inputs):
        yield "data.inputs"
    if not report.data.classes:
        yield "data.classes"
    names |= {baseline.name} if baseline else set()
    if any({pair.model, pair.against} - names for pair in report.churn):
        yield "churn"
    if any(item.metric not in report.metric_info for item in report.comparisons):
        yield "comparisons"
    if (choice := report.choice) and not all(
        any(model.name == item.name and choice.metric in model.metrics for model in report.models)
        for item in choice.placings
    ):
        yield "choice"
    found = {(model.name, item.code) for model in report.models for item in model.findings}
    advised = {(m.name, item.code) for m in report.models for item in m.as_advised.findings}
    if choice and choice.weakness and (choice.model, choice.weakness) not in advised:
        yield "choice.weakness"
    if report.release and not report.release.dataset and (code := report.release.finding):
        yield from [] if any(code == own for _, own in found) else ["release.finding"]
    for index, model in enumerate(report.models):
        yield from (f"models.{index}.{name}" for name in _in_model(model, report))


def _in_model(model: ModelResult, report: Evaluation) -> Iterator[str]:
    for_each_class: dict[str, list[Sized]] = {
        "classes": [model.classes],
        "slices": [item.class_counts for item in model.named_parts],
    }
    for name, lists in for_each_class.items():
        if any(len(items) != len(report.data.classes) for items in lists):
            yield name
    if bool(model.periods) != bool(model.trend):
        yield "periods"
    is_wrong = any(not item.expected for item in model.weak_groups)
    if ("weak-subgroup" in model.checks) != bool(model.search) or is_wrong != (
        model.checks.get("weak-subgroup") == "found"
    ):
        yield "weak_groups"
    falls = [item for item in model.trend.falls if item.is_clear] if model.trend else []
    if bool(falls) != (model.checks.get("decay") == "found"):
        yield "trend"
    alike = [item.metrics for item in model.named_parts] + [item.metrics for item in report.models]
    alike += [part.metrics for part in model.runs.parts] if model.runs else []
    alike += (
        [model.folds.mean, *(part.metrics for part in model.folds.parts)] if model.folds else []
    )
    # A part of the rows has no recommended threshold of its own.
    own = {key for key in model.metrics if not key.startswith(TUNED)}
    if any(not own <= metrics.keys() <= model.metrics.keys() for metrics in alike):
        yield "metrics"
    found = {code for code, outcome in model.checks.items() if outcome == "found"}
    if not model.checks or found != {finding.code for finding in model.findings}:
        yield "findings"
    if model.curve and len(model.curve.threshold_texts) != len(model.curve.thresholds):
        yield "curve.threshold_texts"
    if model.cost_curve and len(model.cost_curve.cost) != len(
        model.curve.thresholds if model.curve else ()
    ):
        yield "cost_curve"


def _in_leaderboard(board: Leaderboard) -> Iterator[str]:
    if {model.group for model in board.models} != set(range(len(board.groups))):
        yield "groups"
        return
    for index, group in enumerate(board.groups):
        members = [model for model in board.models if model.group == index]
        if {group.best, group.most_accurate} - {None, *(model.name for model in members)}:
            yield "models"
        if any(group.rank_by not in model.metrics for model in members):
            yield f"groups.{index}.rank_by"


def _in_overall(board: Leaderboard) -> Iterator[str]:
    basis, datasets = board.overall_basis, board.datasets
    groups = [group for dataset in datasets for group in dataset.groups]
    names = {model.name for dataset in datasets for model in dataset.models}
    if basis:
        if {model.name for model in board.overall} != names:
            yield "overall"
        if any(model.rank and not model.mean for model in board.overall):
            yield "overall"
        if {*basis.counted, *basis.uncounted} != {group.dataset for group in groups}:
            yield "other_datasets"
        if basis.rank_by not in board.metric_info:
            yield "overall_basis.rank_by"
    elif board.overall or board.other_datasets:
        yield "overall_basis"
    values = {fact.name: fact.values for fact in board.facts}
    choices = [*(basis.cheapest if basis else ()), *(c for group in groups for c in group.cheapest)]
    if any(c.fact not in values or {c.model, c.safer} - {None, *values[c.fact]} for c in choices):
        yield "facts"
