"""What a section of the report is made of. All of it is plain text, which the template escapes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Paragraph(NamedTuple):
    """Running text, with a bold `lead`. The `style` `caution` or `note` sets it apart.

    A `minor` paragraph starts folded.
    """

    text: str
    style: str = "plain"
    lead: str = ""
    minor: bool = False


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


def folded(blocks: Iterable[Block], when: bool = True) -> Iterator[Block]:
    """The blocks, marked to start folded."""
    return (block._replace(minor=True) if when else block for block in blocks)
