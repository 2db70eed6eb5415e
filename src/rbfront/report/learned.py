"""What a network learned of its coordinates, in words. It loads no plotting library."""

from collections.abc import Iterable
from typing import NamedTuple

from rbfront.model.model import Model
from rbfront.network.warps import Exp, Log, Spline

_MOST_NAMES = 6


class Learned(NamedTuple):
    """Columns by name."""

    dropped: list[str]
    logarithms: list[str]
    curves: list[str]
    log_targets: list[str]
    n_mixed: int  # How many features a matrix takes, if there is one
    n_directions: int
    is_rough: bool

    @classmethod
    def of(cls, model: Model) -> "Learned":
        network, core = model.network, model.network.core
        coordinates, read = core.coordinates, [f.column for f in network.read_features]

        def names(columns: Iterable[int]) -> list[str]:
            return [model.columns[k].name for k in sorted(set(columns))]

        def warped_by(kind: type) -> list[str]:
            return names(c for k, c in enumerate(read) if kind in map(type, coordinates.warps(k)))

        unwarps = zip(model.targets, coordinates.unwarps, strict=False)
        n_directions, n_mixed = coordinates.matrix.shape if core.n_units else (0, 0)
        return cls(
            dropped=names({feature.column for feature in network.features} - set(read)),
            logarithms=warped_by(Log),
            curves=warped_by(Spline),
            log_targets=[name for name, unwarp in unwarps if isinstance(unwarp, Exp)],
            n_mixed=n_mixed,
            n_directions=n_directions,
            is_rough=bool(core.roughness and core.n_units),
        )

    def line(self) -> str:
        """Empty for Gaussian units in plain coordinates."""
        directions = f"{self.n_directions} direction" + "s" * (self.n_directions != 1)
        phrases = (
            _some("no use for", self.dropped),
            _some("a logarithm of", self.logarithms + self.log_targets),
            _some("a curved scale for", self.curves),
            f"inputs combined into {directions}" * bool(self.n_mixed),
            "units rougher than Gaussians" * self.is_rough,
        )
        return "; ".join(filter(None, phrases))


def _some(lead: str, names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return f"{lead} {', '.join(names[:_MOST_NAMES])}{more}" * bool(names)
