"""The `window`, `min_count` and `rate` arguments."""

from collections.abc import Sequence

from arrstats._core._checks import as_integer, as_positive, as_real, one_or_many

type WindowLike = float | Sequence[float]
type Sizes = int | tuple[int, ...]


def as_sizes(window: WindowLike, rate: float | None) -> Sizes:
    """The window, or each window of a sequence, in samples."""
    if rate is None:
        if type(window) is int and window > 0:
            return window
        cure = " Pass rate to give the window in seconds."
        return one_or_many(window, "window", lambda size: as_integer(size, "window", 1, cure))
    per_second = as_positive(rate, "rate")
    return one_or_many(window, "window", lambda seconds: _in_samples(seconds, per_second))


def check_window(window: WindowLike, rate: float | None, fewest: int, purpose: str) -> Sizes:
    sizes = as_sizes(window, rate)
    if smallest(sizes) < fewest:
        raise ValueError(
            f"window must cover at least {fewest} samples for {purpose}, got {smallest(sizes)}."
        )
    return sizes


def as_min_count(min_count: int, sizes: Sizes) -> int:
    count = as_integer(min_count, "min_count", 1)
    if count > smallest(sizes):
        raise ValueError(
            f"min_count must be at most the window's {smallest(sizes)} samples, got {count}."
        )
    return count


def smallest(values: Sizes) -> int:
    return values if isinstance(values, int) else min(values)


def largest(values: Sizes) -> int:
    return values if isinstance(values, int) else max(values)


def within(limit: int, window: int, n: int) -> int:
    """The window cut to the length of the series, which must not be past a primitive's limit."""
    if min(window, n) > limit:
        raise ValueError(f"window must be at most {limit:,} samples here, got {window:,}.")
    return min(window, n)


def _in_samples(seconds: float, rate: float) -> int:
    samples = round(as_real(as_real(seconds, "window") * rate, "window * rate"))
    if samples < 1:
        raise ValueError(
            f"window must cover at least 1 sample, got {seconds:g} s at rate={rate:g} "
            f"({samples} samples). Pass a window of at least {1 / rate:.3g} s, or leave out "
            "rate to count samples."
        )
    return samples
