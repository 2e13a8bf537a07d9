"""Calls that mix NumPy's BLAS with SciPy's take one thread, and give the others back."""

from pkgutil import resolve_name

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import corrnet
from corrnet import synthetic


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def decode():
    corrnet.decode(synthetic.responses(n_neurons=10, n_stimuli=4, days=[1]))


def simulate():
    corrnet.simulate("prism", inputs=synthetic.responses(n_neurons=10, n_stimuli=4, days=[1, 2]))


def fit():
    study = synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=20, days=[1, 2])
    corrnet.fit_models(study, "linear", n_resamples=2, progress=False)


def of_a_small_field(name):
    return lambda: getattr(corrnet, name)(synthetic.responses(n_neurons=10), n_resamples=1)


@pytest.mark.parametrize(
    ("call", "inner"),
    [
        (decode, "corrnet.stats.decoding.cho_solve"),
        (simulate, "corrnet.models.prism.recorded.steady_state"),
        (of_a_small_field("correlations"), "corrnet.stats.correlations.MeanCorrelation"),
        (of_a_small_field("noise_floor"), "corrnet.stats.volatility.pooled_spearman"),
        (of_a_small_field("same_day_control"), "corrnet.stats.same_day.both_targets"),
        (of_a_small_field("cross_lag"), "corrnet.stats.correlogram.cross_days"),
        (fit, "corrnet.fit.run.fit_model"),
    ],
)
def test_one_thread_is_used_and_the_callers_are_restored(call, inner, monkeypatch):
    original, seen = resolve_name(inner), []

    def watched(*arguments, **options):
        seen.append(seen[0] if seen else blas_threads())
        return original(*arguments, **options)

    monkeypatch.setattr(inner, watched)
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS cannot be given two threads")
        call()
        assert (seen[0], blas_threads()) == ({1}, {2})
