"""Call NumPy's vectorised sort and SciPy's special functions from inside kernels.

Both libraries publish C entry points, which need no GIL. So they also serve `jax.jit`, whose own
sort is thirty times slower. Kernels link to them by name, which keeps the disk cache valid.
"""

import ctypes
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from arrstats_numba._lanes import address

# Facts of NumPy 2's C API: the place of `PyDataType_GetArrFuncs`, and of `sort` in its result.
_GET_FUNCTIONS, _SORT = 365, 33
_WORD, _POINTERS = ir.IntType(64), ctypes.POINTER(ctypes.c_void_p)


def _python_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, *arguments)((name, ctypes.pythonapi))


_name_of = _python_function("PyCapsule_GetName", ctypes.c_char_p)
_pointer_in = _python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.c_char_p)


def _link_sorts() -> None:
    capsule = import_module("numpy._core._multiarray_umath")._ARRAY_API
    api = ctypes.cast(_pointer_in(capsule, None), _POINTERS)
    functions_of = ctypes.PYFUNCTYPE(_POINTERS, ctypes.py_object)(api[_GET_FUNCTIONS])
    for name in "float32", "float64", "uint64":
        binding.add_symbol(f"arrstats_sort_{name}", functions_of(np.dtype(name))[_SORT])


_link_sorts()


def special_function(name: str, arguments: int) -> Any:
    """One of `scipy.special`, of float64."""
    exported = import_module("scipy.special.cython_special").__pyx_capi__
    signature = f"double ({'double, ' * arguments}int __pyx_skip_dispatch)".encode()
    (capsule,) = (
        capsule
        for key, capsule in exported.items()
        if key.removeprefix("__pyx_fuse_").lstrip("0123456789_") == name
        and _name_of(capsule) == signature
    )
    binding.add_symbol(f"arrstats_{name}", _pointer_in(capsule, signature))
    return types.ExternalFunction(
        f"arrstats_{name}", types.float64(*[types.float64] * arguments, types.int32)
    )


@intrinsic
def sort(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """Sort `count` elements in place, from a flat index. NaN goes last."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(builder.icmp_signed(">", values[2], _WORD(1))):
            first = _span(context, builder, array, *values)
            shape = ir.FunctionType(ir.IntType(32), [first.type, _WORD, first.type])
            name = f"arrstats_sort_{array.dtype}"
            callee = cgutils.get_or_insert_function(builder.module, shape, name)
            builder.call(callee, [first, values[2], first.type(None)])

    return types.void(array, types.int64, types.int64), emit


@intrinsic
def shift(typing: Any, array: Any, start: Any, count: Any, target: Any) -> Any:
    """Move `count` elements within an array, from one flat index to another."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(builder.icmp_signed(">", values[2], _WORD(0))):
            source, end = (
                _span(context, builder, array, values[0], values[k], values[2]) for k in (1, 3)
            )
            cgutils.raw_memmove(builder, end, source, values[2], array.dtype.bitwidth // 8)

    return types.void(array, types.int64, types.int64, types.int64), emit


def _span(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    address(context, builder, kind, array, builder.add(start, builder.sub(count, _WORD(1))), 1)
    return builder.bitcast(address(context, builder, kind, array, start, 1), cgutils.voidptr_t)
