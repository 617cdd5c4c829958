"""Evidently's classification report, saved as HTML and JSON."""

import sys
from pathlib import Path

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset

columns = DataDefinition(
    classification=[BinaryClassification(target="truth", prediction_probas="score")]
)
data = Dataset.from_pandas(pd.read_csv(sys.argv[1], usecols=["truth", "score"]), columns)
snapshot = Report([ClassificationPreset()]).run(data)
snapshot.save_html(str(Path(sys.argv[2], "evidently.html")))
Path(sys.argv[2], "evidently.json").write_text(snapshot.json())
