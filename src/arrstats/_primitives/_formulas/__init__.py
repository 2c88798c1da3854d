"""Formulas that every route shares: arrays, SIMD lanes on a CPU, and scalars on a GPU.

A formula is a plain function that takes its namespace first. It never branches on a value,
and it guards operands rather than results, since `where` evaluates both sides and a NaN on
the unused side would still reach a gradient.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

type Value = Any
type Values = tuple[Value, ...]

FORMULAS: list[Callable[..., Any]] = []


def formula[F: Callable[..., Any]](function: F) -> F:
    """Let kernels inline this function."""
    FORMULAS.append(function)
    return function


def digest_of(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:16]


# Taken on import, so that it describes the code in memory even if the files change later.
DIGEST = digest_of(*Path(__file__).parent.glob("*.py"))
