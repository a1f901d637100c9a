"""Heat in a plate, on the arrays of NumPy, CuPy or PyTorch."""

import sys
from typing import Any

from . import _plate  # type: ignore[attr-defined]

SystoleError = _plate.SystoleError


def stream_of(array: Any) -> int:
    """The stream on which the array's library is working. Zero is CUDA's default one."""
    if getattr(array, "is_cuda", False):
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)
    if "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
        return int(sys.modules["cupy"].cuda.get_current_stream().ptr)
    return 0


def diffuse(u: Any, spare: Any, steps: int) -> None:
    """Takes 2 * steps Jacobi sweeps of `u`, in place. Both are contiguous float32 grids, with the same edges."""
    _plate.diffuse(stream_of(u), u, spare, steps)
