"""Run plain Python functions as machine code, without paying for numba at every start.

Importing numba and opening its own cache takes longer than planning a small drawing. So numba
compiles each kernel once, and later runs load the cached object code with llvmlite alone.

A kernel takes arrays (C-contiguous), ints, floats and named tuples of those, and returns a
number or nothing. It may call other plain functions and `math`. It cannot allocate: pass it
its scratch arrays. `DTND_INTERPRET=1` runs kernels as Python, with bounds checks and tracebacks.
"""

import ctypes
import functools
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from dtnd.files.disk import cached_bytes

P = ParamSpec("P")
R = TypeVar("R")

_ENTRY = "dtnd_kernel"
_Word = ctypes.c_ssize_t
# By numba's names. A null pointer reads as None.
_RESULT_TYPES: dict[bytes, Any] = {
    b"none": ctypes.c_void_p,
    b"bool": ctypes.c_bool,
    b"int32": ctypes.c_int32,
    b"int64": ctypes.c_int64,
    b"float32": ctypes.c_float,
    b"float64": ctypes.c_double,
}


before_compiling: ContextVar[Callable[[], None] | None] = ContextVar("announce", default=None)
_rehearsed: ContextVar[dict[Any, Any] | None] = ContextVar("rehearsed", default=None)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` at its first call, once for each set of argument types."""
    if os.environ.get("DTND_INTERPRET"):
        return function
    source = cast(FunctionType, function)
    entries: dict[tuple[object, ...], Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        kinds: list[object] = []
        words: list[object] = []
        _flatten(arguments, kinds, words)
        signature = tuple(kinds)
        if signature not in entries:
            if (calls := _rehearsed.get()) is not None:
                calls[source, signature] = arguments
                return source(*arguments)
            entries[signature] = _load(_object_code(source, arguments, signature))
        entry, result_type = entries[signature]
        result, exception = result_type(), ctypes.c_void_p()
        # Numba's convention: a status comes back, and -2 is how it returns None.
        if entry(ctypes.byref(result), ctypes.byref(exception), *words) not in (0, -2):
            raise RuntimeError(f"{source.__name__} raised; set DTND_INTERPRET=1 to see where")
        return result.value

    call.python = function  # type: ignore[attr-defined]
    return cast(Callable[P, R], call)


def compile_in_reverse(work: Callable[[], object]) -> None:
    """Do a little work with its kernels as Python, then compile them from the last to the first.

    Another process, which compiles them as it comes to them, is met half way.
    """
    calls: dict[Any, Any] = {}
    token = _rehearsed.set(calls)
    try:
        work()
    finally:
        _rehearsed.reset(token)
    for (source, signature), arguments in reversed(calls.items()):
        _object_code(source, arguments, signature)


def _flatten(values: tuple[Any, ...], kinds: list[object], words: list[object]) -> None:
    """Lay arguments out as numba's functions take them, and note their types."""
    for value in values:
        if isinstance(value, int | np.integer):
            kinds.append("int")
            words.append(ctypes.c_int64(int(value)))
        elif isinstance(value, float):
            kinds.append("float")
            words.append(ctypes.c_double(value))
        elif isinstance(value, tuple):
            kinds.append((type(value).__name__, len(value)))
            _flatten(value, kinds, words)
        else:
            array = np.asarray(value)
            if not array.flags.c_contiguous:
                raise TypeError("a kernel's arrays must be C-contiguous")
            kinds.append((array.dtype.str, array.ndim))
            header = (0, 0, array.size, array.itemsize, array.ctypes.data)
            words.extend(map(_Word, header + array.shape + array.strides))


def _names(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals that a function uses, with kernels unwrapped."""
    for name in function.__code__.co_names:
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, getattr(value, "python", value)


def _fingerprint(function: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    """Everything that the machine code depends on: the code, its callees and their constants."""
    seen.add(function)
    code = function.__code__
    yield code.co_code, code.co_consts, code.co_names, function.__defaults__
    for _, value in _names(function):
        if isinstance(value, FunctionType):
            if value not in seen:
                yield from _fingerprint(value, seen)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | tuple):
            yield value


@functools.cache
def _toolchain() -> tuple[object, ...]:
    import llvmlite

    # Reading the file that holds numba's version is far quicker than importing either way to it.
    numba_version = Path(find_spec("numba").origin).with_name("_version.py")  # type: ignore[union-attr,arg-type]
    sources = numba_version.read_bytes(), Path(__file__).read_bytes()
    return sys.version, llvmlite.__version__, _target_machine().triple, sources


def _object_code(function: FunctionType, arguments: tuple[Any, ...], signature: object) -> bytes:
    fields = [getattr(argument, "_fields", ()) for argument in arguments]
    recipe = repr((_toolchain(), signature, fields, list(_fingerprint(function, set()))))
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:24]
    name = f"kernels/{function.__name__}-{digest}.o"
    return cached_bytes(name, lambda: _compile(function, arguments))


def _compile(function: FunctionType, arguments: tuple[Any, ...]) -> bytes:
    """The name of the result's type on a line of its own, and then an object file."""
    if announce := before_compiling.get():
        announce()
    import llvmlite.binding as llvm
    import numba

    def type_of(value: Any) -> Any:
        if isinstance(value, int | np.integer):
            return numba.int64
        if isinstance(value, float):
            return numba.float64
        if isinstance(value, tuple):
            return numba.types.BaseTuple.from_types([type_of(v) for v in value], type(value))
        array = np.asarray(value)
        return numba.types.Array(numba.from_dtype(array.dtype), array.ndim, "C")

    dispatcher = _jitted(function)
    types = tuple(map(type_of, arguments))
    dispatcher.compile(types)
    result = str(numba.types.unliteral(dispatcher.overloads[types].signature.return_type)).encode()
    if result not in _RESULT_TYPES:
        raise TypeError(f"{function.__name__} must return one number or nothing, not {result!r}")
    module = llvm.parse_assembly(dispatcher.inspect_llvm(types))
    module.get_function(dispatcher.overloads[types].fndesc.llvm_func_name).name = _ENTRY
    for needed in module.functions:
        if needed.is_declaration and needed.name.startswith(("numba_", "NRT_", "Py")):
            raise TypeError(f"{function.__name__} needs numba's runtime for {needed.name}")
    return result + b"\n" + bytes(_target_machine().emit_object(module))


@functools.cache
def _jitted(function: FunctionType) -> Any:
    """A numba copy of a function, in which its callees are numba copies too."""
    import numba

    scope = dict(function.__globals__)
    scope.update(
        (name, _jitted(value)) for name, value in _names(function) if type(value) is FunctionType
    )
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__)
    dispatcher = numba.njit(
        copy, _nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    # Left alone, numba compiles a callee again for each constant that it is called with.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: template(
        tuple(map(numba.types.unliteral, types)), named
    )
    return dispatcher


def _target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)


def _load(compiled: bytes) -> tuple[Any, Any]:
    """The entry point, and the type of its result."""
    import llvmlite.binding as llvm

    result, _, code = compiled.partition(b"\n")
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    entry = ctypes.CFUNCTYPE(ctypes.c_int32)(engine.get_function_address(_ENTRY))
    entry.argtypes = None  # type: ignore[assignment]
    entry.engine = engine  # type: ignore[attr-defined]  # the engine owns the code's memory
    return entry, _RESULT_TYPES[result]
