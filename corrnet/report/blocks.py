"""What a section of the report is made of. All of it is plain text, which the template escapes."""

from collections.abc import Sequence
from typing import NamedTuple


class Paragraph(NamedTuple):
    """Running text; the `style` `caution`, `quote` or `note` sets it apart; a `lead` is bold."""

    text: str
    style: str = "plain"
    lead: str = ""


class Table(NamedTuple):
    """Formatted cells; the first `n_labels` columns hold words and the rest numbers.

    A `minor` table starts folded, as a long one does.
    """

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    minor: bool = False


Block = Paragraph | Table
