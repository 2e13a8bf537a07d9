"""Small simulated recordings and sheets for the tests of tables."""

import json

import numpy as np
import pandas as pd

import corrnet

TRACES = np.random.default_rng(0).normal(20, 5, size=(4, 60)).round(3)
TRIALS = pd.DataFrame({"stimulus": ["a", "b"] * 3, "start_frame": 10 * np.arange(6)})
FRAMES = {"first_frame": 0, "window": (0, 2)}


def study(folder, rows, **options):
    sheet = pd.DataFrame([{"mouse": "m1", "field": "left"} | row for row in rows])
    sheet.to_csv(folder / "fields.csv", index=False)
    return corrnet.read_study(folder / "fields.csv", **options)


def field(folder, rows, **options):
    return study(folder, rows, **options)["m1", "left"]


def listed(data):
    """The kind, number and ids of everything that was left out."""
    return [(what, n, ids) for _, what, _, n, _, ids in json.loads(data.attrs["notes"])]


def workbook(path, tables, **options):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name, **{"index": False} | options)
