"""A 32-bit hash of a row. `wrap` keeps the low 32 bits of an integer, where there are more."""

from typing import Any

from arrstats._primitives._formulas import Value, formula


@formula
def mixed(wrap: Any, word: Value) -> Value:
    word = wrap((word ^ word >> 16) * 0x21F0AAAD)
    word = wrap((word ^ word >> 15) * 0x735A2D97)
    return word ^ word >> 15


@formula
def key_of(wrap: Any, column: Value, seed: int) -> Value:
    return mixed(wrap, wrap(mixed(wrap, column + 1) + seed)) >> 1 | 1


@formula
def hash_of_value(wrap: Any, high: Value, low: Value, key: Value) -> Value:
    """Of the two halves of a float64. A row's hash is the `mixed` sum of its values'."""
    word = wrap(wrap((high ^ high >> 16) * key) ^ low)
    return wrap((word ^ word >> 15) * key)
