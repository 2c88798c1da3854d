"""Several policies, each against each."""

from collections.abc import Hashable, Mapping, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from arrstats._core._arrays import as_floating, as_floating_together, as_wide, require
from arrstats._core._checks import as_integer, as_probability, check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._host import to_host
from arrstats._primitives._pvalues import adjusted_rows
from arrstats._primitives._special import constant
from arrstats._primitives._wealth import log_wealth
from arrstats.sequential._batched import sequential_test
from arrstats.sequential._letters import compact_letter_display
from arrstats.sequential._scores import UNIT, in_range


class Comparison(NamedTuple):
    """Everything is in the order of the input."""

    pvalues: Array
    """At ``[i, j]`` the adjusted one for `i` being better than `j`, or NaN if not tested."""
    better: Array
    means: Array
    letters: list[str]
    """Two policies share a letter unless one is shown to be better."""
    names: list[Hashable]


@supports(kernel=log_wealth, jit=False, grad=False)
def compare_policies(
    scores: ArrayLike,
    alpha: float = 0.05,
    names: Sequence[Hashable] | None = None,
    baseline: Hashable | None = None,
    max_trials: int | None = None,
    correction: str = "holm",
) -> Comparison:
    """Which policies have higher mean scores than which. It may be run again after every trial.

    The chance that any claim is ever wrong is at most `alpha`, even if some policies tie.

    Parameters
    ----------
    scores : array_like, list or dict
        From 0 to 1: a ``(trials, policies)`` array or frame, or a list or dict with a stream for
        each policy. Two streams are compared over the length of the shorter.
    names : sequence, optional
        By default a frame's columns, a dict's keys, or else 0, 1 and so on.
    baseline : optional
        A name, or else a position. Only test whether each of the others is better than it.
    max_trials : int, optional
        Use no more of any stream.
    correction : {"holm", "bonferroni"}, default: "holm"

    Examples
    --------
    >>> scores = {"old": [0, 1] * 40, "new": [1] * 80, "same": [1] * 60}
    >>> sequential.compare_policies(scores).letters
    ['b', 'a', 'a']
    """
    alpha = as_probability(alpha, "alpha")
    check_choice(correction, "correction", ("holm", "bonferroni"))
    streams, names = _as_streams(
        scores, names, None if max_trials is None else as_integer(max_trials, "max_trials", 1)
    )
    xp, k, like = namespace(streams[0]), len(streams), streams[0]
    if baseline is not None and baseline not in names and baseline not in range(k):
        raise ValueError(f"baseline must be one of {names} or a position, got {baseline!r}.")
    rivals = (
        range(k) if baseline is None else [names.index(baseline) if baseline in names else baseline]
    )

    def pvalue(i: int, j: int) -> Array:
        n = min(streams[i].shape[0], streams[j].shape[0])
        if i == j or j not in rivals or n == 0:
            return constant(1.0 if i != j and j in rivals else nan, like)
        return sequential_test(streams[j][:n], streams[i][:n]).p_value[-1]

    raw = xp.stack([pvalue(i, j) for i in range(k) for j in range(k)])
    pvalues = xp.reshape(adjusted_rows(raw[None, :], correction), (k, k))
    means = [xp.mean(as_wide(x)) if x.shape[0] else constant(nan, as_wide(x)) for x in streams]
    means, better = xp.astype(xp.stack(means), like.dtype), pvalues <= alpha
    order = np.argsort(-to_host(means), stable=True).tolist()
    letters = compact_letter_display(np.argwhere(to_host(better)).tolist(), order)
    return Comparison(pvalues, better, means, [letters[order.index(i)] for i in range(k)], names)


def _as_streams(
    scores: ArrayLike, names: Sequence[Hashable] | None, most: int | None
) -> tuple[Arrays, list[Hashable]]:
    own_names = scores if isinstance(scores, Mapping) else getattr(scores, "columns", None)
    if isinstance(scores, Mapping | list | tuple):
        streams = list(scores.values() if isinstance(scores, Mapping) else scores)
    else:
        table = as_floating(scores, "scores")
        if table.ndim != 2:
            raise ValueError(f"scores must have shape (trials, policies), got {table.shape}.")
        streams = list(namespace(table).unstack(table, axis=1))
    if len(streams) < 2:
        raise ValueError(f"scores must hold at least 2 policies, got {len(streams)}.")
    labels = list(
        names if names is not None else range(len(streams)) if own_names is None else own_names
    )
    if len(labels) != len(streams) or len(set(labels)) < len(labels):
        raise ValueError(
            f"names must differ, with one for each of the {len(streams)} policies, got {labels}."
        )
    named = {f"The scores of policy {name!r}": x for name, x in zip(labels, streams, strict=True)}
    checked = []
    for name, x in zip(named, as_floating_together(**named), strict=True):
        if is_traced(x):
            raise TypeError("compare_policies cannot be traced. Use sequential_test.")
        if x.ndim != 1:
            raise ValueError(f"{name} must be one-dimensional, got shape {x.shape}.")
        x = x[: min(most or x.shape[0], x.shape[0])]
        checked.append(require(in_range(x), x, f"{name} {UNIT.rule}"))
    return tuple(checked), labels
