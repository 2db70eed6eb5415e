"""A network to its fields in a model file or a checkpoint, and back."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple

from rbfront.model.schema import SavedCoordinates, SavedExp, SavedLog, SavedNetwork
from rbfront.network import Network
from rbfront.network.coordinates import PLAIN, Coordinates
from rbfront.network.transforms import Linear, Transform
from rbfront.network.warps import Exp, Log


def saved_network(network: Network) -> SavedNetwork:
    arrays = network.centers, network.radii, network.weights, network.trend
    return SavedNetwork(*arrays, float(network.roughness), saved_coordinates(network.coordinates))


def network_from(saved: SavedNetwork) -> Network:
    arrays = saved.centers, saved.radii, saved.weights, saved.trend
    return Network(*arrays, saved.roughness, coordinates_from(saved.coordinates))


def saved_coordinates(stages: Coordinates) -> SavedCoordinates | None:
    if stages.is_plain:
        return None
    return SavedCoordinates(
        read=stages.read,
        bends=_saved_warps(stages.bends, SavedLog),
        splines=stages.splines,
        matrix=stages.matrix,
        unwarps=_saved_warps(stages.unwarps, SavedExp),
    )


def coordinates_from(stages: SavedCoordinates | None) -> Coordinates:
    if stages is None:
        return PLAIN
    return Coordinates(
        read=stages.read,
        bends=_warps_from(stages.bends, Log),
        splines=stages.splines,
        matrix=stages.matrix,
        unwarps=_warps_from(stages.unwarps, Exp),
    )


def _saved_warps(warps: Sequence[Transform], kind: type) -> list[Any]:
    return [None if w.is_identity else kind(*map(float, vars(w).values())) for w in warps]


def _warps_from(saved: Sequence[Any], kind: type) -> tuple[Transform, ...]:
    return tuple(Linear() if warp is None else kind(*astuple(warp)) for warp in saved)
