"""Two kinds of help: -h has the common options and examples, and --help has all, by job."""

from itertools import groupby

import click

from reportgen.inputs.settings import OPTIONS

_COLUMNS = "truth pred score labels positive"
# For each command: its common options, and its examples.
_IN_BRIEF = {
    "report": (
        f"{_COLUMNS} slice threshold cost_fp cost_fn min_recall output format lang",
        "predictions.csv",
        "old.csv new.csv --slice region",
        "predictions.csv --cost-fp 1 --cost-fn 20 --lang ko",
    ),
    "card": (
        f"{_COLUMNS} slice sensitive min_group threshold require output lang update",
        "predictions.csv --config card.toml",
        "predictions.csv --sensitive sex --min-group 10",
        "report/report.json --config card.toml -o revised",
    ),
    "notes": (
        f"{_COLUMNS} slice threshold baseline history update output lang",
        "new.csv --baseline old.csv",
        "new.csv --baseline old.csv -o -",
        "new.csv --history releases --update CHANGELOG.md",
    ),
    "check": (
        f"{_COLUMNS} slice threshold baseline require max_drop fail_on allow junit",
        "predictions.csv",
        'predictions.csv --require "recall>=0.8"',
        "new.csv --baseline old.csv --max-drop recall=0.02",
    ),
    "zoo": (
        f"{_COLUMNS} rank_by require models facts cards jobs output",
        "models",
        'models --require "recall>=0.8" --cards',
        'runs --models "{model}/{dataset}_seed{run}.csv"',
    ),
    "render": (
        "output format title lang detail logo",
        "report/report.json --lang ko -o korean",
        "report/report.json --detail brief",
        "report/report.json --config card.toml -o revised",
    ),
    "inspect": (
        f"{_COLUMNS} id classes score_type where flat",
        "predictions.csv",
        "predictions.csv --labels truth.csv",
        "predictions.csv --truth outcome --score risk",
    ),
    "init": (
        f"{_COLUMNS} slice threshold lang",
        "predictions.csv",
        "predictions.csv --slice region",
        "predictions.csv --truth outcome --score risk",
    ),
}


class CommandWithHelp(click.Command):
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.params, _BRIEF_HELP, _FULL_HELP]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        common, *examples = _IN_BRIEF[self.name or ""]
        options = [item for item in self.params if isinstance(item, click.Option)]
        if is_brief := ctx.meta.get("is_brief"):
            options = [o for o in options if o.name in common.split() or o.name not in OPTIONS]

        def job(option: click.Option) -> str:
            if is_brief:
                return "Common options"
            return OPTIONS[option.name].job.title if option.name in OPTIONS else "General"

        options += [_FULL_HELP] if is_brief else [_BRIEF_HELP, _FULL_HELP]
        for title, group in groupby(options, job):
            with formatter.section(title):
                formatter.write_dl([*filter(None, (item.get_help_record(ctx) for item in group))])
        with formatter.section("Examples"):
            for example in examples:
                formatter.write(f"  reportgen {self.name} {example}\n")


def _help_option(flag: str, about: str) -> click.Option:
    def show(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
        if is_asked and not ctx.resilient_parsing:
            ctx.meta["is_brief"] = flag == "-h"
            click.echo(ctx.get_help())
            ctx.exit()

    return click.Option(
        [flag], callback=show, help=about, is_flag=True, is_eager=True, expose_value=False
    )


_BRIEF_HELP = _help_option("-h", "Show only the common options.")
_FULL_HELP = _help_option("--help", "Show every option, grouped by job.")
