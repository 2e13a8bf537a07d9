"""The correlogram and the verdict beside their plain versions, on the same simulated mice.

Run `python benchmarks/against_plain.py [SEED]`. corrnet has its defaults: unlike the plain version,
it removes trends, leaves out inactive cells, and halves ten times.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import sys
import warnings
from functools import partial
from multiprocessing import Pool

import numpy as np

import corrnet
from corrnet._seeds import generator

import calibration
import plain_correlogram as plain
import truths
from worlds import INDEPENDENT, WORLDS, imaged

N_MICE, POOL, N_STUDIES = 10, 40, 100
# Each world, and its measure of the next day or, for `cross`, of the same day.
VALUES = {
    "weak, frozen tuning: SC with the next SC": ("weak, frozen tuning", "signal"),
    "the same: SC with the same day's NC": ("weak, frozen tuning", "cross"),
    "frozen, carry-over of 0.3: NC with the next NC": ("carry-over", "noise"),
    "frozen, slow changes: NC with the next NC": ("slow", "noise"),
}
CELLS = {"signal": (0, 2), "noise": (1, 3), "cross": (0, 1)}
PLASTIC = (
    *("hebb 0.05", "hebb 0.1", "hebb_under_gain", "hebb 0.1, signal growing by 10%", "anti_hebb"),
    *truths.HARD_PLASTIC,
)
WORLDS["carry-over"] = partial(imaged, carry_over=0.3)
WORLDS["slow"] = partial(imaged, slow_gain=0.3, slow_drift=0.3, adaptation=0.3)


def fields(seed: int, truth: str, count: int) -> list:
    """One for each mouse."""
    return [calibration.simulate(truth, generator(seed, "plain", truth, n)) for n in range(count)]


def value(seed: int, name: str) -> str:
    """A row with the mean over mice."""
    (truth, measure), found = VALUES[name], []
    for field in fields(seed, truth, N_MICE):
        own = corrnet.correlogram(field)[measure]
        theirs = plain.correlations(plain.covariances(field.responses.values))
        found.append(
            [own.sel(shift=0) if measure == "cross" else own[0], theirs[:, *CELLS[measure]].mean()]
        )
    return "| {} | {:.2f} | {:.2f} |".format(name, *np.mean(found, axis=0))


def usable(seed: int, truth: str) -> str:
    """A row with the usable mice."""
    found = [
        [corrnet.cross_lag(field).usable, plain.usable([field.responses.values])]
        for field in fields(seed, truth, 2 * N_MICE)
    ]
    return "| {} | {} | {} |".format(truth, *np.sum(found, axis=0))


def verdicts(seed: int, truth: str) -> str:
    """A row with the percent of `directional` / `asymmetric`; NC → SC for `anti_hebb`."""
    mice, source = fields(seed, truth, POOL), int(truth == "anti_hebb")
    ours = calibration.verdicts(np.array(list(map(calibration.measure, mice))), N_MICE, N_STUDIES)
    pool = np.array([plain.mouse(field.responses.values) for field in mice])
    theirs = [
        plain.verdict(pool[each], source) for each in calibration.drawn(POOL, N_MICE, N_STUDIES)
    ]
    cells = (
        " / ".join(
            f"{100 * np.mean(np.equal(found, word)):.0f}" for word in ("directional", "asymmetric")
        )
        for found in (ours[0, source], theirs)
    )
    return f"| {truth} | {' | '.join(cells)} |"


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)  # the plain version divides by missing cells
    with Pool() as workers:
        for row, names in (value, VALUES), (usable, INDEPENDENT), (verdicts, PLASTIC):
            rows = workers.map(partial(row, int(sys.argv[1]) if sys.argv[1:] else 0), names, 1)
            print("\n| truth | corrnet | plain |\n|---|---|---|", *rows, sep="\n", flush=True)
