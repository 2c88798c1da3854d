"""Saved state: named arrays and versioned JSON in one ``.npz``, which needs no pickle."""

import json
import os
import uuid
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from arrstats._core._types import Array

FORMAT = 1
_HEADER = "header"


def save_state(
    path: str | os.PathLike[str], kind: str, facts: dict[str, Any], arrays: dict[str, Array]
) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    header = json.dumps({"format": FORMAT, "kind": kind, "facts": facts}, default=_plain)
    target = Path(path).resolve()
    draft = target.with_name(f".arrstats-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            np.savez(file, allow_pickle=False, **{_HEADER: np.asarray(header)}, **arrays)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load_state(path: str | os.PathLike[str], kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    with open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop(_HEADER).item())
            version, found, facts = header["format"], header["kind"], header["facts"]
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            OSError,
            RuntimeError,
            MemoryError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ValueError(f"{os.fspath(path)} is not a whole file saved by arrstats.") from error
    if version != FORMAT:
        raise ValueError(f"{os.fspath(path)} has format {version}, not {FORMAT}. Upgrade arrstats.")
    if found != kind:
        raise ValueError(f"{os.fspath(path)} holds a {found}, not a {kind}.")
    return facts, arrays


def _plain(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    if not hasattr(value, "tolist"):
        raise TypeError(f"A parameter of type {type(value).__name__} cannot be saved.")
    return value.tolist()
