"""How files would be read, without their rows. It is what `inspect` prints."""

from reportgen.results.data import Input, Note, Task
from reportgen.results.estimates import Record
from reportgen.results.model import Scale


class ModelReading(Record):
    name: str
    has_labels: bool
    scale: Scale | None


class Reading(Record):
    name: str | None = None  # its data set's
    task: Task
    rows: int
    classes: dict[str, int]
    positive: str | None
    positive_reason: str | None
    models: tuple[ModelReading, ...]
    inputs: tuple[Input, ...]
    notes: tuple[Note, ...]
