"""The two correlations, and the two directions in which one may bear on the other."""

MEASURES = ("signal", "noise")  # in the order of a sample's tuning and residuals
# The predictor and the target of each direction.
DIRECTIONS = {"signal_to_noise": ("signal", "noise"), "noise_to_signal": ("noise", "signal")}
ARROWS = {"signal_to_noise": "SC → NC", "noise_to_signal": "NC → SC"}
OVERALL_BINS = ("all", "non-negative")  # the `bin` of a value that sums up several bins
