"""Call a compiled CPU kernel from XLA, on XLA's own buffers and threads: no copy and no Python.

This is the library's only code that reads foreign memory by offset. One handler serves every
kernel. Its first operand is a header of 64-bit words: the addresses are not among them, so
that JAX's persistent compilation cache stays valid.
"""

import ctypes
import itertools
import threading
from typing import Any

import jax
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from arrstats._core._types import Arrays
from arrstats_numba._compile import cached
from arrstats_numba._launch import STAGE_BITS, Launch

# Facts of xla/ffi/api/c_api.h, in bytes. The tests check them against jaxlib's copy.
FRAME_EXTENSION, FRAME_API, FRAME_CONTEXT, FRAME_OPERANDS, FRAME_RESULTS = 8, 16, 24, 72, 112
BUFFER_DATA, BUFFER_DIMS = 24, 40
EXTENSION_TYPE, EXTENSION_METADATA, METADATA_VERSION = 8, 24, 24
API_CREATE_ERROR, API_SCHEDULE = 48, 136
ERROR_ARGS_SIZE, SCHEDULE_ARGS_SIZE = 32, 40
METADATA_EXTENSION, INTERNAL_ERROR, FFI_MINOR = 1, 13, 3

# Words of the header. The kernel's scalars follow them, and then each stage's number of parts.
_FIRST_STAGE, _STAGES, _THREADS, _OUTPUT_BYTES, _SCALARS = range(5)
# Words of the record that threads share.
_FRAME, _RUN, _FIRST, _PARTS, _CLAIMED, _DONE, _FAILED, _OWNERS, _RECORD_WORDS = range(9)

_HUGE_PAGE, _MADV_HUGEPAGE = 1 << 21, 14
_I64, _WORD = types.int64, ir.IntType(64)
_MESSAGE = ctypes.create_string_buffer(b"an arrstats kernel failed, most likely for lack of memory")
_calloc = types.ExternalFunction("calloc", _I64(_I64, _I64))
_free = types.ExternalFunction("free", types.void(_I64))
_madvise = types.ExternalFunction("madvise", types.int32(_I64, _I64, types.int32))
_yield = types.ExternalFunction("sched_yield", types.int32())


