"""What the pages show, and how they look."""

from typing import Literal

from pydantic import ConfigDict, Field

from reportgen.results.estimates import (
    Record,
)

Language = Literal["en", "ko"]
Detail = Literal["brief", "standard", "full"]
Paper = Literal["a4", "letter"]
COLOUR = r"^#([0-9a-fA-F]{3}){1,2}$"


class Card(Record):
    """What only the model's makers know. It is the `[card]` table of `reportgen.toml`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = ""
    version: str = ""
    developers: str = ""
    license: str = ""
    contact: str = ""
    description: str = ""
    intended_use: str = ""
    out_of_scope: str = ""
    factors: str = ""
    metrics: str = ""
    thresholds: str = ""
    evaluation_data: str = ""
    training_data: str = ""
    ethical_considerations: str = ""
    caveats: str = ""
    task: str = ""
    dataset_name: str = ""
    dataset_id: str = ""


class Style(Record):
    """It is checked when read, since these values go into a page's CSS and attributes."""

    lang: Language = "en"
    paper: Paper = "a4"
    detail: Detail = "standard"
    accent: str | None = Field(default=None, pattern=COLOUR)
    logo: str | None = Field(
        default=None, pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]+$"
    )


class ShownMetrics(Record):
    """The metrics that each part of a page shows, in order, as their declarations ask."""

    table: tuple[str, ...] = ()  # every one on the page, averages included
    detail: tuple[str, ...] = ()  # those that only the detail shows
    headline: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    slices: tuple[str, ...] = ()
    slices_without_decisions: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()  # those that several data sets can be set side by side in
