"""What each public function supports. The conformance tests and the docs' table read this."""

from collections.abc import Callable
from typing import NamedTuple

from arrstats._core._dispatch import Primitive


class Support(NamedTuple):
    kernel: Primitive | None
    jit: bool
    grad: bool


DECLARED: dict[Callable[..., object], Support] = {}


def supports[F: Callable[..., object]](
    *, kernel: Primitive | None, jit: bool = True, grad: bool = True
) -> Callable[[F], F]:
    """Declare a public function's routes and transformations.

    `kernel` is the primitive that does its work, if there is one. `jit` includes `vmap`.
    """

    def declare(function: F) -> F:
        DECLARED[function] = Support(kernel, jit, grad)
        return function

    return declare
