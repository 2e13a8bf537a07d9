"""What pairing within blocks changes: python benchmarks/blocks.py [NEURONS] [MICE].

Each simulated mouse has one field, which is analysed whole and in blocks of the default size. The
table has how far a value moves, beside how much it differs between these identical mice.
"""

import timing  # isort: skip

import sys

import pandas as pd

from corrnet import synthetic
from corrnet.analysis.correlate import correlate_field
from corrnet.analysis.per_mouse import as_table
from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.cross_lag import cross_lag_values
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.published import published_values
from corrnet.stats.subject import Subject
from corrnet.study import Field

SHOWN = ["cross_lag", "cross_lag_arrow", "prediction_index", "stability_slope"]


def whole_and_in_blocks(field: Field, n_neurons: int) -> pd.DataFrame:
    """A mouse's headline values both ways. The stored correlations of up to 5,000 hold both."""
    stored, found = correlate_field(field, Settings(center="median")), {}
    for name, size, own in (
        ("whole", n_neurons, stored.drop_vars("block")),
        ("blocks", None, stored),
    ):
        settings = Settings(center="median", max_lag=2, **({"block_size": size} if size else {}))
        controlled = ControlledField(field.load(), settings, field.mouse, field.name)
        unit = Subject([controlled], [own], interval_sets_of([controlled.days], settings)[:1])
        table = as_table([*unit.in_batches(published_values)[0], *cross_lag_values(unit)])
        table = table[table["statistic"].isin(SHOWN) & (table["bin"] == "all")]
        found[name] = table.set_index(["statistic", "direction"])["value"]
    return pd.DataFrame(found)


def main(n_neurons: int = 3000, n_mice: int = 5) -> None:
    """Print a Markdown table."""
    study = synthetic.study(n_mice=n_mice, fields_per_mouse=1, n_neurons=n_neurons, seed=2027)
    mice = pd.concat(whole_and_in_blocks(field, n_neurons) for field in study.fields)
    groups = mice.assign(moved=(mice["blocks"] - mice["whole"]).abs()).groupby(level=[0, 1])
    table = groups.agg(
        whole=("whole", "mean"),
        blocks=("blocks", "mean"),
        mean_move=("moved", "mean"),
        sd_between_mice=("whole", "std"),
    )
    table.index = table.index.map(", ".join)
    timing.show_table(table.map("{:.4f}".format))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
