"""Who meets a zoo's rules, and who beats the model in use."""

from collections.abc import Sequence

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.results.judgement import FAILS_RULES, ModelChoice, RuleResult
from reportgen.results.leaderboard import Leaderboard, OverallStanding, Standing

_MOST_NAMED_RULES = 3


class PolicyWording:
    def __init__(self, say: Catalogue, board: Leaderboard) -> None:
        self._say, self._board = say, board

    def of_the_field(
        self, models: Sequence[Standing | OverallStanding], choice: ModelChoice | None
    ) -> str:
        """Returns how many of these meet the rules, and which of them beat the model in use."""
        if not models:
            return ""
        return sentences(
            self._who_meets(models, choice), self._who_beats(models), self._why_it_goes(choice)
        )

    def _who_meets(
        self, models: Sequence[Standing | OverallStanding], choice: ModelChoice | None
    ) -> str:
        if not (rules := self._board.rules):
            return ""
        meeting = sum(bool(model.meets_rules) for model in models)
        said = self._say("zoo.rules.met", count=meeting, models=len(models), rules=", ".join(rules))
        is_as_today = not any(model.threshold for model in self._board.models)
        is_moved = choice and choice.point and is_as_today
        return sentences(said, self._say("zoo.rules.as-today") if is_moved else None)

    def _who_beats(self, models: Sequence[Standing | OverallStanding]) -> str:
        name = self._board.in_use
        own = next((model for model in models if model.name == name), None)
        is_elsewhere = any(model.name == name for model in self._board.models)
        if name is None or (not own and is_elsewhere):
            return ""
        if not (own and own.rank):
            return self._say("zoo.in-use.unranked", name=name)
        better = [m for m in models if m.against_in_use and m.against_in_use.verdict == "better"]
        meeting = [model.name for model in better if model.meets_rules is not False]
        if meeting:
            key = "zoo.in-use.beaten-within-rules" if self._board.rules else "zoo.in-use.beaten"
            return self._say(key, name=name, names=meeting, count=len(meeting))
        return self._say(
            "zoo.in-use.unbeaten-within-rules" if better else "zoo.in-use.unbeaten", name=name
        )

    def _why_it_goes(self, choice: ModelChoice | None) -> str:
        """Returns why a model in use that is not fit is replaced, even if none beats it."""
        own = (
            item for item in (choice.placings if choice else ()) if item.name == self._board.in_use
        )
        if not ((placing := next(own, None)) and placing.unfit):
            return ""
        key = "zoo.in-use.fails-rules" if placing.unfit == FAILS_RULES else "zoo.in-use.unfit"
        return self._say(key)

    def remark(self, model: Standing | OverallStanding) -> str:
        """Returns what stands under a model's name."""
        say, remarks = self._say, list[str]()
        if model.name == self._board.in_use:
            remarks.append(say("zoo.in-use.mark"))
        elif model.against_in_use and model.against_in_use.verdict == "better":
            remarks.append(say("zoo.in-use.beats"))
        if unmet := self._board.unmet_rules.get(model.name):
            first = {result.rule: result for result in reversed(unmet.failed)}
            named = [self._unmet(rule, first.get(rule)) for rule in unmet.unmet]
            rest = len(named[_MOST_NAMED_RULES:])
            remarks += [
                *named[:_MOST_NAMED_RULES],
                *[say("zoo.rules.more", count=rest)] * bool(rest),
            ]
        elif model.meets_rules:
            remarks.append(say("zoo.rules.meets"))
        return " · ".join(remarks)

    def _unmet(self, rule: str, result: RuleResult | None) -> str:
        if not (result and result.terms) or result.measured is None:
            return self._say("zoo.rules.unmeasured", rule=rule)
        terms, info = result.terms, self._board.metric_info.get(result.terms.metric)
        value = numbers.beside_limit(result.measured, terms.limit, bool(info and info.percent))[0]
        value = numbers.count(result.measured) if terms.metric == "rows" else value
        where = ", ".join(filter(None, [result.dataset, result.scope]))
        return self._say(
            "zoo.rules.fails", rule=rule, value=f"{where}: {value}" if where else value
        )
