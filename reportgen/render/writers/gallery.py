"""The figures that Python hands out, by name, each as the pages show it."""

from collections.abc import Iterator, Sequence

from reportgen.render.figures.canvas import line_style
from reportgen.render.figures.report_figures import Figures
from reportgen.render.figures.slide import Slide
from reportgen.render.text.captions import CaptionWording, Curved, name_of
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.choice import ChoiceWording
from reportgen.render.text.datasets import DataSetWording
from reportgen.render.text.repeats import RepeatWording
from reportgen.render.text.wording import Wording
from reportgen.render.writers.layout import Layout
from reportgen.render.writers.study_layout import StudyLayout
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

Named = Iterator[tuple[str, Slide]]


class Gallery:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._words = evaluation, Wording(evaluation)
        self._figures, self._layout = Figures(evaluation, self._words), Layout(evaluation)
        self._captions = CaptionWording(self._words.say, self._words.metric_info)

    def slides(self, name: str | None) -> dict[str, Slide]:
        """One model's. With no name, those of all models, and then the leading one's."""
        named = (item for item in self._layout.sections if name in (None, item[1].name))
        index, model = next(named)
        of_runs = RepeatWording(self._evaluation).of_runs("counts", model) if model.runs else None
        subject = self._words.say.shortened(model.name, 40)
        own = {
            key: slide._replace(subject=subject, caption=sentences(slide.caption, of_runs))
            for parts in (self._curves, self._decisions, self._parts)
            for key, slide in parts(index, model)
        }
        return own | ({} if name else dict(self._of_all()))

    def _overlaid(self, curves: Sequence[tuple[int, Curved]], each: str) -> Named:
        captions, say = self._captions, self._words.say
        legend = [(say.shortened(name_of(item), 40), line_style(at)) for at, item in curves]
        caption = captions.overlaid(curves, "average_precision", f"figure.precision_recall.{each}")
        yield "pr", Slide(self._figures.precision_recall(curves), caption, legend)
        caption = captions.overlaid(curves, "roc_auc", "figure.roc.each")
        yield "roc", Slide(self._figures.roc(curves), caption, legend)

    def _of_all(self) -> Named:
        evaluation, figures, layout = self._evaluation, self._figures, self._layout
        if len(evaluation.models) > 1 and (curves := layout.model_curves()):
            yield from self._overlaid(curves, "each-model")
        choice = ChoiceWording(evaluation) if evaluation.choice else None
        if choice and (drawn := layout.drawn_standings(ranked := choice.ranking())):
            drawing = figures.standings(
                drawn, choice.choice.metric, choice.column(), choice.no_skill()
            )
            caption = self._captions.standings(len(drawn), len(ranked), choice.caption())
            yield "standings", Slide(drawing, caption)
        study = StudyLayout(evaluation)
        if evaluation.other_datasets and study.panels:
            shown, names = study.table(), study.drawn_names
            drawing = figures.datasets(shown, study.series(shown), study.panels)
            caption = DataSetWording(evaluation).caption(shown, len(names), len(study.model_names))
            legend = [(name, {"color": line_style(at)["color"]}) for at, name in enumerate(names)]
            yield "datasets", Slide(drawing, caption, legend)

    def _curves(self, index: int, model: ModelResult) -> Named:
        figures, captions = self._figures, self._captions
        if classes := self._layout.class_curves(model):
            drawn, total = len(classes), len(self._layout.curved_classes(model))
            capped = self._words.say("page.weakest", shown=drawn, total=total) * (drawn < total)
            scores = Slide(figures.class_scores(classes), captions.class_scores(classes))
            for key, slide in (*self._overlaid(classes, "each-class"), ("scores", scores)):
                yield key, slide._replace(caption=sentences(slide.caption, capped))
        if model.curve and model.curve.thresholds[1:] and model.distribution:
            own = [(index, model)]
            yield "pr", Slide(figures.precision_recall(own), captions.precision_recall(model))
            yield "roc", Slide(figures.roc(own), captions.roc(model))
            styles = figures.threshold_styles(index).items()
            legend = [(self._words.metric_name(key), style) for key, style in styles]
            drawing = figures.by_threshold(index, model)
            yield "threshold", Slide(drawing, captions.by_threshold(model), legend)
            drawing = figures.distribution(index, model)
            yield "scores", Slide(drawing, captions.distribution(model.distribution))

    def _decisions(self, index: int, model: ModelResult) -> Named:
        figures, captions = self._figures, self._captions
        if model.cost_curve and model.curve and model.curve.thresholds[1:]:
            yield "cost", Slide(figures.cost(index, model), self._words.say("figure.cost.caption"))
        if model.capacity:
            yield "gain", Slide(figures.gain(index, model), captions.gain(model))
        if bins := model.calibration:
            yield "calibration", Slide(figures.reliability(index, bins), captions.reliability(bins))
        if curve := model.decision_curve:
            drawing = figures.net_benefit(index, model)
            yield "net_benefit", Slide(drawing, captions.net_benefit(curve))
        if model.handover:
            caption = self._words.say("figure.handover.caption")
            yield "handover", Slide(figures.handover(index, model.handover), caption)

    def _parts(self, index: int, model: ModelResult) -> Named:
        figures, say = self._figures, self._words.say
        for slices, keys in self._layout.slice_figures(model, only_one=True):
            shown, total = len(slices), len(model.slices)
            capped = say("page.weakest", shown=shown, total=total) * (shown < total)
            caption = sentences(self._captions.slices(slices, keys[0]), capped)
            yield "slices", Slide(figures.slices(index, model, slices, keys), caption)
        if model.periods and (keys := self._layout.period_columns(model)):
            yield "time", Slide(figures.periods(index, model, keys), say("figure.periods.caption"))
