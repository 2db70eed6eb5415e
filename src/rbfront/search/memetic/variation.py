"""The default search's ways to make a child of a given size from the elites."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rbfront.network import Network
from rbfront.search.memetic.archive import Archive

Operator = Callable[[Archive, int], Network]


def borrow(archive: Archive, size: int) -> Network:
    """Grow or prune the elite of a nearby size."""
    return archive.resized(_neighbor(archive, size), size, temperature=1.0)


def move(archive: Archive, size: int) -> Network:
    """Remove a few units, and regrow them where the residual is then largest."""
    fewer = archive.resized(archive.elites[size], size - _few(archive, size), temperature=2.0)
    return archive.resized(fewer, size)


def overgrow(archive: Archive, size: int) -> Network:
    """Add a few units, let all settle, and remove those that then matter least."""
    fit = archive.start(archive.resized(archive.elites[size], size + _few(archive, size)), size)
    archive.tune(fit)
    return archive.resized(fit.network(), size, temperature=0.5)


def recombine(archive: Archive, size: int) -> Network:
    """Take the elite's units on one side of a random plane, and a neighbour's on the other."""
    first, second = archive.elites[size], _neighbor(archive, size)
    if not first.coordinates.is_akin(second.coordinates):
        return archive.resized(second, size)
    normal = archive.rng.normal(size=first.n_dimensions)
    heights = first.centers @ normal
    cut = archive.rng.choice(heights)
    below, above = heights <= cut, second.centers @ normal > cut
    parts: dict[str, Any] = {
        name: np.vstack([getattr(first, name)[below], *getattr(second, name)[above]])
        for name in ("centers", "radii", "weights")
    }
    return archive.resized(replace(first, **parts), size, temperature=0.5)


def shake(archive: Archive, size: int) -> Network:
    """Jolt every centre and radius."""
    elite, rng = archive.elites[size], archive.rng
    strength = np.exp(rng.uniform(np.log(0.05), np.log(0.6)))
    jolts = rng.normal(size=elite.centers.shape) / np.sqrt(elite.n_dimensions)
    centers = elite.centers + strength * np.minimum(elite.radii, 2) * jolts
    radii = elite.radii * np.exp(strength * rng.normal(size=(size, 1)))
    return replace(elite, centers=centers, radii=radii)


def widen(archive: Archive, size: int) -> Network:
    """Widen every unit: broad ones that work together are hard to reach by small steps."""
    elite = archive.elites[size]
    return replace(elite, radii=elite.radii * np.exp(archive.rng.uniform(0.2, 0.8)))


RATES: dict[Operator, float] = {
    borrow: 0.15,
    move: 0.2,
    overgrow: 0.2,
    recombine: 0.2,
    shake: 0.17,
    widen: 0.08,
}


def _few(archive: Archive, size: int) -> int:
    return min(size, int(archive.rng.geometric(1 / (1.3 + size / 16))))


def _neighbor(archive: Archive, size: int) -> Network:
    sizes = np.array([other for other in archive.elites if other != size])
    odds = 1 / (sizes - size) ** 2
    return archive.elites[archive.rng.choice(sizes, p=odds / odds.sum())]
