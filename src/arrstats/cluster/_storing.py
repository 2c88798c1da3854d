"""A `State` as facts and named arrays, and back."""

from typing import Any

from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_sparse
from arrstats._core._types import Array
from arrstats.cluster._fitting import Fit
from arrstats.cluster._heads._base import check_shapes
from arrstats.cluster._projections import PROJECTIONS, Svd
from arrstats.cluster._rules import Rules
from arrstats.cluster._settings import as_settings
from arrstats.cluster._sparse_leaves import SparseStream
from arrstats.cluster._state import State
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, blank, leaf_arrays


def saved(state: State) -> tuple[dict[str, Any], dict[str, Array]]:
    facts, arrays = saved_stream(state.stream)
    facts |= {
        "settings": state.settings.given,
        "capacity": state.settings.capacity,
        "rows": state.rows,
        "observations": state.observations,
        "steps": state.known_fit.steps if state.known_fit else 0,
    }
    for part in ("model", "projection") if state.known_fit else ():
        if (fields := getattr(state.known_fit, part)) is not None:
            arrays |= {f"{part}_{name}": value for name, value in fields._asdict().items()}
    return facts, arrays


def restored(facts: dict[str, Any], arrays: dict[str, Array], defaults: dict[str, Any]) -> State:
    """A parameter that is newer than the file has its default."""
    count, p = arrays["offsets"].shape
    capacity = as_integer(facts["capacity"], "capacity", count)
    settings = as_settings(defaults | facts["settings"], arrays["offsets"], None, capacity)
    stream = restored_stream(facts, arrays, settings.feature, settings.rules, capacity)
    state = State(settings, stream, int(facts["rows"]), float(facts["observations"]), outdated=True)

    def part(prefix: str, kind: Any, features: int) -> Any:
        found = kind(*(arrays[f"{prefix}_{name}"] for name in kind._fields))
        check_shapes(found, features)
        return found

    if "model_centres" in arrays:
        kind, projection = PROJECTIONS[settings.projection], None
        if kind or "projection_basis" in arrays:
            projection = part("projection", kind or Svd, p)
        model = part(
            "model", settings.head.model, p if projection is None else projection.basis.shape[1]
        )
        state.known_fit = Fit(model, projection, int(facts["steps"]))
    return state


def saved_stream(stream: Stream) -> tuple[dict[str, Any], dict[str, Array]]:
    arrays = stream.summary._asdict()
    if stream.chunks:
        arrays["waiting_rows"], arrays["waiting_weights"] = stream.waiting_rows()
    return {"seen": stream.seen, "fading": stream.fading}, arrays


def restored_stream(
    facts: dict[str, Any], arrays: dict[str, Array], feature: str, rules: Rules, capacity: int
) -> Stream:
    summary = Summary(
        *(arrays.get(name) if name == "factors" else arrays[name] for name in Summary._fields)
    )
    (count, p), sparse = summary.offsets.shape, is_sparse(summary.offsets)
    fading = float(facts["fading"])
    _check_like(summary, blank(summary.origin, p, 0, "spherical" if sparse else feature), count)
    stream = (SparseStream if sparse else Stream)(
        summary, rules, capacity, int(facts["seen"]), fading=fading
    )
    if "waiting_rows" in arrays:
        rows, weights = arrays["waiting_rows"], arrays["waiting_weights"]
        if rows.shape != (len(weights), p) or weights.ndim != 1 or is_sparse(rows) != sparse:
            raise ValueError("its waiting rows have the wrong shape")
        stream.chunks, stream.waiting = [(rows, weights, fading)], len(weights)
    return stream


def _check_like(summary: Summary, empty: Summary, count: int) -> None:
    of_leaves = leaf_arrays(empty)
    for name, value, other in zip(Summary._fields, summary, empty, strict=True):
        shape = (
            (count, *of_leaves[name].shape[1:])
            if name in of_leaves
            else getattr(other, "shape", None)
        )
        if getattr(value, "shape", None) != shape:
            raise ValueError(f"its {name} have the wrong shape")
