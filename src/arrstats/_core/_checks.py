"""Checks of static arguments. Each error names the argument, the rule and the value."""

import math
import operator
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any


def as_integer(value: Any, name: str, minimum: int, cure: str = "") -> int:
    if type(value) is not int:
        value = _as_python(value, name)
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"{name} must be an integer, got {value!r}.{cure}")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {value}.")
    return operator.index(value)


def as_real(value: Any, name: str, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    if type(value) is not float and type(value) is not int:
        value = _as_python(value, name)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number, got {value!r}.")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, got {value}.")
    if not minimum <= number <= maximum:
        rule = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise ValueError(f"{name} must be {rule}, got {value}.")
    return number


def as_positive(value: Any, name: str) -> float:
    number = as_real(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be greater than 0, got {value}.")
    return number


def as_probability(value: Any, name: str) -> float:
    number = as_real(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, got {value}.")
    return number


def as_axis(axis: Any, ndim: int) -> int:
    if type(axis) is int and 0 <= axis < ndim:
        return axis
    if ndim == 0:
        raise ValueError("x must have at least one dimension, got a scalar.")
    index = as_integer(axis, "axis", -ndim)
    if index >= ndim:
        raise ValueError(f"axis must be below {ndim} for {ndim}-dimensional data, got {axis}.")
    return index % ndim


def check_choice(value: Any, name: str, choices: Iterable[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def check_flag(value: Any, name: str) -> None:
    if not isinstance(_as_python(value, name), bool):
        raise TypeError(f"{name} must be True or False, got {value!r}.")


def one_or_many[T](value: Any, name: str, check: Callable[[Any], T]) -> T | tuple[T, ...]:
    """Check a single value, or each value of a sequence, which becomes a tuple."""
    if type(value) is float or type(value) is int:
        return check(value)
    value = _as_python(value, name)
    if isinstance(value, str | bytes | set) or not isinstance(value, Iterable):
        return check(value)
    values = tuple(map(check, value))
    if not values:
        raise ValueError(f"{name} must hold at least one value, got an empty sequence.")
    return values


def _as_python(value: Any, name: str) -> Any:
    """Turn arrays and their scalars into lists and Python numbers."""
    if not hasattr(value, "tolist"):
        return value
    try:
        return value.tolist()
    except TypeError as error:  # a traced array has no values
        raise TypeError(
            f"{name} must be static, got a traced value. "
            f"Close over it, or pass static_argnames={name!r} to jax.jit."
        ) from error