def call_kernel(launch: Launch, arrays: Arrays, threads: int) -> Any:
    """Stage a kernel on the arrays that it was planned for."""
    outs = [jax.ShapeDtypeStruct(*spec) for spec in launch.results]
    # JAX's 32-bit mode would narrow whole words, so they travel in halves.
    for shape, dtype in launch.workspace:
        outs.append(jax.ShapeDtypeStruct((*shape, np.dtype(dtype).itemsize // 4), np.uint32))
    scalars, size = jax.tree.leaves(launch.scalars), outs[0].size * outs[0].dtype.itemsize
    values = _SCALARS + len(scalars), len(launch.stages), threads, size, *scalars, *launch.stages
    header = np.frombuffer(b"".join(np.asarray(v).tobytes() for v in values), np.uint32)
    call = jax.ffi.ffi_call(_target(launch.compiled), outs)
    # The jit hides the header from vmap, which would batch it within a condition.
    results = jax.jit(lambda *arrays: call(header, *arrays))(*arrays)
    return results[0] if len(launch.results) == 1 else tuple(results[: len(launch.results)])


@intrinsic
def _words(typing: Any, address: Any) -> Any:
    """View an address as a pointer to 64-bit words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], _WORD.as_pointer())

    return types.CPointer(_I64)(_I64), emit


@intrinsic
def _call(typing: Any, function: Any, fields: Any) -> Any:
    """Call the C function at an address with a pointer to a struct of words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        struct = cgutils.alloca_once_value(builder, values[1])
        kind = ir.FunctionType(_WORD, [struct.type]).as_pointer()
        return builder.call(builder.inttoptr(values[0], kind), [struct])

    return _I64(_I64, types.UniTuple(_I64, len(fields))), emit


@intrinsic
def _add(typing: Any, job: Any, field: Any, amount: Any) -> Any:
    """Atomically add to a word of a job's record, and return its old value."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot = builder.gep(builder.inttoptr(values[0], _WORD.as_pointer()), [values[1]])
        return builder.atomic_rmw("add", slot, values[2], "seq_cst")

    return _I64(_I64, _I64, _I64), emit


@numba.extending.register_jitable
def _drain(job: int) -> None:
    """Run unclaimed parts. A late thread finds none, and so never reads the expired frame."""
    record = _words(job)
    while True:
        part = _add(job, _CLAIMED, 1)
        if part >= record[_PARTS]:
            return
        _add(job, _FAILED, _call(record[_RUN], (record[_FRAME], record[_FIRST] + part)))
        _add(job, _DONE, 1)


@numba.extending.register_jitable
def _release(job: int) -> None:
    if _add(job, _OWNERS, -1) == 1:
        _free(job)


def _help(job: int) -> None:
    _drain(job)
    _release(job)


@numba.extending.register_jitable
def _run_stage(frame: int, run: int, helper: int, stage: int, parts: int, helpers: int) -> int:
    """Return the number of failures."""
    api, context = _words(frame + FRAME_API)[0], _words(frame + FRAME_CONTEXT)[0]
    job = _calloc(_RECORD_WORDS, 8)
    if not job:
        return 1
    record = _words(job)
    record[_FRAME], record[_RUN], record[_PARTS] = frame, run, parts
    record[_FIRST], record[_OWNERS] = stage << STAGE_BITS, max(helpers, 0) + 1
    for _ in range(helpers):
        if _call(_words(api + API_SCHEDULE)[0], (SCHEDULE_ARGS_SIZE, 0, context, helper, job)):
            _release(job)  # XLA has no pool
    _drain(job)
    while _add(job, _DONE, 0) < parts:  # only waits for parts that are running
        _yield()
    failed = record[_FAILED]
    _release(job)
    return failed


def _handle(request: Any) -> int:
    """Return 0 or an XLA error."""
    frame, run, helper, message = request[0], request[1], request[2], request[3]
    extension = _words(frame + FRAME_EXTENSION)[0]
    if extension and _words(extension + EXTENSION_TYPE)[0] & 0xFFFF_FFFF == METADATA_EXTENSION:
        _words(_words(extension + EXTENSION_METADATA)[0] + METADATA_VERSION)[0] = FFI_MINOR << 32
        return 0
    api = _words(frame + FRAME_API)[0]
    header = _words(_words(_words(_words(frame + FRAME_OPERANDS)[0])[0] + BUFFER_DATA)[0])
    if header[_OUTPUT_BYTES] >= 2 * _HUGE_PAGE:  # as NumPy does: page faults outweigh a fast kernel
        out = _words(_words(_words(frame + FRAME_RESULTS)[0])[0] + BUFFER_DATA)[0]
        _madvise(out + -out % _HUGE_PAGE, header[_OUTPUT_BYTES] - -out % _HUGE_PAGE, _MADV_HUGEPAGE)
    failed = 0
    for stage in range(header[_STAGES]):
        parts = header[header[_FIRST_STAGE] + stage]
        failed = _run_stage(frame, run, helper, stage, parts, min(header[_THREADS], parts) - 1)
        if failed:
            break
    if failed:
        return _call(
            _words(api + API_CREATE_ERROR)[0], (ERROR_ARGS_SIZE, 0, message, INTERNAL_ERROR)
        )
    return 0


_HELPER = cached(lambda cache: numba.cfunc(types.void(_I64), cache=cache)(_help))
_HANDLER = cached(lambda cache: numba.cfunc(_I64(types.CPointer(_I64)), cache=cache)(_handle))


def _part_runner(compiled: Any) -> Any:
    """A C function that runs one part of a kernel on a call frame, and returns 1 if it raised."""
    arrays, *others, _ = argtypes = compiled.signature.args
    scalars = [kind for kind in others if not isinstance(kind, types.Array)]
    outs = others[len(scalars) :]
    entry = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)

    @intrinsic
    def run(typing: Any, frame: Any, part: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def read(address: Any, offset: int, kind: Any = _WORD) -> Any:
                place = builder.add(address, _WORD(offset))
                return builder.load(builder.inttoptr(place, kind.as_pointer()), align=4)

            def view(buffer: Any, kind: Any) -> Any:
                shape = [read(read(buffer, BUFFER_DIMS), 8 * axis) for axis in range(kind.ndim)]
                strides = [_WORD(kind.dtype.bitwidth // 8)]
                for length in reversed(shape[1:]):
                    strides.insert(0, builder.mul(strides[0], length))
                array = context.make_array(kind)(context, builder)
                data = builder.inttoptr(read(buffer, BUFFER_DATA), array.data.type)
                populate_array(array, data, shape, strides, strides[-1], meminfo=None)
                return array._getvalue()

            def scalar(kind: Any) -> Any:
                if isinstance(kind, types.BaseTuple):
                    return context.make_tuple(builder, kind, [scalar(item) for item in kind])
                return read(header, 8 * next(words), context.get_value_type(kind))

            operands, results = read(values[0], FRAME_OPERANDS), read(values[0], FRAME_RESULTS)
            header, words = read(read(operands, 0), BUFFER_DATA), itertools.count(_SCALARS)
            inputs = [view(read(operands, 8 * k), kind) for k, kind in enumerate(arrays, 1)]
            arguments = [context.make_tuple(builder, arrays, inputs), *map(scalar, scalars)]
            arguments += [view(read(results, 8 * k), kind) for k, kind in enumerate(outs)]
            arguments.append(values[1])
            returns = compiled.signature.return_type
            kind = context.call_conv.get_function_type(returns, argtypes).as_pointer()
            callee = builder.inttoptr(_WORD(entry), kind)
            status, _ = context.call_conv.call_function(
                builder, callee, returns, argtypes, arguments
            )
            return builder.zext(status.is_error, _WORD)

        return _I64(_I64, _I64), emit

    return numba.cfunc(_I64(types.CPointer(_I64)))(lambda request: run(request[0], request[1]))


_registering = threading.Lock()
_targets: dict[str, tuple[Any, ...]] = {}


def _target(compiled: Any) -> str:
    """Register a kernel with XLA, once, under a name that is the same in every process."""
    name = f"arrstats_{compiled.fndesc.qualname}"
    with _registering:
        if name not in _targets:
            run = _part_runner(compiled)
            main, rest = (
                _HANDLER.address,
                (run.address, _HELPER.address, ctypes.addressof(_MESSAGE)),
            )
            handler = numba.cfunc(_I64(_I64))(lambda frame: _call(main, (frame,) + rest))  # noqa: RUF005
            capsule = jax.ffi.pycapsule(ctypes.c_void_p(handler.address))
            jax.ffi.register_ffi_target(name, capsule, platform="cpu")
            _targets[name] = compiled, run, handler  # keeps the machine code alive
    return name
