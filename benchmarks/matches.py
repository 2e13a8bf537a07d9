"""How well noise finds wrong matches: python benchmarks/matches.py DATA [SEED].

DATA holds the folders `auditory-cortex` and `hippocampus`, each with a sheet `fields.csv`. The two
"days" of an auditory session are the first and the last quarter of its trials.
"""

import timing  # isort: skip  # noqa: F401  (one thread)

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from scipy.stats import mannwhitneyu

import corrnet
from corrnet.stats.matches import CONFIRMED, is_scrambled, most_wrong

from calcium import MESSY
from worlds import imaged

SHARE, N_FIELDS = 0.1, 120


def swapped(
    responses: xr.DataArray, share: float, rng: np.random.Generator
) -> tuple[xr.DataArray, np.ndarray]:
    """Two days, on the second of which some of the cells that it has pass their rows on."""
    values = responses.values[:2].copy()
    seen = np.flatnonzero(np.isfinite(values).any(axis=(2, 3)).all(axis=0))
    rows = rng.permutation(seen)[: round(share * len(seen))]
    values[1, rows] = values[1, np.roll(rows, 1)]
    return responses[:2].copy(data=values), np.isin(np.arange(values.shape[1]), rows)


def scrambled(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every day with its cells in another order."""
    return np.array([rng.permutation(day) for day in values])


def row(name: str, fields: list[xr.DataArray], n_studies: int, rng: np.random.Generator) -> str:
    """Each study swaps cells anew in six of the fields."""
    confidence, wrong, covered, bounds = [], [], [], []
    for _ in range(n_studies):
        shares = []
        for index in rng.choice(len(fields), 6, replace=False):
            responses, is_wrong = swapped(fields[index], SHARE, rng)
            own = corrnet.match_confidence(responses).values[0]
            confidence.append(own[known := np.isfinite(own)])
            wrong.append(is_wrong[known])
            shares.append((most_wrong(own), wrong[-1].mean()))
        covered += [bound >= truth for bound, truth in shares]
        bounds.append(np.mean(shares, axis=0))
    values, is_wrong = np.concatenate(confidence), np.concatenate(wrong)
    wins = mannwhitneyu(values[~is_wrong], values[is_wrong]).statistic
    cells = (
        f"{wins / is_wrong.sum() / (~is_wrong).sum():.2f}",
        f"{is_wrong[values > CONFIRMED].mean():.0%}",
        f"{np.mean(bounds, axis=0)[0]:.0%}",
        f"{np.mean(covered):.0%} / {np.mean([bound >= truth for bound, truth in bounds]):.0%}",
    )
    return f"| {name} | {' | '.join(cells)} |"


def _quarters(responses: xr.DataArray) -> xr.DataArray:
    size = int(np.isfinite(responses.values[0, 0]).sum(axis=1).min()) // 4
    days = [responses.values[0, ..., start * size : (start + 1) * size] for start in (0, 3)]
    return xr.DataArray(days, dims=responses.dims)


def _real(folder: Path) -> Iterator[xr.DataArray]:
    return (field.load().responses for field in corrnet.read_study(folder / "fields.csv").fields)


def main(data: Path, seed: int) -> None:
    """Print the table, and how often fields are refused."""
    rng = np.random.default_rng(seed)
    sets = {
        "rat auditory cortex": list(map(_quarters, _real(data / "auditory-cortex"))),
        "simulated imaging": [
            imaged(rng, **MESSY | {"mismatched": 0}).responses for _ in range(N_FIELDS)
        ],
        "mouse hippocampus": list(_real(data / "hippocampus")),
    }
    print("| data | AUC | wrong among confirmed | mean bound | covers: fields / studies |")
    for name, fields in sets.items():
        print(row(name, fields, 40, rng))
    seeds = rng.integers(2**31, size=N_FIELDS).tolist()
    sets["like the demo"] = [corrnet.synthetic.responses(seed=each) for each in seeds]
    for name, fields in sets.items():
        right = sum(is_scrambled(each.values, 8) for each in fields)
        wrong = sum(is_scrambled(scrambled(each.values, rng), 8) for each in fields)
        print(f"Of {len(fields)} fields, {name}: {right} refused, and {wrong} when scrambled.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
