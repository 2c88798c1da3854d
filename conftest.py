"""Fixtures for the tests and the docstrings' examples."""

import gc
import os

# Several test processes may share one GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import hypothesis
import hypothesis.strategies
import jax
import pytest

import arrstats
from tests.routes import ROUTES, has_gpu

jax.config.update("jax_num_cpu_devices", 2)  # for meshes
jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the tests' time
gc.set_threshold(100_000)
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# These need numba.cuda, which only Linux has, and hold no examples.
collect_ignore = ["tests/backends/gpu_stand_ins.py", "tests/backends/simulate.py"]


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the GPU tests alone; fail without one")
    parser.addoption("--thorough", action="store_true", help="also run the nearly redundant tests")


def is_thorough(item):
    if hasattr(item, "callspec") and (route := item.callspec.params.get("xp")):
        if route.library == "jax" and item.get_closest_marker("thorough_on_jax"):
            return True
        return route.is_redundant(item.callspec.id.replace(str(route), ""))
    return item.get_closest_marker("thorough")


def pytest_collection_modifyitems(config, items):
    required = config.getoption("--gpu")
    if required and not has_gpu():
        raise pytest.UsageError("--gpu needs CuPy and a CUDA device.")
    on_gpu = {item for item in items if item.get_closest_marker("gpu")}
    dropped = set(items) - on_gpu if required else set() if has_gpu() else set(on_gpu)
    if not config.getoption("--thorough"):
        dropped |= set(filter(is_thorough, items))
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


@hypothesis.given(hypothesis.strategies.none())
def _start_hypothesis(_):
    """Its first run looks for its generator's referrers, which frozen objects would hide."""


def pytest_collection_finish():
    _start_hypothesis()


def pytest_runtest_teardown():
    """The compilers keep millions of objects, and a collection that visits them takes seconds."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update({name: getattr(arrstats, name) for name in arrstats.__all__})
    doctest_namespace["arrstats"] = arrstats


@pytest.fixture(
    params=[pytest.param(r, id=str(r), marks=[pytest.mark.gpu] * r.needs_gpu) for r in ROUTES]
)
def xp(request):
    """Each array library, with and without kernels, in each precision."""
    with request.param.active():
        yield request.param
