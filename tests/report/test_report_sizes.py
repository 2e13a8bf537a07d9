"""Large studies keep a short report."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from small_analysis import small_analysis

from corrnet.report.controls import control_verdicts
from corrnet.report.page import write_page


@pytest.fixture(scope="module")
def analysis():
    return small_analysis()


def repeated(analysis, times, *names):
    """The analysis with many fields in these tables."""
    tables = {
        name: pd.concat(
            [analysis.tables[name]]
            + [analysis.tables[name].assign(field=f"f{index}") for index in range(times)],
            ignore_index=True,
        )
        for name in names
    }
    return replace(analysis, tables=analysis.tables | tables)


def test_many_fields_are_all_listed_and_folded(analysis, tmp_path):
    write_page(repeated(analysis, 50, "quality", "fields"), tmp_path, tmp_path / "page.html", {})
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<td>f49</td>") == 4  # four mice
    assert "<td>f49</td>" not in re.sub(r"(?s)<details.*?</details>", "", page)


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
