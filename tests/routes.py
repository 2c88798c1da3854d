"""The ways in which a call can run. Tests give and get NumPy arrays."""

import contextlib
import functools
import zlib
from dataclasses import dataclass

import array_api_strict
import jax
import numpy as np

import arrstats


@functools.cache
def has_gpu():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


@dataclass(frozen=True)
class Route:
    library: str
    dtype: type
    kernels: bool = True
    jit: bool = False

    def __str__(self):
        words = self.library, "jit" * self.jit, "reference" * (not self.kernels)
        return "-".join([*filter(None, words), self.dtype.__name__])

    @property
    def needs_gpu(self):
        return self.library in ("cupy", "jax_gpu")

    def is_redundant(self, case):
        """Whether other routes nearly cover this one, for a test's other parameters.

        JAX compiles for most of the tests' time. Its references also run in 32 bits, and all run in
        64 on other libraries. The cases of a test take turns at its two routes with kernels.
        """
        if self.library != "jax" or not self.kernels:
            return self.library == "jax" and self.dtype is np.float64
        return bool(case) and zlib.crc32(case.encode()) % 2 == self.jit

    @property
    def rtol(self):
        return 1e-9 if self.dtype is np.float64 else 1e-5

    @contextlib.contextmanager
    def active(self):
        with arrstats.config(kernels=self.kernels), jax.enable_x64(self.dtype is np.float64):
            yield

    def rounded(self, values):
        """The values that this route's dtype holds, for an oracle."""
        return np.asarray(values, self.dtype)

    def asarray(self, values):
        return self.placed(self.rounded(values))

    def placed(self, values):
        if self.library == "strict":
            return array_api_strict.asarray(values, device=array_api_strict.Device("device1"))
        if self.library == "cupy":
            import cupy

            return cupy.asarray(values)
        if self.library == "numpy":
            return values
        return jax.device_put(values, jax.devices("gpu" if self.needs_gpu else "cpu")[0])

    def run(self, function, series, *args, **options):
        """``function(*series, *args, **options)``, which must keep type, device and dtype."""

        def call(*arrays):
            return function(*arrays, *args, **options)

        arrays = [self.asarray(values) for values in series]
        result = (jax.jit(call) if self.jit else call)(*arrays)
        assert type(result) is type(arrays[0])
        assert (result.device, result.dtype) == (arrays[0].device, arrays[0].dtype)
        return self.on_host(result)

    def score(self, function, *arrays, **options):
        """As `run`, but integers stay such, and results may be scalars, masks or a dict."""
        arrays = [np.asarray(values) for values in arrays]
        arrays = [self.asarray(a) if a.dtype.kind == "f" else self.placed(a) for a in arrays]
        call = functools.partial(function, **options)
        results = (jax.jit(call) if self.jit else call)(*arrays)
        for result in jax.tree.leaves(results):
            assert isinstance(result, type(arrays[0]) | np.generic)
            assert result.device == arrays[0].device
            if self.on_host(arrays[0]).dtype.kind == "f":
                assert self.on_host(result).dtype in (self.dtype, bool, np.int32, np.int64)
        return jax.tree.map(self.on_host, results)

    def on_host(self, result):
        if self.library == "strict":
            result = result.to_device(array_api_strict.Device("CPU_DEVICE"))
        return result.get() if self.library == "cupy" else np.asarray(result)


ROUTES = [
    Route("numpy", np.float64),
    Route("numpy", np.float32),
    Route("numpy", np.float64, kernels=False),
    Route("strict", np.float64),
    Route("strict", np.float32),
    Route("jax", np.float32),
    Route("jax", np.float64, jit=True),
    Route("jax", np.float32, jit=True, kernels=False),
    Route("jax", np.float64, kernels=False),
    Route("cupy", np.float64),
    Route("cupy", np.float32),
    Route("cupy", np.float64, kernels=False),
    Route("jax_gpu", np.float32, jit=True),
]
