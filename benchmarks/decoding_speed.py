"""Decoding and drift against `plain_decoding.py`: python benchmarks/decoding_speed.py."""

import timing  # isort: skip

import plain_decoding
from drift_nulls import unit_of

import corrnet
from corrnet.stats.decoding import decode
from corrnet.stats.drift import correlation_drift_values, drift_rate_values
from corrnet.stats.turnover import changed_pairs_values, turnover_values

SIZES = {
    "small": {"n_neurons": 30, "n_stimuli": 8, "n_trials": 10},
    "large": {"n_neurons": 500, "n_stimuli": 34, "n_trials": 20},
}


def compare(size: str) -> None:
    """Each statistic on one field of five days, in which cells come and go."""
    # The plain versions cannot take silent cells, or a ceiling below zero.
    design = SIZES[size] | {"active_share": 1, "noise": 0.8}
    responses = corrnet.synthetic.responses(days=[1, 3, 5, 7, 9], **design).astype(float)
    values, days = responses.values, responses["day"].values
    unit = unit_of(responses)
    unit.sums[0].as_recorded  # noqa: B018 (an analysis has the correlogram already)

    def drift_rates() -> None:
        unit.fields[0] = unit.fields[0].with_settings()  # or the similarities would be remembered
        list(drift_rate_values(unit))
        list(correlation_drift_values(unit))

    works = {
        "decode; it shuffles too, and the loop of fits does not": (
            lambda: decode(responses),
            lambda: plain_decoding.accuracy(values),
        ),
        "turnover": (lambda: list(turnover_values(unit)), lambda: plain_decoding.turnover(values)),
        "changed pairs": (
            lambda: list(changed_pairs_values(unit)),
            lambda: plain_decoding.changed_pairs(values),
        ),
        "five drift rates and half-lives, against three rates": (
            drift_rates,
            lambda: plain_decoding.drift_rates(values, days),
        ),
    }
    for name, calls in works.items():
        target = "5x" if name.startswith("decode") else "1x"
        timing.show(f"{name}, {size}", *timing.seconds(*calls, repeats=3, enough=20), target)


if __name__ == "__main__":
    print(timing.HEADER)
    for size in SIZES:
        compare(size)
