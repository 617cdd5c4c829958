"""What the pages show, and how they look."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from reportgen.results.estimates import Record, derived

Language = Literal["en", "ko"]
Detail = Literal["brief", "standard", "full"]
Paper = Literal["a4", "letter"]
COLOUR = r"^#([0-9a-fA-F]{3}){1,2}$"
Image = Annotated[str, Field(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]+$")]
_AS_TYPED = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


def _as_text(value: Any) -> Any:
    """Returns a TOML date, number or boolean as text."""
    return value if isinstance(value, list | dict) else str(value)


class CardSection(Record):
    """A section of a team's own. With no text it is yet to be written."""

    model_config = _AS_TYPED

    title: str = Field(min_length=1)
    text: str = ""


class Card(Record):
    """What only the model's makers know. It is the `[card]` table of `reportgen.toml`."""

    model_config = _AS_TYPED
    FACTS: ClassVar = ("version", "developers", "license", "contact")  # a line each
    PROSE: ClassVar = (
        *("description", "intended_use", "out_of_scope", "factors", "metrics", "thresholds"),
        *("evaluation_data", "training_data", "ethical_considerations", "caveats"),
    )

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
    identity: dict[str, Annotated[str, BeforeValidator(_as_text)]] = {}
    sections: tuple[CardSection, ...] = ()
    pictures: dict[str, Image] = {}  # by the path that the prose gives
    lost_pictures: dict[str, str] = derived({})  # why each could not be embedded

    @field_validator("sections")
    @classmethod
    def _titles_differ(cls, sections: tuple[CardSection, ...]) -> tuple[CardSection, ...]:
        if len({item.title for item in sections}) < len(sections):
            raise ValueError("should each have a title of their own")
        return sections

    def texts(self) -> Iterator[str]:
        """Yields all of its Markdown."""
        yield from (getattr(self, key) for key in self.PROSE)
        yield from (item.text for item in self.sections)

    def filled_in(self, own: Self) -> Self:
        """Returns this template with the words that one model has of its own."""
        sections = {item.title: item for item in self.sections}
        sections |= {s.title: s for s in own.sections if s.text or s.title not in sections}
        changes = {key: value for key, value in own if value}
        for key in ("identity", "pictures", "lost_pictures"):
            changes[key] = getattr(self, key) | getattr(own, key)
        return self.model_copy(update=changes | {"sections": tuple(sections.values())})


class Style(Record):
    """It is checked when read, since these values go into a page's CSS and attributes."""

    lang: Language = "en"
    paper: Paper = "a4"
    detail: Detail = "standard"
    accent: str | None = Field(default=None, pattern=COLOUR)
    logo: Image | None = None


class ShownMetrics(Record):
    """The metrics that each part of a page shows, in order, as their declarations ask."""

    table: tuple[str, ...] = ()  # every one on the page, averages included
    detail: tuple[str, ...] = ()  # those that only the detail shows
    headline: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    slices: tuple[str, ...] = ()
    slices_without_decisions: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()  # those that several data sets can be set side by side in
