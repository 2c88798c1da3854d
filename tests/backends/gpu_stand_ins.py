"""Stand-ins for a GPU, which take NumPy arrays through the CUDA launchers."""

import contextlib
import functools
from unittest import mock

import numpy as np

from arrstats_cuda._compile import cuda, register_formulas, type_of
from arrstats_cuda._registry import LAUNCHERS, launcher


class Simulator:
    threads = 8  # each is a Python thread

    def empty(self, size, dtype):
        return np.full(size, 12345, dtype)

    zeros = staticmethod(np.zeros)

    def launch(self, build, variant, blocks, *arguments):
        kernel = cuda.jit(build(*variant))
        shape = blocks.width, blocks.slots
        kernel[blocks.number, shape, 0, blocks.shared](*map(_flat, arguments))


class Compiler(Simulator):
    """Compiles each kernel that is launched, for an H100."""

    threads = 128

    def __init__(self):
        self.ptx = []

    def launch(self, build, variant, blocks, *arguments):
        register_formulas()
        hopper = mock.Mock(compute_capability=(9, 0))
        with mock.patch("numba.cuda.dispatcher.get_current_device", lambda: hopper):
            signature = tuple(map(type_of, arguments))
            self.ptx.append(cuda.compile_ptx(build(*variant), signature, cc=(9, 0))[0])


@contextlib.contextmanager
def running_on(gpu):
    def run(primitive, arrays, *static):
        return launcher(primitive)(gpu, tuple(map(np.ascontiguousarray, arrays)), *static)

    with contextlib.ExitStack() as stack:
        for primitive in LAUNCHERS:
            kernels = {("numpy", True): functools.partial(run, primitive)}
            stack.enter_context(mock.patch.dict(primitive._implementations, kernels))
        yield


def _flat(argument):
    if isinstance(argument, tuple):
        return tuple(map(_flat, argument))
    return argument.reshape(-1) if isinstance(argument, np.ndarray) else argument
