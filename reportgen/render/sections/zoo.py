"""A leaderboard's first page, and its rankings."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from reportgen.render.blocks import (
    Block,
    Blocks,
    Bullets,
    Cell,
    Column,
    Figure,
    Group,
    OnScreen,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    Widget,
)
from reportgen.render.figures.zoo_figures import ZooFigures
from reportgen.render.sections.cases import cases_section
from reportgen.render.sections.pieces import (
    chosen_tag,
    estimate,
    lead,
    note,
    overlaid_curves,
    pair,
    risk_tag,
    small,
    strong,
    tag,
)
from reportgen.render.sections.verdict import decision_card
from reportgen.render.text.captions import CaptionWording
from reportgen.render.text.zoo.facts import amount, fact_plots
from reportgen.render.text.zoo.groups import GroupWording, causes_of
from reportgen.render.text.zoo.overall import OverallWording
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import Fact, Leaderboard, OverallStanding, Standing

_ROWS_IN_PRINT = 100  # a table of 1,000 rows takes nine seconds to lay out
_COLUMNS_IN_PRINT = 6  # of figures; a page has no scroll bar
_MOST_DATASETS_WITH_CURVES = 6  # data sets
_MOST_DRAWN, _MOST_ON_PAGE_ONE, _MOST_CAUTIONS = 15, 6, 3
# What the page's script sorts by. The best is not tested, so it goes above any p-value.
_RISK_ORDER = ("low", "unknown", "moderate", "high")
_ABOVE_ANY_P_VALUE = 2

RankingWords = GroupWording | OverallWording
AnyStanding = Standing | OverallStanding


def _best_first(better: str | None) -> str:
    return "descending" if better == "higher" else "ascending"


def _standing_heading(words: RankingWords) -> str:
    return words.say("choice.column.standing" if words.choice else "column.tie")


def _row_style(words: RankingWords, model: AnyStanding) -> str:
    """Returns the classes that the page's filters go by."""
    return " ".join(["tied"] * words.is_tied(model) + ["meets"] * bool(model.meets_rules))


