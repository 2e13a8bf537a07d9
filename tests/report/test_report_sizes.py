"""Large studies keep readable figures and a short report."""

from dataclasses import replace

import pandas as pd
import pytest

import corrnet
from corrnet.report.blocks import Table
from corrnet.report.estimates import evidence
from corrnet.report.methods import methods
from corrnet.report.page import write_page
from corrnet.report.verdicts import control_verdicts


@pytest.fixture(scope="module")
def analysis():
    study = corrnet.synthetic.study(
        n_mice=3, fields_per_mouse=1, n_neurons=12, n_stimuli=100, n_trials=8, days=[1, 2]
    )
    return corrnet.analyze(study, n_resamples=4, n_halvings=1, robustness=False)


def repeated(analysis, times, *names):
    """The analysis with many fields in these tables."""
    tables = {
        name: pd.concat(
            [analysis.tables[name].assign(field=f"f{index}") for index in range(times)],
            ignore_index=True,
        )
        for name in names
    }
    return replace(analysis, tables=analysis.tables | tables)


def test_only_long_tables_are_folded(analysis, tmp_path):
    for times, n_folded in ((1, 0), (50, 2)):
        write_page(repeated(analysis, times, "quality", "fields"), tmp_path, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert page.count("Show all 150 rows") == page.count("</details>") == n_folded
        assert page.count(f"<td>f{times - 1}</td>") == 6


def test_many_mice_left_out_share_a_row_of_verdicts(analysis):
    main = analysis.tables["verdicts"].assign(verdict="coupled", n_usable=9, n_mice=9)
    others = [main.assign(control=f"without {n}", n_usable=8, n_mice=8) for n in range(9)]
    others[0] = others[0].assign(verdict="none", n_usable=7)
    verdicts = pd.concat([main, *others], ignore_index=True)
    [table] = control_verdicts(replace(analysis, tables=analysis.tables | {"verdicts": verdicts}))
    assert table.rows == [
        ("main analysis", "coupled", "coupled", "9 of 9"),
        ("without each of 9 mice", "8 coupled, 1 none", "8 coupled, 1 none", "7 to 8 of 8"),
    ]


def test_methods_count_a_long_list_of_stimuli(analysis):
    settings = analysis.provenance["settings"] | {"noise_stimuli": [str(n) for n in range(90)]}
    blocks = methods(replace(analysis, provenance=analysis.provenance | {"settings": settings}))
    assert "90 stimuli, listed in provenance.json" in list(blocks)[1].text


def test_an_irregular_schedule_folds_the_tables_that_no_verdict_uses(tmp_path):
    study = corrnet.synthetic.study(
        n_mice=1, fields_per_mouse=1, n_neurons=25, n_stimuli=12, days=[1, 2, 3, 5, 8, 12]
    )
    analysis = corrnet.analyze(study, n_resamples=4, n_halvings=1, robustness=False)
    tables = [block for block in evidence(analysis) if isinstance(block, Table)]
    assert {(table.minor, "-day gap" in table.caption) for table in tables} == {
        (True, True),
        (False, False),
    }
