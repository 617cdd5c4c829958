"""`leaderboard.csv`: a row for each model on each data set."""

import csv
import io

from reportgen.render.writers.spreadsheet import as_text
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import Leaderboard, RankingGroup, Standing

_ABOUT = ("name", "group", "rank", "ranked_by", "tied_with_best", "p_adjusted", "paradox_risk")
_OVERALL = ("rank", "tied_with_best", "p_adjusted")
_ENDS = {"": "value", "_low": "low", "_high": "high"}


def _with_ends(key: str, estimate: Estimate | None) -> dict[str, object]:
    return {key + end: getattr(estimate, part, None) for end, part in _ENDS.items()}


def to_csv(board: Leaderboard) -> str:
    entries = [(m, item.groups[m.group]) for item in board.datasets for m in item.models]
    keys = dict.fromkeys(key for model, _ in entries for key in model.metrics)
    overall = {model.name: model for model in board.overall}
    order = {name: at for at, name in enumerate(overall)}
    entries.sort(key=lambda entry: order.get(entry[0].name, 0))
    has_datasets = any(group.dataset for _, group in entries)
    has_thresholds = any(model.threshold for model, _ in entries)
    has_runs = any(model.runs > 1 for model, _ in entries)
    choices = list(filter(None, [board.choice, *(group.choice for group in board.groups)]))
    placings = {item.name: item for choice in choices for item in choice.placings}
    chosen = {choice.model for choice in choices}

    def row(model: Standing, group: RankingGroup) -> dict[str, object]:
        standing = (model.rank, group.rank_by, model.tied_with_best, model.p_adjusted, model.risk)
        cells: dict[str, object] = dict(
            zip(_ABOUT, (model.name, model.group, *standing), strict=True)
        )
        for key in keys:
            cells |= _with_ends(key, model.metrics.get(key))
        cells["findings"] = " ".join(model.findings)
        cells |= {"dataset": group.dataset} if has_datasets else {}
        cells |= {"runs": model.runs} if has_runs else {}
        if has_thresholds:
            cells["threshold"] = float(model.threshold) if model.threshold else None
        if own := overall.get(model.name):
            cells |= {f"overall_{name}": getattr(own, name) for name in _OVERALL}
            cells |= _with_ends("overall_mean", own.mean)
        if placings:
            placing = placings.get(model.name)
            cells |= {"chosen": model.name in chosen, "unfit": placing and placing.unfit}
        for fact in board.facts:
            cells["fact_" * (fact.name in cells) + fact.name] = fact.values.get(model.name)
        # These come last, so that the columns before them keep their places.
        last: dict[str, object] = {}
        if board.rules:
            unmet = board.unmet_rules.get(model.name)
            last |= {
                "meets_rules": not unmet,
                "unmet_rules": "; ".join(unmet.unmet if unmet else ()),
            }
        if board.in_use:
            against = (own or model).against_in_use
            last["against_in_use"] = against and against.verdict
        return {"fact_" * (name in last) + name: cell for name, cell in cells.items()} | last

    rows = [row(*entry) for entry in entries]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(as_text, rows[0] if rows else (*_ABOUT, "findings")))
    writer.writerows(map(as_text, cells.values()) for cells in rows)
    return text.getvalue()
