"""Type names shared by the library. Array libraries have no common static type."""

from typing import Any

type Array = Any
type ArrayLike = Any
type Arrays = tuple[Array, ...]
type DType = Any
type Namespace = Any
type Shape = tuple[int, ...]
