"""What --explain predicts for a benchmark. It is kept with the measurement, since the cost model changes."""

import json

import catalog
from catalog import Benchmark
from figures import FIGURES

KINDS = ("Single sweeps", "Fused kernels", "One thread for each cell", "Rooflines", "Small or unaligned arrays")
SWEEPS, FUSED, THREADS, ROOFLINES, UNSUITED = KINDS


def suits_the_model(benchmark: Benchmark) -> bool:
    """It knows nothing of the sizes at the call, and takes the grid to be large and its rows to be aligned."""
    small = benchmark.loop == catalog.FIVE_POINTS.loop and benchmark.shape != catalog.IMAGE
    return not small and benchmark.shape[0] % 2 == 0 and benchmark.shape[0] >= 32


def is_predicted(benchmark: Benchmark) -> bool:
    """Whether a figure rests on it, and it times the kernels of one region and nothing else."""
    has_figure = any(figure.benchmark == benchmark.name for figure in FIGURES.values())
    return has_figure and benchmark not in (*catalog.SOLVERS, *catalog.CALLS)


def prediction_in(explanation: str, benchmark: Benchmark) -> tuple[float, str]:
    """GCell/s, and the kind of kernel, from the output of --explain=json."""
    variant = json.loads(explanation)["regions"][0]["variants"][0]
    kernels = [kernel for kernel in variant["kernels"] if kernel["role"] == "main" and kernel["prediction"]]
    # The times of the kernels add up, apart from those with fewer axes, which run over a border or a point.
    axes = [sum(map(len, kernel["axes"].values())) for kernel in kernels]
    kernels = [kernel for kernel, count in zip(kernels, axes, strict=True) if count == max(axes)]
    first = kernels[0]
    if not suits_the_model(benchmark):
        kind = UNSUITED
    elif first["prediction"]["model"] == "roofline":
        kind = ROOFLINES
    elif first["mapping"] == "parallel":
        kind = THREADS
    else:
        kind = FUSED if len(first["lines"]) * first["schedule"].get("steps", 1) > 1 else SWEEPS
    terms = benchmark.loop.taps if first["prediction"]["unit"] == "term" else 1
    return 1e-9 / terms / sum(1 / kernel["prediction"]["speed"] for kernel in kernels), kind
