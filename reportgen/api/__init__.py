"""The Python interface."""

from reportgen.api.estimators import from_estimator
from reportgen.api.evaluating import build_zoo, evaluate
from reportgen.api.report import Report, load

__all__ = ["Report", "build_zoo", "evaluate", "from_estimator", "load"]
