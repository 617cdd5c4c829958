"""
What a team brings to a zoo: its rules, and its model in use. Rules are judged on finished reports,
so new ones rerun nothing.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.settings import Settings
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import FAILS_RULES, GateRules, RuleResult
from reportgen.results.leaderboard import Leaderboard, OverallStanding, Policy, Standing
from reportgen.zoo.discovery import DiscoveredModel
from reportgen.zoo.summary import ModelSummary


def readable_rules(rules: Sequence[str], is_a_flag: bool, warn: Callable[[str], None]) -> list[str]:
    """Returns the rules that parse, once each. A config's are for `check`, so only warn."""
    from reportgen.analysis.judgement.grammar import Rule

    kept = []
    for rule in rules:
        try:
            kept.append(Rule.parse("require", rule).text)
        except InputError as error:
            if is_a_flag:
                raise
            warn(f"{error} The zoo leaves it out.")
    return list(dict.fromkeys(kept))


def policy_of(evaluation: Evaluation, rules: Sequence[str]) -> Policy:
    """Returns the rules that the model fails, as `check` judges them."""
    from reportgen.analysis.judgement.gate import judge

    failed, unjudged = list[RuleResult](), {}
    for rule in rules:
        alone = GateRules(require=(rule,), fail_on="never")
        try:
            results, _ = judge(evaluation.model_copy(update={"gate_rules": alone}))
        except InputError as error:
            unjudged[rule] = str(error)
        else:
            failed += (result for result in results if not result.passed)
    return Policy(failed=tuple(failed), unjudged=unjudged)


def _is_on_every_dataset(rule: str) -> bool:
    from reportgen.analysis.judgement.grammar import Rule

    with suppress(InputError):  # it names one data set
        return Rule.parse("require", rule).with_dataset(()).dataset == "*"
    return False


def with_missing_datasets(
    found: Mapping[str, Policy], datasets: Mapping[str, set[str | None]], rules: Sequence[str]
) -> dict[str, Policy]:
    """
    Returns the policies, where a model that lacks a usual data set misses each rule on all of them.
    """
    from reportgen.analysis.judgement.choice import Contest

    holders = Counter(name for own in datasets.values() for name in own if name)
    usual = {name for name, count in holders.items() if Contest.counts(count, len(datasets))}
    of_all = [rule for rule in rules if _is_on_every_dataset(rule)]

    def completed(name: str, own: Policy) -> Policy:
        lacking = sorted(usual.difference(datasets[name])) if len(usual) > 1 else []
        absent = dict.fromkeys(of_all if lacking else (), f"It has no rows of {listed(lacking)}.")
        return own.model_copy(update={"unjudged": absent | own.unjudged})

    return {name: completed(name, own) for name, own in found.items()}


def usable_rules(
    rules: Sequence[str], found: Mapping[str, Policy], is_a_flag: bool, warn: Callable[[str], None]
) -> tuple[list[str], dict[str, Policy]]:
    """Returns the rules that some model can be judged by, and the models that miss any of those."""
    useless = [rule for rule in rules if found and all(rule in p.unjudged for p in found.values())]
    if useless and is_a_flag:
        raise InputError(next(iter(found.values())).unjudged[useless[0]])
    if useless:
        warn(
            f"The config's rules {listed(useless)} cannot be judged here, and are left out. Give "
            f"one to {option('require')} to see why."
        )
    unmet = {}
    for name, own in sorted(found.items()):
        unjudged = {rule: why for rule, why in own.unjudged.items() if rule not in useless}
        if own.failed or unjudged:
            unmet[name] = Policy(failed=own.failed, unjudged=unjudged)
    return [rule for rule in rules if rule not in useless], unmet


def marked_unfit(summary: ModelSummary) -> ModelSummary:
    """Returns the summary marked as not fit to be chosen, for failing a rule."""
    unfit = {"unfit": FAILS_RULES, "unfit_on": None}
    results = (
        r.model_copy(update={"entry": r.entry.model_copy(update=unfit)}) for r in summary.results
    )
    return summary.model_copy(update={"results": tuple(results)})


def with_rules(
    board: Leaderboard, rules: Sequence[str], unmet: Mapping[str, Policy]
) -> Leaderboard:
    def marked(models: Sequence[Standing | OverallStanding]) -> tuple[object, ...]:
        return tuple(m.model_copy(update={"meets_rules": m.name not in unmet}) for m in models)

    if not rules:
        return board
    others = (own.model_copy(update={"models": marked(own.models)}) for own in board.other_datasets)
    changes = {"models": marked(board.models), "overall": marked(board.overall)}
    return board.model_copy(
        update=changes
        | {"other_datasets": tuple(others), "rules": tuple(rules), "unmet_rules": dict(unmet)}
    )


def model_in_use(
    settings: Settings, entries: Sequence[DiscoveredModel], is_a_flag: bool
) -> str | None:
    """
    Returns the model that `baseline` names, or whose file it is. A config may hold the baseline of
    `check`, which is nothing to a zoo, and its names arrive as paths from its own folder.
    """
    if settings.baseline is None or settings.is_first_release:
        return None
    given, names = str(settings.baseline), [entry.name for entry in entries]
    path = Path(given).resolve()
    found = [name for name in names if name == given] or [
        entry.name
        for entry in entries
        if any(Path(str(f.source)).resolve() == path for f in entry.files)
    ]
    if not (found or is_a_flag or path.is_file()):
        found = [name for name in names if path.as_posix().endswith(f"/{name}")]
    if is_a_flag and not found:
        raise InputError(
            f"{option('baseline')} is {quoted(given)}, which is no model of this zoo."
            f"{suggestion(given, names)} There are {listed(names)}."
        )
    return max(found, key=len, default=None)
