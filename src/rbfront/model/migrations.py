"""From the JSON of each older version of a file to that of the next."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _plain(networks: list[Content]) -> list[Content]:
    return [network | {"roughness": 0.0, "coordinates": None} for network in networks]


def _model_from_1(content: Content) -> Content:
    front = [
        member | {"calibration": None, "ball_calibration": member["calibration"]}
        for member in _plain(content["front"])
    ]
    return content | {"front": front, "posterior": None}


def _checkpoint_from_1(content: Content) -> Content:
    def migrated(state: Content) -> Content:
        return state | {name: _plain(state[name]) for name in ("elites", "population")}

    states = [list(map(migrated, run)) for run in content["states"]]
    return content | {"states": states, "older_folds": True}


MIGRATIONS: dict[tuple[str, int], Callable[[Content], Content]] = {
    ("model", 1): _model_from_1,
    ("checkpoint", 1): _checkpoint_from_1,
}
