"""The front: the best network of each size, and its errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.intervals import Calibration
from rbfront.model.posterior import Posterior
from rbfront.network import Predictor
from rbfront.network.storage import stored_numbers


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
    def n_params(self) -> int:
        return stored_numbers(self.network)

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
                "n_params": member.n_params,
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


def error_column(error: str, target: str, targets: Sequence[str]) -> str:
    """The column that holds one target's error in its own units."""
    return error if len(targets) == 1 else f"{error}[{target}]"
