"""`scales` and `periods` name the series and its external inputs, and hold for each lag."""

from typing import Any

from rbfront.errors import ParameterError
from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Externals
from rbfront.training.declared import by_position
from rbfront.training.settings import Settings


class DeclaredSeries:
    def __init__(self, settings: Settings, name: str, externals: Externals) -> None:
        if settings.monotonic_cst:  # Lags, changes and smoothing would each undo it.
            raise ParameterError("$monotonic_cst is for tables, not forecasts.", "monotonic_cst")
        self._name, self._columns = name, externals.columns
        names = [column.name for column in self._columns]
        self._scales = by_position("scales", settings.scales, names, [name])
        self._periods = by_position("periods", settings.periods, names, [name])

    @property
    def needs_levels(self) -> bool:
        """Whether the series has a logarithm or a period, which its changes would not have."""
        own = len(self._columns)
        return self._scales.get(own) == "log" or own in self._periods

    def parameters(self, lagging: Lagging) -> dict[str, Any]:
        """For the regressor, under the names of its lagged columns."""
        names = [lagging.external_names(column) for column in self._columns]
        names.append(lagging.own_names(self._name))
        scales, periods = (
            {name: value for k, value in given.items() for name in names[k]}
            for given in (self._scales, self._periods)
        )
        if own := self._scales.get(len(self._columns)):
            scales[lagging.target_name(self._name)] = own
        return {"scales": scales or None, "periods": periods or None}
