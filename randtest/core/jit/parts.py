"""What kernels are made of. numba is imported only when one of them is compiled."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

from randtest.core.jit.values import Value

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class Routine:
    """A Python function that kernels can call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        return numba.njit(self.function, no_cpython_wrapper=True, **OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_


class Intrinsic:
    """A function that only kernels can call, and that writes LLVM's instructions itself.

    It is given its arguments as Values, an array as a pointer to its data.
    """

    def __init__(self, function: Callable[..., Any], returns: str, takes: tuple[str, ...]) -> None:
        self.function, self.returns, self.takes = function, returns, takes

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"only a kernel can call {self.function.__name__}")

    @cached_property
    def _numba_type_(self) -> Any:
        from numba import types
        from numba.core.registry import cpu_target
        from numba.extending import lower_builtin, type_callable

        def kind_of(name: str, given: Any) -> Any:
            if name == "array" or (name == "unsigned" and given in types.unsigned_domain):
                return given
            return types.uint64 if name == "unsigned" else getattr(types, name)

        def resolve(*given: Any) -> Any:
            return getattr(types, self.returns)(*map(kind_of, self.takes, given))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, it).data if name == "array" else it
                for name, kind, it in zip(self.takes, signature.args, arguments, strict=True)
            ]
            result = self.function(*(Value(builder, value) for value in values))
            return result.value if result else context.get_dummy_value()

        # numba passes the arguments one by one only if the signature names them.
        vars(resolve)["__signature__"] = inspect.signature(self.function)
        type_callable(self.function)(lambda _context: resolve)
        lower_builtin(self.function, types.VarArg(types.Any))(generate)
        cpu_target.target_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self.function)


def intrinsic(returns: str, *takes: str) -> Callable[[Callable[..., Any]], Intrinsic]:
    """Types have numba's names. An "array" is any, and an "unsigned" keeps its width."""
    return lambda function: Intrinsic(function, returns, takes)
