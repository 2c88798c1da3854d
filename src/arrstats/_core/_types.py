"""Type names shared by the library. Array libraries have no common static type."""

from typing import Any, TypeAlias

Array: TypeAlias = Any
ArrayLike: TypeAlias = Any
Arrays: TypeAlias = tuple[Array, ...]
DType: TypeAlias = Any
Namespace: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
