"""Run code in a fresh interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent


def python(*arguments, paths=(ROOT / "src", ROOT / "backends", ROOT), **variables):
    """The output of a run, which must succeed."""
    search = os.pathsep.join([*map(str, paths), os.environ.get("PYTHONPATH", "")])
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": search} | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def script(source, **options):
    return python("-c", textwrap.dedent(source), **options)
