"""Turns a kernel into machine code, and machine code into a function.

Importing and starting numba takes longer than a short test. So loading uses only llvmlite, and the
few C modules of numba that its machine code calls.
"""

import builtins
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from ctypes import c_void_p
from functools import cache
from importlib import import_module, machinery, util
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from randtest.core.jit.parts import OPTIONS, Routine
from randtest.core.jit.signatures import numba_types

# The modules here that bear on the machine code.
_RECIPE = ("cache", "machine_code", "parts", "signatures", "values")
_loading = threading.Lock()


class MachineCode(NamedTuple):
    entry: str  # the symbol that Python calls
    environment: str  # the symbol of a pointer that numba's code wants to find set
    content: bytes  # an object file


def compile_kernel(kernel: Routine, signature: str) -> MachineCode:
    import numba

    dispatcher, types = numba.njit(kernel.function, nogil=True, **OPTIONS), numba_types(signature)
    dispatcher.compile(types)
    result = dispatcher.overloads[types]
    if result.environment.consts or result.library.has_dynamic_globals:
        raise TypeError(f"{kernel.function.__name__} returns an array, or uses a very large one")
    return MachineCode(
        result.fndesc.llvm_cpython_wrapper_name,
        result.fndesc.env_name,
        result.library.serialize_using_object_code()[2][0],
    )


def load(code: MachineCode) -> Callable[..., Any]:
    with _loading:
        functions, target = _runtime()
        # An engine of its own, since kernels that were compiled apart may share a symbol's name.
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.create_target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code.content))
        engine.finalize_object()
        environment = functions.Environment({})
        c_void_p.from_address(engine.get_global_value_address(code.environment)).value = id(
            environment
        )
        address = engine.get_function_address(code.entry)
    function: Callable[..., Any] = functions.make_function(
        sys.modules[__name__], "kernel", "", address, environment, (engine,)
    )
    return function


@cache
def platform() -> bytes:
    """A digest of all, apart from its source, that a kernel's machine code depends on."""
    _runtime()
    settings = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    settings.pop("NUMBA_CACHE_DIR", None)
    facts = (
        [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _RECIPE],
        sorted(settings.items()),
        (machinery.EXTENSION_SUFFIXES, np.__version__, llvm.llvm_version_info),
        (_numba_folder() / "_version.py").read_bytes(),
        (llvm.get_process_triple(), llvm.get_host_cpu_name()),
        llvm.get_host_cpu_features().flatten(),
    )
    return hashlib.sha256(repr(facts).encode()).digest()


@cache
def _runtime() -> tuple[Any, Any]:
    """Gives LLVM the symbols that numba would. Returns numba's maker of functions, and a target."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    functions, memory = _c_module("_dynfunc"), _c_module("core.runtime._nrt_python")
    memory.memsys_use_cpython_allocator()
    symbols = {"_Py_NoneStruct": id(None)}
    for name, address in (_c_module("_helperlib").c_helpers | functions.c_helpers).items():
        symbols[f"numba_{name}"] = address
    for name, address in memory.c_helpers.items():
        symbols[name if name.startswith("_") else f"NRT_{name}"] = address
    for value in vars(builtins).values():
        if isinstance(value, type) and issubclass(value, BaseException):
            symbols[f"PyExc_{value.__name__}"] = id(value)
    for name, address in symbols.items():
        llvm.add_symbol(name, address)
    return functions, llvm.Target.from_triple(llvm.get_process_triple())


def _c_module(name: str) -> Any:
    full_name = f"numba.{name}"
    if "numba" in sys.modules:
        return import_module(full_name)
    folder = _numba_folder().joinpath(*name.split(".")[:-1])
    spec = machinery.PathFinder.find_spec(full_name, [str(folder)])
    assert spec, f"numba has no {name}"
    module = util.module_from_spec(spec)
    sys.modules.pop(full_name, None)  # so that numba, if it is imported later, finds all as usual
    return module


def _numba_folder() -> Path:
    spec = util.find_spec("numba")
    assert spec and spec.origin, "numba is not installed"
    return Path(spec.origin).parent
