"""Changing structure: the four searches, and the operators that they are made of."""

from rbfront.search.base import Search
from rbfront.search.differential_evolution import DifferentialEvolution
from rbfront.search.memetic.search import Memetic
from rbfront.search.moea.search import MOEA
from rbfront.search.newrb import Newrb

SEARCHES: dict[str, type[Search]] = {
    search.name: search for search in (Memetic, MOEA, DifferentialEvolution, Newrb)
}

__all__ = ["MOEA", "SEARCHES", "DifferentialEvolution", "Memetic", "Newrb", "Search"]
