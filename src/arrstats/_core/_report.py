"""A report of versions and routes, for users and bug reports."""

from importlib import import_module
from importlib.util import find_spec

from arrstats._core._config import settings
from arrstats._core._libraries import BACKENDS


def show_backends() -> None:
    """Print the version of each array library, and the route that its arrays take."""
    print(f"arrstats {import_module('arrstats').__version__}")
    for library, backend in BACKENDS.items():
        print(_describe(library, backend))


def _describe(library: str, backend: str) -> str:
    if find_spec(library) is None:
        return f"{library}: not installed"
    try:
        version = import_module(library).__version__
    except ImportError as error:
        return f"{library}: cannot be imported ({error})"
    if not settings().kernels:
        return f"{library} {version}: the array-API reference, as configured"
    return f"{library} {version}: {import_module(backend).route()}"
