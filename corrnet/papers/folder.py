"""One paper's results folder."""

from importlib import import_module
from pathlib import Path

import pandas as pd

from corrnet.io.output import write_csv
from corrnet.papers.claims import Claim
from corrnet.plot._saving import save
from corrnet.plot._style import styled
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables


def write_paper(paper: str, tables: Tables, analysis: Analysis, folder: Path) -> None:
    """Write a paper's figures as PDF, PNG and CSV, and `claims.csv`.

    Parameters
    ----------
    paper
        A name in `papers.catalog`.
    tables
        The stacked tables of its experiments.
    analysis
        The study that they are compared with.
    folder
        A folder that does not exist yet.
    """
    claims = import_module(f"corrnet.papers.{paper}.claims").judge(tables, analysis)
    draw = import_module(f"corrnet.papers.{paper}.figures").draw
    with styled():
        write_csv(pd.DataFrame(claims, columns=Claim._fields), folder / "claims.csv")
        for name, drawing in draw(tables, analysis).items():
            save(drawing, folder / name, simulated=True)
