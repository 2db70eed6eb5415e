"""What a fit knows of its variables before it learns any coordinates."""

from dataclasses import dataclass

import numpy as np

from rbfront.network.transforms import Transform


@dataclass(frozen=True, eq=False)
class Hints:
    """Inputs and targets are the scaled ones of `Samples`."""

    free_inputs: np.ndarray  # Whether each input's warp is to be learned
    # Where the caller's 0 lies, so that logarithms can be tried. NaN where it means nothing.
    input_zeros: np.ndarray
    free_targets: np.ndarray
    target_zeros: np.ndarray
    unwarps: tuple[Transform, ...] = ()  # One a target, if the caller fixed any that is not linear
    exact: bool = False  # Whether the samples are said to have no noise
