from dataclasses import replace

import pandas as pd
from small_analysis import small_analysis

from corrnet.presenting.rows import main_periods, unit_tests
from corrnet.presenting.words import STATISTICS
from corrnet.report.estimates import tables
from corrnet.report.findings import Table
from corrnet.stats.catalog import RECORDS, Statistic


def further(analysis):
    found = [block for block in tables(analysis) if isinstance(block, Table)]
    return [row for table in found if table.caption.startswith("Further") for row in table.rows]


def test_a_statistic_without_a_section_is_listed_and_starred_by_its_record(monkeypatch):
    analysis = small_analysis()
    assert not further(analysis)
    records = [
        Statistic("gain", "Gain", list),
        Statistic("excess_size", "Size", list, is_evidence=False),
    ]
    monkeypatch.setattr("corrnet.presenting.rows.RECORDS", (*RECORDS, *records))
    for record in records:
        monkeypatch.setitem(STATISTICS, record.name, record)
    period = main_periods(analysis)[0]
    test = unit_tests(analysis, period=period, against="zero", bin="all")[:1]
    tests = pd.concat(
        test.assign(statistic=name, direction="none", p_bonferroni=0.01)
        for name in ("gain", "excess_size", "retired")
    )
    rows = further(replace(analysis, tables=analysis.tables | {"tests": tests}))
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("Gain", "\N{EN DASH}", "0.010 *"),
        ("Size", "\N{EN DASH}", "0.010"),
        ("retired", "\N{EN DASH}", "0.010"),
    ]
