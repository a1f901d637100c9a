"""The tables of docs/benchmarks.md and of the README."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean, median

from catalog import SIMULATIONS
from figures import FIGURES, TABLES, Figure
from predictions import KINDS
from record import Record, Run

VARIANTS = ("default", "parallel", "sweeps")

Row = Sequence[str]


def table(header: Row, rows: Iterable[Row]) -> str:
    lines = [f"| {' | '.join(row)} |".replace("  ", " ") for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def origin_of(run: Run) -> str:
    return f"{run.gpu}, {run.systole}"


def runs_table(record: Record) -> str:
    rows = {
        origin_of(run): [origin_of(run), run.device, run.cuda, *(f"{peak:g}" for peak in run.ceilings.values())]
        for run in record.runs
        if run.ceilings
    }
    return table(["GPU, Systole", "Device", "CUDA", "Copy, GB/s", "f32 TFMA/s", "f64 TFMA/s"], rows.values())


def figures_table(record: Record, figures: list[Figure]) -> str:
    rows = []
    for figure in figures:
        if run := record.run_of.get(figure.name):
            value, beside = run.figures[figure.name]
            rows.append([f"`{figure.name}`", f"{value:g}", figure.unit, figure.work, beside, origin_of(run)])
        else:
            rows.append([f"`{figure.name}`", "Not measured", figure.unit, figure.work, "", ""])
    return table(["Benchmark", "Figure", "Unit", "Work", "Beside it", "GPU, Systole"], rows)


def speedup_of(record: Record, name: str) -> float:
    return record.speeds(name)["default"] / record.speeds(name)["parallel"]


def simulations_row(record: Record) -> Iterator[Row]:
    """Each program counts once in the mean. There is no row unless all have been measured."""
    names = [name for simulation in SIMULATIONS for name in simulation.cases]
    if all(name in record.run_of for name in names):
        mean = geometric_mean(geometric_mean(speedup_of(record, name) for name in s.cases) for s in SIMULATIONS)
        speedups = [speedup_of(record, name) for name in names]
        yield [
            f"{len(SIMULATIONS)} simulations as applications write them",
            f"{mean:.1f} times as fast as one thread for each cell (geometric mean), "
            f"from {min(speedups):.2f} to {max(speedups):.1f}",
            " and ".join(sorted({record.run_of[name].gpu for name in names})),
        ]


# Each result is a format of the figure's value, and of its benchmark's speeds.
HEADLINES = {
    "conv-vs-npp": ("Filters from 2 x 2 to 20 x 20 in f32", "{:.1f} times as fast as NPP (geometric mean)"),
    "sweep-suite": (
        "One sweep of each of 15 stencils in 2D and 3D, in f32 and f64",
        "{:.0%} of the roofline (geometric mean)",
    ),
    "steps-2d5pt-f32": (
        "240 time steps of a 5-point stencil in f32",
        "{:.0f} GCell/s, against {sweeps:.0f} for one step in each pass",
    ),
    "harris-f32": (
        "Harris corners, written as three nests",
        "{:.0f} GCell/s, against {parallel:.0f} for a plain kernel for each nest",
    ),
    "idr-vs-cublas": (
        "IDR(4) on a 3D grid, written as plain loops",
        "{:.1f} times as fast as the same solver on cuBLAS",
    ),
    "layer-vs-cudnn": ("A 3 x 3 convolution layer in f16, with the `tensor` clause", "{:.0%} of cuDNN's speed"),
}


def headlines_table(record: Record) -> str:
    rows = [
        [loop, result.format(record.value(name), **record.speeds(name)), record.run_of[name].gpu]
        for name, (loop, result) in HEADLINES.items()
        if name in record.run_of
    ]
    return table(["Loop", "Result", "GPU"], [*simulations_row(record), *rows])


def errors_of(record: Record, name: str) -> dict[str, tuple[float, str]]:
    """Predicted over measured speed, and the kind of kernel, for each variant that differs from the default."""
    benchmark = FIGURES[name].benchmark
    predictions, speeds = record.run_of[name].predictions.get(benchmark, {}), record.speeds(name, benchmark)
    return {
        variant: (predicted[0] / speeds[variant], predicted[1])
        for variant, predicted in predictions.items()
        if variant in VARIANTS and variant in speeds and (variant == "default" or predicted != predictions["default"])
    }


def errors_table(record: Record) -> str:
    rows = []
    for gpu in sorted({run.gpu for run in record.runs}):
        errors = [e for name, run in record.run_of.items() if run.gpu == gpu for e in errors_of(record, name).values()]
        for kind in (*KINDS, "All of these"):
            if ratios := [ratio for ratio, own in errors if kind == own or kind not in KINDS]:
                spread = [f"{value:.2f}" for value in (geometric_mean(ratios), min(ratios), max(ratios))]
                rows.append([kind, gpu, str(len(ratios)), f"{median(abs(r - 1) for r in ratios):.0%}", *spread])
    header = ["Kernels", "GPU", "Figures", "Median error", "Predicted over measured: geometric mean", "Least", "Most"]
    return table(header, rows)


def all_tables(record: Record) -> dict[str, str]:
    return {
        **{name: figures_table(record, figures) for name, figures in TABLES.items()},
        "runs": runs_table(record),
        "errors": errors_table(record),
        "headlines": headlines_table(record),
    }
