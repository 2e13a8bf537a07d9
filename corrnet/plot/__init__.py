"""A function for each figure of the report, with the name of the figure's file.

Each takes an `Analysis`, and returns a matplotlib `Figure` whose attribute `table` holds the
numbers shown. The figures of models also take the `Fit`. Where the data do not allow a figure, it
raises an `InputError` that says why. Every function has two options:

- `size` is the width and height in inches. Text keeps its size.
- `colors` replaces colours by their meaning: `signal`, `noise`, `signal_to_noise`,
  `noise_to_signal`, `control`, `other`, `first_model`, `second_model` and `third_model`. It also
  takes the names of colour maps for `ordered`, `amount` and `correlation`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
