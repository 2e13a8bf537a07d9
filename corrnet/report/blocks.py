"""What a section of the report is made of. All of it is plain text, which the template escapes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from corrnet.plot._words import MISSING
from corrnet.report.findings import Finding


class Paragraph(NamedTuple):
    """Running text, with a bold `lead`. The `style` `caution` or `note` sets it apart.

    A `minor` paragraph starts folded. `findings` are those that its sentences state.
    """

    text: str
    style: str = "plain"
    lead: str = ""
    minor: bool = False
    findings: Sequence[Finding] = ()


class Table(NamedTuple):
    """Formatted cells; the first `n_labels` columns hold words and the rest numbers.

    A `minor` table starts folded, as a long one does.
    """

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    minor: bool = False

    def without_empty_columns(self) -> "Table":
        """The table with only the columns in which some row has a value."""
        kept = [i for i in range(len(self.columns)) if any(row[i] != MISSING for row in self.rows)]
        return self._replace(
            columns=[self.columns[index] for index in kept],
            rows=[[row[index] for index in kept] for row in self.rows],
            n_labels=sum(index < self.n_labels for index in kept),
        )


Block = Paragraph | Table


def folded(blocks: Iterable[Block], when: bool = True) -> Iterator[Block]:
    """The blocks, marked to start folded."""
    return (block._replace(minor=True) if when else block for block in blocks)
