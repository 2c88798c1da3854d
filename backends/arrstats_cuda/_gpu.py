"""Launch kernels through CuPy, whose launches cost less than numba's and use its stream."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import cupy

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats_cuda._blocks import THREADS, Blocks
from arrstats_cuda._compile import compile_kernel, cuda, type_of

_loaded: dict[Hashable, Any] = {}


class Gpu(NamedTuple):
    """What a launcher needs of a device. The tests put the simulator in its place."""

    number: int
    threads: int = THREADS

    def empty(self, size: int | Shape, dtype: DType) -> Array:
        return cupy.empty(size, dtype)

    def zeros(self, shape: Shape, dtype: DType) -> Array:
        return cupy.zeros(shape, dtype)

    def launch(
        self, build: Any, variant: tuple[Hashable, ...], blocks: Blocks, *arguments: Any
    ) -> None:
        """Run the kernel ``build(*variant)``. The variant must fix the arguments' types."""
        key = self.number, build, variant
        if key not in _loaded:
            code, name = compile_kernel(build(*variant), tuple(map(type_of, arguments)))
            module = cupy.cuda.Module()
            module.load(code)
            _loaded[key] = module.get_function(name)
        flat: list[Any] = []
        for argument in arguments:
            flat += argument if isinstance(argument, tuple) else (argument,)
        _loaded[key]((blocks.number,), (blocks.width, blocks.slots), tuple(flat), blocks.shared)


def run(launcher: Callable[..., Array], arrays: Arrays, *static: Any) -> Array:
    with arrays[0].device as device:
        return launcher(Gpu(device.id), tuple(map(cupy.ascontiguousarray, arrays)), *static)


def check() -> None:
    """Raise unless a kernel compiles, loads, and gets each kind of argument as it was passed."""
    out = cupy.zeros(1)
    Gpu(out.device.id).launch(_build_probe, (), Blocks(1, 2, 1), (), (3, 0.5), (out,))
    if out.item() != 6.5:
        raise RuntimeError("a test kernel gave a wrong result")


def _build_probe() -> Callable[..., None]:
    def probe(nothing: tuple[()], numbers: tuple[int, float], arrays: Arrays) -> None:
        arrays[0][0] = cuda.blockDim.x * numbers[0] + numbers[1]

    return probe
