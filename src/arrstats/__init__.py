"""Fast, accurate statistics on NumPy, JAX and CuPy arrays."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from arrstats._core._config import config
from arrstats._core._report import show_backends

if TYPE_CHECKING:
    from arrstats import (
        association,
        cluster,
        density,
        describe,
        distance,
        divergence,
        drift,
        inference,
        outliers,
        sequential,
        sketch,
        sliding,
        timeseries,
        validity,
    )

__version__ = "0.1.0"
__all__ = [
    "association",
    "cluster",
    "config",
    "density",
    "describe",
    "distance",
    "divergence",
    "drift",
    "inference",
    "outliers",
    "sequential",
    "show_backends",
    "sketch",
    "sliding",
    "timeseries",
    "validity",
]


def __getattr__(name: str) -> ModuleType:
    if name in __all__:
        return import_module(f"arrstats.{name}")
    raise AttributeError(f"module 'arrstats' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
