"""Several data sets: which one a page describes, and what it says of the others."""

from collections import defaultdict
from collections.abc import Sequence

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.comparisons import ComparisonWording
from reportgen.render.text.model.findings import finding_title
from reportgen.render.text.wording import Wording, makeup
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult


class DataSetWording(Wording):
    """Sentences on each of `evaluation.datasets`, which may have its own task and classes."""

    def scope(self) -> str | None:
        if not (others := self.evaluation.other_datasets):
            return None
        names = [item.data.name for item in others]
        return self.say("datasets.scope", name=self.evaluation.data.name, others=names)

    def heading(self, title: str) -> str:
        """Returns the title with the leading data set's name, if there are several."""
        if not self.evaluation.other_datasets:
            return title
        return self.say("datasets.heading-on", title=title, name=self.evaluation.data.name)

    def mark(self, dataset: Evaluation) -> str | None:
        if dataset.data.stage == "training":
            return self.say("datasets.training")
        is_leading = dataset.data.name == self.evaluation.data.name
        return self.say("datasets.leads") if is_leading else None

    def about(self, dataset: Evaluation) -> str:
        data, say = dataset.data, Wording(dataset).say
        tasks = {item.task for item in self.evaluation.datasets}
        facts = [
            say(f"task.{dataset.task}") if len(tasks) > 1 else None,
            say("capacity.rows", rows=data.rows),
            makeup(say, data.base_rate, len(data.classes)),
        ]
        return " · ".join(filter(None, facts))

    def introduction(self, dataset: Evaluation) -> str:
        key = "datasets.entry-training" if dataset.data.stage == "training" else "datasets.entry"
        return self.say(key, name=dataset.data.name, about=self.about(dataset))

    def findings(self, dataset: Evaluation, model: ModelResult) -> list[tuple[str, str]]:
        """Returns the severity and the title of each of the model's causes there."""
        words, leads = Wording(dataset), (cause.lead for cause in model.causes)
        return [(lead.severity, finding_title(words, model, lead)) for lead in leads]

    def _findings_in_a_line(self, dataset: Evaluation, model: ModelResult) -> str:
        said = (
            self.say("datasets.finding", severity=self.say(f"severity.{severity}"), title=title)
            for severity, title in self.findings(dataset, model)
        )
        return sentences(*said)

    def in_brief(self, dataset: Evaluation, model: ModelResult) -> str:
        words = Wording(dataset)
        values = ", ".join(
            f"{words.metric_in_sentence(key)} {words.value(key, model.metrics[key])}"
            for key in self.evaluation.shown.datasets
            if model.metrics[key].value is not None
        )
        if values and model.runs:
            values = self.say("datasets.means", values=values, runs=model.runs.count)
        return sentences(
            self.say(
                "datasets.values", model=model.name, values=values or self.say("page.undefined")
            ),
            self.say("datasets.risk", risk=self.say(f"risk.{model.paradox.risk}")),
            self._findings_in_a_line(dataset, model),
        )

    def in_a_release(self, dataset: Evaluation) -> str:
        """Says how the released model stands against its baseline there, and how it does."""
        name = self.evaluation.judged_models[0].name
        standings = (
            ComparisonWording(dataset).standing(p) for p in dataset.churn if p.model == name
        )
        results = [self.in_brief(dataset, model) for model in dataset.models if model.name == name]
        return sentences(*standings, *results) or self.say("datasets.absent")

    def table_note(self, shown: Sequence[Evaluation]) -> str:
        has_training = any(item.data.stage == "training" for item in shown)
        has_runs = any(model.runs for item in shown for model in item.models)
        kinds = {
            (item.task, item.data.positive, frozenset(size.label for size in item.data.classes))
            for item in shown
        }
        return sentences(
            self.say("datasets.base-rates" if len(kinds) == 1 else "datasets.tasks-differ"),
            self.say("datasets.training-note") if has_training else None,
            self.say("datasets.runs-note") if has_runs else None,
            self.left_out(shown),
        )

    def left_out(self, shown: Sequence[Evaluation]) -> str | None:
        names = {self.evaluation.data.name, *(item.data.name for item in shown)}
        absent = [i.data.name for i in self.evaluation.other_datasets if i.data.name not in names]
        return self.say("datasets.capped", count=len(absent), names=absent) if absent else None

    def choice_of_details(self, detailed: Sequence[Evaluation]) -> str:
        """Says which data sets are given in detail, since there may be no room for all."""
        held_out = sum(item.data.stage != "training" for item in self.evaluation.other_datasets)
        some = self.say("datasets.some-in-detail", shown=len(detailed), total=held_out)
        return sentences(some if len(detailed) < held_out else None, self.say("datasets.in-full"))

    def caption(self, shown: Sequence[Evaluation], drawn_models: int, models: int) -> str:
        has_training = any(item.data.stage == "training" for item in shown)
        capped = self.say("figure.datasets.capped", shown=drawn_models, total=models)
        return sentences(
            self.say("figure.datasets.caption"),
            self.say("figure.datasets.training") if has_training else None,
            capped if drawn_models < models else None,
        )

    def critical_elsewhere(self) -> list[str]:
        """Returns a line for each kind of critical finding on held-out rows that do not lead."""
        if self.evaluation.choice and self.evaluation.choice.model:
            return []  # the chosen model has none, and the table of placings has the others'
        cases = defaultdict(list)
        for dataset in self.evaluation.datasets[1:]:
            for model in dataset.judged_models if dataset.data.stage != "training" else ():
                for finding in (cause.lead for cause in model.causes):
                    if finding.severity == "critical":
                        cases[finding.code].append((dataset, model, finding))
        lines = []
        for alike in cases.values():
            titles = list(dict.fromkeys(finding_title(Wording(d), m, f) for d, m, f in alike))
            datasets = list(dict.fromkeys(dataset.data.name for dataset, _, _ in alike))
            models = list(dict.fromkeys(model.name for _, model, _ in alike))
            title = self.say("datasets.and-the-like", title=titles[0]) if titles[1:] else titles[0]
            is_the_only_model = models == [model.name for model in self.evaluation.judged_models]
            key = "critical" if is_the_only_model and len(models) == 1 else "critical-of"
            lines.append(self.say(f"datasets.{key}", title=title, names=datasets, models=models))
        return lines
