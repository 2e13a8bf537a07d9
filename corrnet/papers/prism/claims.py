"""PRISM's claims, judged on medians over seeds. The criteria are ours."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from corrnet.papers.claims import Claim, judged
from corrnet.papers.points import medians, shown
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

SOLVED = 0.01  # a loss, where doing nothing scores 1


def judge(tables: Tables, analysis: Analysis | None = None) -> list[Claim]:
    """Every claim; no recording bears on them."""
    findings = *_one_shot(tables["points"]), *_trained(tables["points"])
    return [
        judged(claim, measure, values, holds, shown(values))
        for claim, measure, values, holds in findings
    ]


def _one_shot(points: pd.DataFrame) -> Iterator[tuple]:
    at = partial(medians, points)
    errors = at("kernels", "RMS from the infinite kernel", "2 base units")
    yield (
        "The kernel converges to 1 - angle / π",
        "RMS at 100 to 5,000 features; it falls threefold",
        errors,
        errors.iloc[-1] < errors.iloc[0] / 3,
    )
    plain, biased = (
        at("kernels", "R² of a target function", name) for name in ("rand_sig", "biased")
    )
    yield (
        "Only biased features represent more than direction",
        "R² of both targets without and with biases; only the second under 0.9",
        [*plain, *biased],
        plain.iloc[1] < 0.9 < min(plain.iloc[0], biased.min()),
    )
    state = at("fixed_points", "Settled state", "kwta")
    yield (
        "One support makes an attractor",
        "where the state settles; over 0.5",
        state,
        state.min() > 0.5,
    )
    residuals = (
        points[points["panel"] == "Residual of three fixed points"]
        .groupby("series")["value"]
        .median()
    )
    yield (
        "Three supports make three fixed points",
        "residual of each feature map; under 1e-5",
        residuals,
        residuals.max() < 1e-5,
    )
    bits = at("fixed_points", "Settled state", "rand_sig")
    yield (
        "Two impulses make a one-bit memory",
        "the state after each pulse; within 0.2 of 1 and -1",
        bits,
        np.allclose(bits, [1, -1], atol=0.2),
    )
    ratios = at("limit_cycle", "Achieved over wanted", "4 Hz")
    yield (
        "Five impulses make a stable limit cycle",
        "frequency and radius after a kick, over those wanted; within 5%",
        ratios,
        np.allclose(ratios, 1, atol=0.05),
    )
    bands = [
        (at("limit_cycle", "MSE over three periods", f"{n} supports") < 0.03).sum()
        for n in (1, 3, 5, 15)
    ]
    yield (
        "More supports widen the band of frequencies",
        "frequencies with an MSE under 0.03, for 1, 3, 5 and 15; rising",
        bands,
        (np.diff(bands) > 0).all(),
    )
    late = [at("line_attractor", "MSE", f"{n} supports").iloc[-1] for n in (3, 11, 21)]
    yield (
        "More supports integrate better",
        "MSE at 2 s for 3, 11 and 21; falling",
        late,
        (np.diff(late) < 0).all(),
    )
    errors = at("line_attractor", "MSE over the target's power", "11 supports").sort_index()
    yield (
        "Only inputs of middling size are integrated",
        "relative MSE at SD 0.05, 0.5 and 2; only the second under 0.3",
        errors,
        [*(errors < 0.3)] == [False, True, False],
    )
    gap = at("windows", "Largest difference of primal and dual weights", "exponential")
    yield (
        "A long window lays supports along the path",
        "difference of those supports' weights from the trace's; under 1e-12",
        gap,
        gap.max() < 1e-12,
    )


def _trained(points: pd.DataFrame) -> Iterator[tuple]:
    at = partial(medians, points)
    for name, rows in points[points["panel"] == "Period over the true one"].groupby("series"):
        share = np.mean(abs(rows["value"] - 1) < 0.1)
        yield (
            f"A {name} network learns the Van der Pol cycle online",
            "share of networks with a period within 10%; most",
            share,
            share > 0.5,
        )
    final = {
        name: [at("hold", "Loss", name, f"delay {delay}").iloc[-1] for delay in (60, 500)]
        for name in ("BPTT", "e-prop")
    }
    yield (
        "BPTT and e-prop both learn a hold of 60 steps",
        "their losses; under 0.01",
        [final["BPTT"][0], final["e-prop"][0]],
        max(each[0] for each in final.values()) < SOLVED,
    )
    yield (
        "Neither learns a hold of 500 steps",
        "their losses; over 0.5",
        [each[1] for each in final.values()],
        min(each[1] for each in final.values()) > 0.5,
    )
    losses, amplitudes = (
        at("hold", "Test loss", "instructor"),
        at("hold", "Largest amplitude", "instructor"),
    )
    yield (
        "The instructor teaches that hold, with shrinking signals",
        "test loss, then the first and last amplitude; under 0.01, and a tenth",
        [losses[0], *amplitudes.iloc[[0, -1]]],
        losses[0] < SOLVED and amplitudes.iloc[-1] < amplitudes.iloc[0] / 10,
    )
    yield (
        "It works only if its signals come within 10 steps of the cues",
        f"test loss at lags {list(losses.index)}; under 0.01 just to 10",
        losses,
        ((losses < SOLVED) == (losses.index <= 10)).all(),
    )
