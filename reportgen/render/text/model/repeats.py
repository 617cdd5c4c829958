"""A model's runs and folds: which figures are means, and which are one run's."""

from collections import Counter

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.wording import Wording
from reportgen.results.estimates import Metrics, Risk
from reportgen.results.model import ModelResult


class RepeatWording(Wording):
    def spread(self, key: str, sd: float) -> str:
        text = self.number(key, sd)
        is_percent = self.metric_info[key].percent
        return self.say("comparison.points", value=text.removesuffix("%")) if is_percent else text

    def of_runs(self, key: str, model: ModelResult) -> str:
        """The sentence `runs.KEY`, which says whose figures these are; or nothing without runs."""
        if not (runs := model.runs):
            return ""
        return self.say(f"runs.{key}", shown=runs.shown, count=runs.count)

    def disagreement(self, model: ModelResult) -> str:
        risks = Counter(part.risk for part in model.runs.parts) if model.runs else Counter[Risk]()
        return self.say("runs.differ", tallies=self.risk_tallies(risks)) if len(risks) > 1 else ""

    def beside_the_verdict(self, model: ModelResult) -> str:
        return sentences(self.of_runs("verdict", model), self.disagreement(model))

    def run_means(self, model: ModelResult) -> str:
        if not (runs := model.runs):
            return ""
        means = ", ".join(
            self.say(
                "runs.mean",
                name=self.metric_in_sentence(key),
                mean=self.value(key, model.metrics[key]),
                spread=self.spread(key, runs.sd[key]),
            )
            for key in self._telling(model.metrics)
        )
        return means and self.say("runs.means", count=runs.count, means=means)

    def fold_mean(self, model: ModelResult) -> str:
        if not (folds := model.folds) or not (keys := self._telling(folds.mean)):
            return ""
        key = keys[-1]
        return self.say(
            "folds.summary-of-run" if model.runs else "folds.summary",
            shown=model.runs and model.runs.shown,
            count=folds.count,
            name=self.metric_in_sentence(key),
            mean=self.value(key, folds.mean[key]),
            spread=self.spread(key, folds.sd[key]),
            pooled=self.value(key, model.shown_metrics[key]),
        )

    def _telling(self, metrics: Metrics) -> list[str]:
        """Returns one metric of the decisions and one of the ranking, where they have a value."""
        shown = self.evaluation.shown
        kinds = (
            [key for key in keys if metrics[key].value is not None][:1]
            for keys in (shown.slices, shown.slices_without_decisions)
        )
        return list(dict.fromkeys(key for kind in kinds for key in kind))

    def without_a_mean(self, means: Metrics, keys: list[str]) -> str:
        undefined = [key for key in keys if means[key].value is None]
        if not undefined:
            return ""
        names, why = ", ".join(map(self.metric_name, undefined)), means[undefined[0]].reason
        return self.say("runs.no-mean", names=names, why=self.say(f"undefined.{why}"))

    def in_the_gate(self) -> str:
        datasets = self.evaluation.datasets
        judged = {result.dataset or self.evaluation.data.name for result in self.evaluation.gate}
        models = (m for item in datasets if item.data.name in judged for m in item.judged_models)
        if not (runs := next((model.runs for model in models if model.runs), None)):
            return ""
        return self.say("runs.gate" if runs.spreads else "runs.gate-saved")
