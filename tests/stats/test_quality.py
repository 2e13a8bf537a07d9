import numpy as np

from corrnet import synthetic
from corrnet.stats.matches import match_check

from helpers import EASY


def test_a_match_table_shifted_by_one_row_is_flagged():
    today, tomorrow = synthetic.responses(lost=0, **EASY).mean("trial").values[:2]
    score, doubtful = match_check(today, tomorrow)
    assert score > 0.9 and not doubtful
    score, doubtful = match_check(today, np.roll(tomorrow, 1, axis=0))
    assert abs(score - 0.5) < 0.07 and doubtful