class Board:
    def __init__(self, board: Leaderboard, in_print: bool) -> None:
        self._board, self._in_print, self._level = board, in_print, board.style.detail
        self._most_rows = _ROWS_IN_PRINT if in_print else None
        self._groups = [
            GroupWording(own, at) for own in board.datasets for at in range(len(own.groups))
        ]
        self._overall = OverallWording(board) if board.overall else None
        # A model's colour is that of its place in the first table, in every figure.
        first: Sequence[AnyStanding] = board.overall or board.models
        self._colours = {model.name: at for at, model in enumerate(first)}
        self._figure_sets = 0

    def sections(self) -> Iterator[Block]:
        if not (deciding := self._overall or next(iter(self._groups), None)):
            return
        yield Group("opening", [Section(deciding.say("heading.verdict"), self._opening(deciding))])
        if self._level == "brief":
            return
        if self._overall:
            yield Section(
                deciding.say("zoo.overall.heading"), self._overall_standing(self._overall)
            )
        for words in self._groups:
            answer = [] if words is deciding else words.answer()
            yield Section(words.heading(), [lead(*answer), *self._ranking(words)])

    def _figures(self, words: RankingWords) -> ZooFigures:
        self._figure_sets += 1
        return ZooFigures(words, f"g{self._figure_sets}f", self._colours)

    # The first page

    def _opening(self, words: RankingWords) -> Blocks:
        say, board, first = words.say, self._board, self._groups[0]
        headline, *grounds = words.decision()
        cautions = [*self._findings(words), *words.cautions()]
        yield decision_card(words.choice.tone() if words.choice else "", headline, *grounds)
        if self._level == "brief" or self._in_print:  # a screen has the whole table in sight
            yield from self._leaders(words)
        if self._level == "brief":
            yield note(words.about())
        where = (
            say("datasets.on", name=first.group.dataset)
            if self._overall and first.group.dataset
            else None
        )
        name = words.chosen or next((m.name for m in words.ranked), None)
        risk = model.risk if (model := first.named(name)) else None
        verdict = tag(say("verdict.risk", risk=say(f"risk.{risk}")), risk) if risk else None
        heading = " · ".join(filter(None, [say("heading.accuracy"), where]))
        yield Section(heading, [Paragraph([verdict, first.on_accuracy(name)])])
        if board.cases:
            point = board.choice.point if board.choice else None
            yield cases_section(
                self._figures(first),
                board.cases,
                (point.threshold_text or say("advice.nobody")) if point else None,
            )
        rest = len(cautions[_MOST_CAUTIONS:])
        more = note(say("page.more-cautions", count=rest) if rest else None)
        yield Section(
            say("heading.cautions"), [Bullets(cautions[:_MOST_CAUTIONS], "cautions"), more]
        )

    def _findings(self, words: RankingWords) -> Iterator[str]:
        """
        Yields what the chosen model's report finds, but for accuracy, which has a section here.
        """
        standings = (
            model for own in self._groups for model in own.models if model.name == words.chosen
        )
        found = dict.fromkeys(code for model in standings for code in causes_of(model))
        is_moved = words.choice and words.choice.tone() == "warning"  # the headline has said why
        if not is_moved and (codes := [code for code in found if code != "accuracy-paradox"]):
            topics = ", ".join(words.say(f"topic.{code}") for code in codes)
            yield words.say("zoo.own-findings", name=words.chosen, topics=topics)

    def _leaders(self, words: RankingWords) -> Blocks:
        """Yields a table of the chosen model and the first few, with the figure that decides."""
        say, values = words.say, {model.name: model.estimate for model in words.ranked}
        chosen_first = sorted((m.name for m in words.models), key=lambda name: name != words.chosen)
        rows = [
            Row(
                [
                    self._link(model),
                    estimate(words, words.key, values[model.name]),
                    self._standing_cell(words, model),
                ]
            )
            for model in words.models
            if model.name in values and model.name in chosen_first[:_MOST_ON_PAGE_ONE]
        ]
        standing = Column(_standing_heading(words))
        yield Table([Column(say("column.model"), "text"), Column(words.title), standing], rows)
        if rows and (rest := len(words.models) - len(rows)):
            yield note(say("page.more-models", count=rest))

    # The tables

    def _link(self, model: AnyStanding, document: str = "report", text: str | None = None) -> Span:
        found = (quote(name) for name in model.files if name.endswith(f"/{document}.html"))
        return Span(text or model.name, link=None if self._in_print else next(found, None))

    def _first_cells(self, words: RankingWords, model: AnyStanding, remark: str) -> list[Cell]:
        card = self._link(model, "card", words.say("zoo.card"))
        name: Text = [
            self._link(model),
            chosen_tag(words.say, model.name == words.chosen and not words.choice),
            Span(card.text, "small", card.link) if card.link else None,
            small(remark),
            small(
                words.policy.remark(model) if words is self._overall or not self._overall else None
            ),
        ]
        return [Cell(str(model.rank or ""), sort=model.rank), Cell(name, sort=model.name)]

    def _standing_cell(self, words: RankingWords, model: AnyStanding) -> Cell:
        found, order = words.tag(model), _ABOVE_ANY_P_VALUE if model.rank == 1 else model.p_adjusted
        text = found and (Span(found.text, "quiet") if found.tone == "behind" else tag(*found))
        return Cell(text, sort=order)

    def _columns_that_fit(self, figures: int, facts: Sequence[Fact]) -> tuple[int, Sequence[Fact]]:
        """
        Returns how many columns of figures fit a page, and the facts that do: up to half of it.
        """
        if not self._in_print:
            return figures, facts
        facts = facts[: max(_COLUMNS_IN_PRINT // 2, _COLUMNS_IN_PRINT - figures)]
        return min(figures, _COLUMNS_IN_PRINT - len(facts)), facts

    def _table(
        self, words: RankingWords, headings: Sequence[Column], rows: Sequence[Row], is_whole: bool
    ) -> Group:
        """Returns a sortable table. The first of the `headings` is of the figure that decides."""
        say, (deciding, *others) = words.say, headings
        standing = Column(_standing_heading(words), "", "descending")
        first = [
            Column(say("column.rank"), "rank", "ascending"),
            Column(say("column.model"), "text", "ascending"),
        ]
        total, shown = len(words.models), len(words.models[: self._most_rows])
        return Group(
            "board",
            [
                Widget(
                    "board-controls",
                    {
                        "tied": say("zoo.chosen-only" if words.choice else "zoo.tied-only"),
                        "meets": say("zoo.rules.only") if self._board.rules else "",
                    },
                ),
                Table([*first, deciding, standing, *others], rows, names=1),
                note(
                    say("zoo.capped", shown=shown, total=total) if shown < total else None,
                    None if is_whole else say("zoo.columns-capped"),
                ),
            ],
        )

    def _fact_columns(self, words: RankingWords, facts: Sequence[Fact]) -> Iterator[Column]:
        for fact in facts:
            style = "fact" if fact.is_number else "text fact"
            yield Column(words.say.shortened(fact.name, 28), style, _best_first(fact.better))

    def _fact_cells(self, name: str, facts: Sequence[Fact]) -> Iterator[Cell]:
        for fact in facts:
            value = fact.values.get(name)
            yield Cell("\N{EN DASH}", "quiet") if value is None else Cell(amount(value), sort=value)

    def _overall_standing(self, words: OverallWording) -> Blocks:
        say, key, every = words.say, words.key, words.basis.counted
        count, facts = self._columns_that_fit(len(every), self._board.facts)
        order = _best_first(words.metric_info[key].better)

        def figure(item: Estimate, is_strong: bool | None, remark: str | None = None) -> Cell:
            value = words.value(key, item)
            interval = None if item.low is None else words.interval(key, item, True)
            return Cell(
                [strong(value) if is_strong else value, small(interval), small(remark)],
                sort=item.value,
            )

        def on(model: OverallStanding, dataset: str | None) -> Cell:
            if not ((own := words.on(model.name, dataset)) and own.rank):
                return Cell(words.lack(model, dataset), "none")
            usual = words.groups[dataset].runs
            remark = say("zoo.runs-of", runs=own.runs, usual=usual) if own.runs < usual else None
            return figure(own.metrics[key], own.tied_with_best, remark)

        rows = [
            Row(
                [
                    *self._first_cells(words, model, words.findings(model)),
                    figure(model.mean, model.tied_with_best)
                    if model.mean
                    else Cell(say("zoo.overall.no-rank"), "none"),
                    self._standing_cell(words, model),
                    *(on(model, dataset) for dataset in every[:count]),
                    *self._fact_cells(model.name, facts),
                ],
                _row_style(words, model),
            )
            for model in words.models[: self._most_rows]
        ]
        headings = [
            Column(
                [
                    say.shortened(words.name_of(name), 28),
                    *map(small, words.extent(words.groups[name])),
                ],
                "dataset",
                order,
            )
            for name in every[:count]
        ]
        headings = [
            Column(say("zoo.overall.mean"), "", order),
            *headings,
            *self._fact_columns(words, facts),
        ]
        yield lead(words.about())
        yield self._table(words, headings, rows, (count, facts) == (len(every), self._board.facts))
        yield note(say("zoo.overall.legend", metric=words.metric_in_sentence(key)))
        yield from self._plots(words, None)

    def _ranking(self, words: GroupWording) -> Blocks:
        say, group, basis = words.say, words.group, self._board.overall_basis
        every_fact = () if basis else self._board.facts
        count, facts = self._columns_that_fit(len(group.columns), every_fact)
        keys, models = group.columns[:count], words.models[: self._most_rows]

        def row(model: Standing) -> Row:
            deciding, *others = (estimate(words, key, model.metrics[key]) for key in keys)
            risk = Cell(risk_tag(say, model.risk), sort=_RISK_ORDER.index(model.risk))
            cells = [
                *self._first_cells(words, model, words.remark(model)),
                deciding,
                self._standing_cell(words, model),
            ]
            return Row(
                [*cells, risk, *others, *self._fact_cells(model.name, facts)],
                _row_style(words, model),
            )

        rows = list(map(row, models))
        if group.baseline:  # it stands above the first model that does not beat it
            deciding, *others = (estimate(words, key, group.baseline[key]) for key in keys)
            beaten = (at for at, model in enumerate(models) if model.beats_baseline is False)
            rows.insert(
                next(beaten, len(rows)),
                Row(["", words.baseline(), deciding, "", "", *others], "baseline"),
            )
        first, *rest = (
            Column(words.metric_name(key), "", _best_first(words.metric_info[key].better))
            for key in keys
        )
        headings = [
            first,
            Column(say("column.risk"), "", "descending"),
            *rest,
            *self._fact_columns(words, facts),
        ]
        yield Paragraph(words.about(), "lead quiet")
        yield self._table(words, headings, rows, (count, facts) == (len(group.columns), every_fact))
        if not basis:
            baseline = group.baseline.get(group.rank_by)
            yield from self._plots(words, baseline.value if baseline else None)
        if words.ranked[1:] and not (basis and basis.counted[_MOST_DATASETS_WITH_CURVES:]):
            leaders = [
                (self._colours.get(item.label, at), item) for at, item in enumerate(group.leaders)
            ]
            curves = overlaid_curves(self._figures(words), leaders, "each-model", words.chosen)
            of_one_run = note(say("zoo.curves-of-one-run") if curves and group.runs > 1 else None)
            yield (OnScreen if basis and self._level != "full" else Section)(
                say("zoo.leaders", label=group.curve_class), [curves, of_one_run]
            )

    def _plots(self, words: RankingWords, baseline: float | None) -> Iterator[Block]:
        say, figures = words.say, self._figures(words)
        kept = sorted(words.ranked, key=lambda model: not model.is_chosen)[:_MOST_DRAWN]
        if (drawn := [model for model in words.ranked if model in kept])[1:]:
            wide, narrow = (
                figures.standings(drawn, words.key, words.title, baseline, own)
                for own in (False, True)
            )
            caption = CaptionWording(say, words.metric_info).standings(
                len(drawn), len(words.ranked), words.caption()
            )
            yield Figure(wide, caption, narrow=narrow)
        caption = (
            say("zoo.facts.ringed", name=words.chosen) if words.chosen else say("zoo.facts.caption")
        )
        plots = [
            Figure(
                figures.against_fact(plot, words.key, words.metric_name(words.key)),
                caption,
                title=say("zoo.facts.plot", metric=words.title, fact=plot.fact),
            )
            for plot in fact_plots(self._board.facts, words.ranked)
        ]
        for at in range(0, len(plots), 2):
            yield pair(plots[at], next(iter(plots[at + 1 :]), None))
