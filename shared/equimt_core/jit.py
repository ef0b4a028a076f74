"""Compilation of numba kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _FastLoadCache(FunctionCache):
    """A function cache that skips numba's import of its whole compiler, which takes 0.3 s.

    A kernel that allocates no memory runs without those modules.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate `function` as a numba kernel that compiles on first use and releases the GIL.

    A kernel cannot allocate memory: the caller passes in all arrays.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    compiled: Any = numba.njit(**options)(function)
    # The cache is in the package directory or, if that is read-only, in the user's cache directory.
    with suppress(RuntimeError):  # Neither directory is writable.
        compiled._cache = _FastLoadCache(function)
    return compiled
