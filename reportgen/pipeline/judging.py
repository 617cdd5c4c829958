"""The gate and the advice on a release, and what they must not pass over in silence."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.config import read_config
from reportgen.inputs.declaration import Command
from reportgen.inputs.request import Request
from reportgen.inputs.settings import needs_rows
from reportgen.results.decisions import LIMITED
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import GateRules

if TYPE_CHECKING:
    from reportgen.analysis.compare.baselines import SavedBaseline


def judged(
    evaluation: Evaluation, request: Request, history: "Sequence[SavedBaseline]"
) -> Evaluation:
    from reportgen.analysis.judgement.gate import judge
    from reportgen.analysis.judgement.release import advise
    from reportgen.analysis.judgement.series import with_gated

    settings = request.settings
    # A config may be a zoo's too, and version 0.1 took the keyword, so those only get a warning.
    is_a_flag = "rank_by" in request.given and request.command != Command.EVALUATE
    if is_a_flag and (problem := _unused_rank_by(request, evaluation)):
        raise InputError(problem)
    rules = GateRules(**{key: getattr(settings, key) for key in GateRules.model_fields})
    if request.command == Command.NOTES:
        rules = _without_the_unusable(rules, evaluation, request)
    evaluation = evaluation.model_copy(update={"gate_rules": rules})
    results, unjudged = judge(evaluation)
    changes: dict[str, object] = {"release": advise(evaluation, results)}
    if request.command == Command.CARD:  # a card lists its findings by themselves
        results = tuple(result for result in results if result.kind != "fail-on")
    is_gated = rules != GateRules() or settings.junit or settings.step_summary
    if is_gated or request.command == Command.CHECK:
        changes |= {"gate": results, "gate_unjudged": unjudged}
    return with_gated(evaluation.model_copy(update=changes), history)


def passes(evaluation: Evaluation) -> bool:
    from reportgen.analysis.judgement.gate import judge

    return all(result.passed for result in judge(evaluation)[0])


def _without_the_unusable(rules: GateRules, evaluation: Evaluation, request: Request) -> GateRules:
    """Returns the rules without a config's that cannot be judged, as in a first release."""

    def is_usable(key: str, rule: str) -> bool:
        try:
            passes(
                evaluation.model_copy(
                    update={"gate_rules": GateRules.model_validate({key: [rule]})}
                )
            )
        except InputError:
            return key in request.given
        return True

    usable = {
        key: tuple(rule for rule in getattr(rules, key) if is_usable(key, rule))
        for key in ("require", "max_drop")
    }
    return rules.model_copy(update=usable)


def doubts(request: Request, evaluation: Evaluation, saved: Evaluation | None) -> Iterator[str]:
    """Yields a warning for each setting that does less than its author may think."""
    settings, rules = request.settings, evaluation.gate_rules
    stored = read_config(Path(request.config)) if request.config else {}
    for key in GateRules.model_fields:
        theirs = stored.get(key, [])
        dropped = [theirs] if isinstance(theirs, str) else theirs
        if key in request.given and (lost := [r for r in dropped if r not in settings.values(key)]):
            yield f"{option(key)} replaces the config's {listed(lost)}. Repeat what should stay."
    typed = (*settings.require, *settings.max_drop)
    if left := [rule for rule in typed if rule not in (*rules.require, *rules.max_drop)]:
        yield f"The config's rules {listed(left)} cannot be judged here. reportgen check says why."
    findings = [f for d in evaluation.datasets for m in d.judged_models for f in m.findings]
    found = {code for item in findings for code in (item.code, *item.figures.get("codes", ()))}
    if needless := [code for code in rules.allow if code not in found]:
        yield f"{option('allow')} names {listed(needless)}, which was not found, so it can go."
    if settings.mistakes:
        yield from _of_the_mistakes(evaluation)
    yield from filter(None, [_unused_rank_by(request, evaluation)])
    if not saved:
        scored = (m.name for own in evaluation.datasets for m in own.models if m.score_type)
        yield from filter(None, [settings.without_a_threshold(scored)])
    if request.command == Command.CHECK:
        yield from _of_a_check(request, evaluation, saved, stored)
    if saved:
        unchanged = dict(settings.checksums().items() & saved.option_checksums.items())
        if too_late := sorted(key for key in stored if needs_rows(key) and key not in unchanged):
            yield f"The report is finished, so the config's {listed(too_late)} cannot change it."


def _of_the_mistakes(evaluation: Evaluation) -> Iterator[str]:
    if not any(model.score_type for model in evaluation.judged_models):
        yield f"With no scores to rank the errors by, {option('mistakes')} lists the first ones."
    if evaluation.baseline and evaluation.baseline.saved:
        yield (
            f"A saved report has no rows, so {option('mistakes')} cannot list those that were "
            "broken. Give the baseline's predictions."
        )


def _unused_rank_by(request: Request, evaluation: Evaluation) -> str | None:
    key, choice = request.settings.rank_by, evaluation.choice
    deciding = [item.metric for item in evaluation.comparisons if item.primary]
    if not key or key in deciding or (choice and choice.metric == key):
        return None
    if choice or evaluation.baseline:
        return f"{option('rank_by')} is {quoted(key)}, which is not measured here. Name another."
    if "rank_by" in request.given:
        return f"{option('rank_by')} needs several models or a baseline. Leave it out."
    return None


def _of_a_check(
    request: Request, evaluation: Evaluation, saved: Evaluation | None, stored: dict[str, object]
) -> Iterator[str]:
    settings = request.settings
    if request.config and not stored:
        yield f"{request.config} holds no settings, and so no rules."
    for key, metric in LIMITED.items():
        limit = getattr(settings, key)
        if limit and not any(rule.lstrip().startswith(metric) for rule in settings.require):
            bound = "SHARE" if isinstance(limit, str) else f"{limit:g}"
            rule = f"{metric}{'<=' if key == 'max_flagged' else '>='}{bound}"
            yield (
                f"{option(key)} recommends a threshold, and is not a rule. To require it, add "
                f"{option('require', rule)}."
            )
    if saved and saved.gate_rules not in (GateRules(), evaluation.gate_rules):
        # A file under judgement must not set its own bar.
        yield "The report was saved with other rules, which are not applied."
