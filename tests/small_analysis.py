"""One analysis of simulated data, which the tests of figures and of the report share."""

from dataclasses import replace
from functools import cache

import corrnet

from helpers import EASY

QUICK = {"n_resamples": 2, "n_halvings": 1, "robustness": False, "progress": False}


@cache
def small_analysis():
    """Four usable mice on three days."""
    design = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 24, "n_stimuli": 16}
    return corrnet.analyze(corrnet.synthetic.study(days=[1, 3, 5], **design, **EASY), **QUICK)


def changed(analysis, **tables):
    return replace(analysis, tables=analysis.tables | tables)
