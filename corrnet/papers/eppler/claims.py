"""The table of claims."""

from corrnet.papers.claims import Claim
from corrnet.papers.eppler.data_claims import data_claims
from corrnet.papers.eppler.model_claims import model_claims
from corrnet.papers.eppler.summaries import averaged
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables


def judge(tables: Tables, analysis: Analysis) -> list[Claim]:
    """The claims about networks, and then those about recordings."""
    return [*model_claims(tables), *data_claims(analysis, averaged(tables["points"]))]
