"""Release rules, judged on a finished evaluation. No data set is passed over in silence."""

from collections.abc import Iterator, Sequence
from functools import partial

from reportgen.analysis.findings import CHECKS
from reportgen.analysis.judgement.grammar import Rule
from reportgen.analysis.judgement.rules import Judged, RuleJudge, fail_on
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import RuleResult, Unjudged
from reportgen.results.model import ModelResult

_LEFT_OUT = ("dataset-absent", "dataset-unlabelled", "dataset-unread")  # the codes of notes


def judge(evaluation: Evaluation) -> tuple[tuple[RuleResult, ...], tuple[Unjudged, ...]]:
    """
    Returns each rule's outcome, and what the rules passed over. The rules are those that the
    evaluation carries, so a saved one is judged as it was when new.
    """
    given = evaluation.gate_rules
    if given.max_drop and not (evaluation.baseline or evaluation.is_first_release):
        raise InputError(
            f"{option('max_drop')} needs something to drop from. Give the last release with "
            f"{option('baseline')}, or {option('baseline', 'none')} for a first one."
        )
    for code in given.allow:
        if code not in CHECKS:
            raise InputError(
                f"{option('allow')} {quoted(code)} is no finding.{suggestion(code, CHECKS)} "
                f"There are {listed(CHECKS, len(CHECKS))}."
            )
    rules, found = rules_of(evaluation), list[RuleResult | Unjudged]()
    leading = [model.name for model in evaluation.judged_models]
    elsewhere = (model.name for item in evaluation.held_out for model in item.judged_models)
    for name in dict.fromkeys([*leading, *elsewhere]):
        gate = _ModelGate(name, evaluation)
        found += gate.outcomes(rules) if name in leading else gate.by_findings()
    return (
        tuple(item for item in found if isinstance(item, RuleResult)),
        tuple(item for item in found if isinstance(item, Unjudged)),
    )


def rules_of(evaluation: Evaluation) -> list[Rule]:
    """Returns its rules on figures, each once and with the data set that it names."""
    given = evaluation.gate_rules
    rules = [Rule.parse("require", text) for text in dict.fromkeys(given.require)]
    rules += [Rule.parse("max-drop", text) for text in dict.fromkeys(given.max_drop)]
    if any("dataset" in item.where for item in evaluation.models[0].slices):
        return rules
    names = [item.data.name for item in evaluation.datasets if item.data.name]
    return [rule.with_dataset(names) for rule in rules]


def datasets_for(rule: Rule, evaluation: Evaluation) -> Sequence[Evaluation]:
    """
    Returns the data sets that the rule names. Without any, a requirement has the leading one, and a
    drop all that are held out.
    """
    if rule.dataset == "*" or (rule.dataset is None and rule.kind == "max-drop"):
        return evaluation.held_out
    return [d for d in evaluation.datasets if rule.dataset in (None, d.data.name)][:1]


class _ModelGate:
    """The gate for one model, over all the data sets."""

    def __init__(self, name: str, whole: Evaluation) -> None:
        self._name, self._whole = name, whole
        self._judges: dict[str | None, RuleJudge] = {}  # by data set

    def outcomes(self, rules: Sequence[Rule]) -> Judged:
        measured = [item for rule in rules for item in self._by_rule(rule)]
        yield from (*measured, *self.by_findings(), *self._passed_over(rules, measured))

    def by_findings(self) -> Iterator[RuleResult]:
        given = self._whole.gate_rules
        for dataset in self._whole.held_out if given.fail_on != "never" else ():
            if model := self._model_on(dataset):
                yield fail_on(model, given).model_copy(update={"dataset": self._name_of(dataset)})

    def _model_on(self, dataset: Evaluation) -> ModelResult | None:
        return next((item for item in dataset.judged_models if item.name == self._name), None)

    def _name_of(self, dataset: Evaluation) -> str | None:
        return dataset.data.name if self._whole.other_datasets else None

    def _judge_on(self, dataset: Evaluation) -> RuleJudge:
        name = dataset.data.name
        if not (model := self._model_on(dataset)):
            raise InputError(
                f"The data set {quoted(name)} has no model {quoted(self._name)} to judge."
            )
        if name not in self._judges:
            self._judges[name] = RuleJudge(model, dataset)
        return self._judges[name]

    def _by_rule(self, rule: Rule) -> Judged:
        unjudged = partial(Unjudged, model=self._name, kind=rule.kind, rule=rule.text)
        for index, dataset in enumerate(datasets_for(rule, self._whole)):
            rule_judge, where = self._judge_on(dataset), self._name_of(dataset)
            if rule.kind == "max-drop" and not self._whole.baseline:
                rule_judge.scopes.usable(rule)  # a misspelling must not wait for the next release
                yield unjudged(dataset=None, reason="first")
                return
            if rule.kind == "max-drop" and not dataset.baseline:
                if rule.dataset not in (None, "*"):
                    raise InputError(
                        f"The baseline has no data set {quoted(where)}, so {option('max_drop')} "
                        "has nothing to drop from there."
                    )
                yield unjudged(dataset=where, reason="no-baseline")
                continue
            try:
                results = list(rule_judge.outcomes(rule))
            except InputError:
                if not index or rule.dataset:
                    raise
                # The rule did not ask for this data set, which may have other classes or columns.
                yield unjudged(dataset=where, reason="unmeasured")
            else:
                yield from (result.model_copy(update={"dataset": where}) for result in results)

    def _passed_over(
        self, rules: Sequence[Rule], outcomes: Sequence[RuleResult | Unjudged]
    ) -> Iterator[Unjudged]:
        """Yields each data set or class that no rule saw, once, under the rule most concerned."""
        whole = self._whole
        required = [rule for rule in rules if rule.kind == "require" and not rule.dataset]
        unjudged = partial(
            Unjudged, model=self._name, kind="fail-on", rule=whole.gate_rules.fail_on
        )
        if of_all := next((rule for rule in rules if rule.dataset == "*"), None):
            unjudged = partial(unjudged, kind=of_all.kind, rule=of_all.text)
        for dataset in whole.datasets[1:]:
            where = dataset.data.name
            kinds = {item.kind for item in outcomes if item.dataset == where}
            if dataset.data.stage == "training" and not kinds:
                yield unjudged(dataset=where, reason="training")
            elif required and "require" not in kinds:
                text = required[0].text
                yield unjudged(kind="require", rule=text, dataset=where, reason="not-leading")
        named = {(item.dataset, item.scope) for item in outcomes if isinstance(item, Unjudged)}
        for dataset in whole.held_out:
            where = self._name_of(dataset)
            for label in (label for label in dataset.lost_classes if (where, label) not in named):
                yield unjudged(dataset=where, scope=label, reason="vanished")
        for note in whole.data.notes:
            if note.code in _LEFT_OUT:
                yield unjudged(dataset=note.details["name"], reason="absent")
