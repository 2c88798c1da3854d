"""The parameters of `Betula`, checked."""

import math
from typing import Any, NamedTuple

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_positive, as_real, check_choice, check_flag
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array
from arrstats.cluster._heads import HEADS
from arrstats.cluster._heads._base import Options
from arrstats.cluster._input import unit_rows, usable_rows
from arrstats.cluster._rules import Rules, as_rules
from arrstats.cluster._summary import FEATURES, leaf_size

_OF_RULES = [
    "threshold",
    "absorb",
    "distance",
    "chi2_p",
    "chi2_scale",
    "huber_k",
    "balance",
    "leaf_cap",
    "branching",
    "route_beam",
    "seed",
]
_MOST_LEAVES = 1 << 24


class Settings(NamedTuple):
    given: dict[str, Any]
    """The parameters as they were passed."""
    rules: Rules
    options: Options
    feature: str
    capacity: int
    method: str
    n_clusters: int
    most_clusters: int
    refine: int | str
    leaf_refit: int
    shards: int
    decay: float
    half_life: float | None
    normalize: bool
    nan_policy: str

    def prepared(self, x: Array) -> tuple[Array, Array | None]:
        usable = usable_rows(x, self.nan_policy)
        return unit_rows(x) if self.normalize else x, usable

    def aged(self, weights: Array) -> Array:
        """The weights of successive rows, as of the last."""
        if self.half_life is None:
            return weights
        xp = namespace(weights)
        ages = xp.arange(weights.shape[0] - 1, -1, -1, dtype=weights.dtype, device=device(weights))
        return weights * 0.5 ** (ages / self.half_life)

    def observations(self, counted: int, rows: int) -> float:
        """What `counted` of so many successive rows amount to, once they have aged."""
        if self.half_life is None:
            return counted
        rate = math.log(2) / self.half_life
        return counted / rows * math.expm1(-rate * rows) / math.expm1(-rate)

    def fading(self, rows: int) -> float:
        """The logarithm of the factor by which a chunk fades all before it."""
        return math.log(self.decay) - rows * math.log(2) / (self.half_life or math.inf)

    def check_enough(self, rows: int) -> None:
        if HEADS[self.method].fewest is not None and rows < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} needs at least as many rows, got n_samples={rows}."
            )


def as_settings(
    given: dict[str, Any], x: Array, rows: int | None, capacity: int | None = None
) -> Settings:
    """`rows` is their number, if it is known. `capacity` is that of a summary that exists."""
    p, method, refine = x.shape[1], given["method"], given["refine"]
    check_choice(given["feature"], "feature", FEATURES)
    check_choice(method, "method", HEADS)
    check_choice(given["nan_policy"], "nan_policy", ["raise", "omit"])
    for name in "normalize", "canonical_order", "progress":
        check_flag(given[name], name)
    for name in "refine", "min_samples":
        if isinstance(given[name], str):
            check_choice(given[name], name, ["auto"])

    def optional(name: str, check: Any, *rule: Any) -> Any:
        return (
            None
            if given[name] is None or (name == "min_samples" and given[name] == "auto")
            else check(given[name], name, *rule)
        )

    rules = as_rules(p, **{name: given[name] for name in _OF_RULES})
    sizes = optional("min_samples", as_positive), optional("min_cluster_size", as_positive)
    options = Options(
        optional("n_init", as_integer, 1),
        as_integer(given["max_iter"], "max_iter", 1),
        rules.seed,
        *sizes,
    )
    capacity = capacity or _capacity(given, x, rows)
    n_clusters = as_integer(given["n_clusters"], "n_clusters", 0)
    if HEADS[method].fewest is not None and n_clusters > capacity:
        raise ValueError(
            f"n_clusters={n_clusters} needs at least as many leaves, got a budget of {capacity}."
        )
    if not 0 < as_real(given["decay"], "decay") <= 1:
        raise ValueError(f"decay must be greater than 0 and at most 1, got {given['decay']}.")
    return Settings(
        given,
        rules,
        options,
        given["feature"],
        capacity,
        method,
        n_clusters,
        as_integer(given["auto_k_max"], "auto_k_max", 0) or 20,
        refine if isinstance(refine, str) else as_integer(refine, "refine", 0),
        as_integer(given["leaf_refit"], "leaf_refit", 0),
        min(optional("n_shards", as_integer, 1) or 1, rows or 1),
        float(given["decay"]),
        optional("half_life", as_positive),
        bool(given["normalize"]),
        given["nan_policy"],
    )


def _capacity(given: dict[str, Any], x: Array, rows: int | None) -> int:
    size, wide = leaf_size(x.shape[1], given["feature"]), as_wide(x[:1, :1])
    capacity = as_positive(given["max_leaves"], "max_leaves")
    if given["memory_budget_mb"] is not None:
        leaf = size * namespace(x).finfo(wide.dtype).bits // 8
        capacity = as_positive(given["memory_budget_mb"], "memory_budget_mb") * 2**20 // leaf - 1
        if capacity < 1:
            raise ValueError(
                f"memory_budget_mb must hold two leaves of {leaf} bytes, "
                f"got {given['memory_budget_mb']}."
            )
    elif capacity < 1:
        if rows is None:
            raise ValueError(
                f"max_leaves={capacity} is a share of the rows, which partial_fit cannot know."
            )
        capacity = math.ceil(round(capacity * rows, 6))
    elif capacity != int(capacity):
        raise ValueError(f"max_leaves must be a whole number or below 1, got {capacity}.")
    if capacity > _MOST_LEAVES:
        raise ValueError(
            f"The budget must be at most {_MOST_LEAVES:,} leaves, got {int(capacity):,}."
        )
    check_fits(
        (8, min(int(capacity), rows or int(capacity)), size),
        wide,
        "Lower max_leaves, or use a smaller feature.",
    )
    return max(int(capacity), 1)
