"""The front: the best network of each size, its errors, and the ways to pick one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.intervals import Calibration
from rbfront.model.posterior import Posterior
from rbfront.network import Predictor


@dataclass(frozen=True, eq=False)
class Member:
    """One size. `errors` holds its columns of the front's table, with NaN for what is unknown."""

    network: Predictor
    errors: dict[str, float]
    calibration: tuple[Calibration, ...] | BallCalibration | None = None  # One for each target

    @property
    def n_units(self) -> int:
        return self.network.n_units

    @property
    def validation_error(self) -> float:
        return self.errors["validation_error"]


@dataclass(frozen=True, eq=False)
class Front:
    """Members by increasing size, and the size in use."""

    members: tuple[Member, ...]
    chosen: int
    posterior: Posterior | None = None  # Which the members' calibrations scale

    def __post_init__(self) -> None:
        self.with_units(self.chosen)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, float_format="{:.4g}".format, na_rep="")

    @property
    def sizes(self) -> list[int]:
        return [member.n_units for member in self.members]

    def to_frame(self) -> pd.DataFrame:
        """One row a size."""
        return pd.DataFrame(
            {
                "n_units": member.n_units,
                "n_params": member.network.n_params,
                **member.errors,
                "chosen": member.n_units == self.chosen,
            }
            for member in self.members
        )

    def with_units(self, n_units: int) -> Member:
        for member in self.members:
            if member.n_units == n_units:
                return member
        raise ValueError(f"The front has no network of {n_units!r} units. Its sizes: {self.sizes}.")

    def best_within(self, max_units: int) -> Member:
        """The lowest validation error among networks of at most this size."""
        if not isinstance(max_units, Integral):
            raise ValueError(f"max_units must be a whole number; got {max_units!r}.")
        validated = self._validated()
        affordable = [member for member in validated if member.n_units <= max_units]
        if not affordable:
            raise ValueError(
                f"max_units={max_units} excludes every validated network: the smallest has "
                f"{validated[0].n_units} units."
            )
        return min(affordable, key=lambda member: member.validation_error)

    def smallest_within(self, max_error: float | Sequence[float], targets: Sequence[str]) -> Member:
        """The smallest network whose validation error meets the bound for every target."""
        names = [error_column("validation_error", target, targets) for target in targets]
        bounds = np.atleast_1d(max_error)
        if bounds.dtype.kind not in "iuf" or bounds.shape not in ((1,), (len(names),)):
            raise ValueError(f"max_error needs one number for each target: {list(targets)}.")
        validated = self._validated()
        errors = np.array([[member.errors[name] for name in names] for member in validated])
        if (meeting := (errors <= bounds).all(axis=1)).any():
            return validated[meeting.argmax()]
        best = ", ".join(f"{error:.4g}" for error in errors.min(axis=0))
        raise ValueError(f"No network validates within max_error={max_error}. The best is {best}.")

    def _validated(self) -> list[Member]:
        if validated := [m for m in self.members if not math.isnan(m.validation_error)]:
            return validated
        raise ValueError(
            "This front has no validation errors. Fit with a cv, such as cv=5, or select by "
            f"validation=(X, y) or by n_units, one of {self.sizes}."
        )


def error_column(error: str, target: str, targets: Sequence[str]) -> str:
    """The column that holds one target's error in its own units."""
    return error if len(targets) == 1 else f"{error}[{target}]"
