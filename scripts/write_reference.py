"""Writes the manual's pages of options and of metrics, from their declarations."""

from itertools import groupby
from pathlib import Path
from typing import get_args

from reportgen.analysis.metrics.declaration import Averaged
from reportgen.analysis.metrics.registry import Registry
from reportgen.cli.options import placeholder
from reportgen.errors import flag
from reportgen.inputs.declaration import Command
from reportgen.inputs.settings import OPTIONS, Settings, default, repeats
from reportgen.render import Catalogue
from reportgen.results.data import Task

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Do not edit: scripts/write_reference.py makes this page. -->"
OPTIONS_OPENING = """# Options

An option has one name in three places. These do the same:

| Where | Spelling |
|---|---|
| The command | `--cost-fn 20 --slice region --slice channel` |
| [`reportgen.toml`](reference.md#reportgentoml) | `cost_fn = 20` and `slice = ["region", "channel"]` |
| [Python](python.md) | `evaluate(file, cost_fn=20, slice=["region", "channel"])` |
"""
METRICS_OPENING = """# Metrics

Name a metric by its key, in a [rule](check.md), in `--rank-by` or in `report.json`:

```sh
reportgen check sample_data/tickets/forest.csv --require "f1_macro>=0.7" --fail-on never
```

Where a task is marked *averaged*, each class has the metric, and the model has three averages of it. Their keys end in `_macro` (each class counts equally), `_weighted` (by its rows) and `_micro` (all pooled). [Methods](methods.md#conventions) gives the conventions and the intervals.
"""
METRICS_CLOSING = """`f_beta` needs `--beta`, and `expected_cost` needs costs. Either, or a target, adds one [`tuned_` metric](choice.md#the-primary-metric). Top-k accuracy needs more than k classes. A metric marked † is in the JSON and can be gated on, but is in no comparison. KS and Gini are in a report's detail, as are the metrics that restate others.
"""


def table(headings, rows):
    lines = ([cell.replace("|", r"\|") for cell in cells] for cells in (headings, *rows))
    first, *rest = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([first, "|---" * len(headings) + "|", *rest, ""])


def commands(goes_to):
    return [item.name.lower() for item in Command if item != Command.INIT and goes_to(item)]


def option_row(key, usual):
    declared = OPTIONS[key]
    spelling = " ".join(filter(None, [flag(key), placeholder(key)]))
    own = commands(declared.goes_to)
    also, never = ([c for c in a if c not in b] for a, b in ((own, usual), (usual, own)))
    remarks = (
        declared.about.replace("*", r"\*"),
        (repeats(key) or declared.by_model) and "It repeats.",
        default(key) and f"The default is `{default(key)}`.",
        declared.short and f"`{declared.short}` for short.",
        also and f"Also for {listed(also)}.",
        never and f"Not for {listed(never)}.",
    )
    return [f"`{spelling}`", " ".join(filter(None, remarks))]


def listed(names):
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def options_page():
    parts = [NOTICE, OPTIONS_OPENING]
    for job, keys in groupby(OPTIONS, lambda key: OPTIONS[key].job):
        usual = commands(job.commands.__contains__)
        rows = (option_row(key, usual) for key in keys)
        parts += [
            f"## {job.title}\n\nFor {listed(usual)}.\n",
            table(["Option", "Meaning"], rows),
        ]
    return "\n".join(parts)


def metric_row(metric, say):
    forms = ((task, metric.form(task)) for task in get_args(Task))
    tasks = (task + " (averaged)" * isinstance(form, Averaged) for task, form in forms if form)
    name, meaning = (say(f"metric.{metric.key}.{part}") for part in ("name", "meaning"))
    return [
        f"`{metric.key}`" + " †" * (not metric.in_table),
        f"**{name}.** {meaning.removesuffix('; lower is better')}",
        metric.better or "neither",
        metric.needs,
        ", ".join(tasks),
        metric.source,
    ]


def metrics_page():
    say = Catalogue(beta=2)
    metrics = Registry.of(Settings(beta=2, cost_fn=1)).metrics
    headings = ["Key", "Meaning", "Better", "Needs", "Tasks", "Source"]
    rows = (metric_row(metric, say) for metric in metrics)
    return "\n".join([NOTICE, METRICS_OPENING, table(headings, rows), METRICS_CLOSING])


def pages():
    return {DOCS / "options.md": options_page(), DOCS / "metrics.md": metrics_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
