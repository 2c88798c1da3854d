"""Settings, registration and start-up."""

import threading

import numpy as np
import pytest

import arrstats
from arrstats._core._config import settings
from arrstats._core._dispatch import primitive
from tests.processes import script


def test_a_registered_kernel_runs_unless_it_declines_or_kernels_are_off():
    @primitive
    def route(arrays, accept):
        return "reference"

    route.register("numpy")(lambda arrays, accept: "kernel" if accept else NotImplemented)
    arrays = (np.zeros(1),)
    assert (route(arrays, True), route(arrays, False)) == ("kernel", "reference")
    with arrstats.config(kernels=False):
        assert route(arrays, True) == "reference"


def test_settings_nest_and_belong_to_a_thread():
    seen = []
    with arrstats.config(kernels=False), arrstats.config(threads=3):
        assert settings() == (False, 3)
        thread = threading.Thread(target=lambda: seen.append(settings()))
        thread.start()
        thread.join()
    assert seen == [settings()] == [(True, None)]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kernels": False, "threads": 0}, ValueError, "threads must be at least 1, got 0"),
        ({"kernels": "no"}, TypeError, "kernels must be True or False, got 'no'"),
    ],
)
def test_bad_settings_change_nothing(options, error, message):
    with pytest.raises(error, match=message), arrstats.config(**options):
        pass
    assert settings() == (True, None)


def test_show_backends(capsys):
    arrstats.show_backends()
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0].rstrip(":") for line in lines] == ["arrstats", "numpy", "jax", "cupy"]
    assert f"numpy {np.__version__}: numba" in lines[1]


def test_importing_loads_nothing_heavy():
    source = """
        import sys, arrstats
        arrstats.sliding.mean
        print(sorted({"numba", "jax", "cupy", "scipy", "sklearn", "pandas"} & set(sys.modules)))
    """
    assert script(source) == "[]"
