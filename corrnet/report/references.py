"""The papers that the report cites."""

from collections.abc import Iterator

from corrnet.report.findings import Paragraph

EPPLER, GODIN, PANG = "Eppler et al., 2026", "Godin and Thivierge, 2026", "Pang et al., 2025"
REFERENCES = {
    EPPLER: "Eppler J-B, Lai T, Aschauer DF, Rumpel S, Kaschube M (2026). Representational drift "
    "reflects ongoing balancing of stochastic changes by Hebbian learning. Proceedings of the "
    "National Academy of Sciences 123(5): e2503046123.",
    GODIN: "Godin C, Thivierge J-P (2026). Manifold-constrained plasticity enables stable learning "
    "in recurrent neural circuits. PLoS Computational Biology 22(8): e1014719.",
    PANG: "Pang, Arbelaiz, Pillow (2025). Learning neural dynamics through instructive signals.",
}


def references(text: str) -> Iterator[Paragraph]:
    """The papers that `text` cites, under one heading."""
    cited = (entry for citation, entry in REFERENCES.items() if citation in text)
    for index, entry in enumerate(cited):
        yield Paragraph(entry, lead="" if index else "References")
