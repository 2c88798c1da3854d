"""The disk cache of compiled kernels."""

import shutil

import pytest

from tests.processes import ROOT, script

CALL = "from arrstats import sliding; print(sliding.sum([1, 2, 3], 2)[-1])"


@pytest.fixture
def install(tmp_path):
    for folder in "src", "backends":
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, tmp_path / "site", ignore=ignore, dirs_exist_ok=True)
    return tmp_path / "site"


def test_it_is_used_until_a_formula_changes(install):
    options = {"paths": [install], "NUMBA_DEBUG_CACHE": "1", "NUMBA_CACHE_DIR": ""}
    assert "data saved" in script(CALL, **options)
    again = script(CALL, **options)
    assert "data loaded" in again and "data saved" not in again and again.endswith("5.0")
    formulas = install / "arrstats/_primitives/_formulas/_sums.py"
    formulas.write_text(formulas.read_text().replace("return state[1]\n", "return -state[1]\n"))
    assert script(CALL, **options).endswith("-5.0")


def test_it_may_have_nowhere_to_write(install, tmp_path):
    # Files stand where folders are needed, since permissions do not bind root.
    for blocked in install / "arrstats_numba/__pycache__", tmp_path / "home":
        blocked.touch()
    home = str(tmp_path / "home")
    assert (
        script(CALL, paths=[install], HOME=home, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR="") == "5.0"
    )
    assert not list(tmp_path.rglob("*.nbc"))
