"""Every statistic, written once for recordings and simulations."""
