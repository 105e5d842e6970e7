"""Helpers for the innermost loops of kernels."""

from typing import cast

import numba

from unbraid.core.kernels import Function


def inlined(function: Function) -> Function:
    """Like `subkernel`, but pasted into its caller and with no reference counts on its arrays.

    Counting costs two atomic operations per array and call, often more than the call's own work.
    The function may not allocate.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(forceinline=True, _nrt=False, **options)(function))
