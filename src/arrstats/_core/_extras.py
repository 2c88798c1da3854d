"""Packages that only some features need."""

from importlib import import_module
from typing import Any


def from_extra(module: str, extra: str, feature: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{feature} needs the module {module}. Install it with: pip install 'arrstats[{extra}]'"
        ) from error
