"""The published figures: what each means, in which table it stands, and how it follows from a run's results."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

import catalog
from catalog import AGAINST_LIBRARIES, BENCHMARKS, FILTERS, SUITE, Benchmark
from record import Run, rounded
from results import Results

LIBRARIES = {"npp": "NPP", "cudnn": "cuDNN", "cublas": "cuBLAS", "cub": "CUB", "halide": "Halide"}

Value = tuple[float, str]  # and what stands beside it
Measure = Callable[[Results], Value]  # It raises KeyError if a measurement is missing.


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    work: str
    measure: Measure | None = None  # none for those of `tuning report`
    benchmark: str = ""  # if it rests on one


def giga(rate: float) -> str:
    return f"{rounded(rate / 1e9):g}"


def rate_of(results: Results, benchmark: Benchmark, build: str = "default") -> float:
    """`build` is a variant or a peer."""
    return {**results.rates[benchmark.name], **results.peers.get(benchmark.name, {})}[build]


def speed(name: str, work: str, baselines: tuple[str, ...] = ("parallel", "sweeps")) -> Figure:
    def measure(results: Results) -> Value:
        rates, peers = results.rates[name], results.peers.get(name, {})
        others = [f"`{variant}` {giga(rates[variant])}" for variant in baselines if variant in rates]
        others += [f"{library} {giga(peers[peer])}" for peer, library in LIBRARIES.items() if peer in peers]
        return rates["default"] / 1e9, ", ".join(others)

    return Figure(name, "GCell/s", work, measure, name)


def ratio(ours: float, theirs: float) -> Value:
    return ours / theirs, f"{giga(ours)} against {giga(theirs)} GCell/s"


def over_parallel(name: str, work: str, benchmark: str = "") -> Figure:
    def measure(results: Results) -> Value:
        rates = results.rates[benchmark or name]
        return ratio(rates["default"], rates["parallel"])

    return Figure(name, "times `parallel`", work, measure, benchmark or name)


def over_loop(other: Benchmark, benchmark: Benchmark, results: Results) -> Value:
    return ratio(rate_of(results, benchmark), rate_of(results, other))


def over_peer(peer: str, benchmark: Benchmark, results: Results) -> Value:
    return ratio(rate_of(results, benchmark), rate_of(results, benchmark, peer))


def in_flops(benchmark: Benchmark, results: Results) -> Value:
    ours, theirs = rate_of(results, benchmark), rate_of(results, benchmark, benchmark.peers[0])
    flops = 2 * benchmark.loop.taps / 1e3
    return ours / theirs, f"{giga(ours * flops)} against {giga(theirs * flops)} TFLOP/s"


def in_time(benchmark: Benchmark, results: Results) -> Value:
    ours, theirs = (benchmark.cells / rate_of(results, benchmark, build) for build in ("default", benchmark.peers[0]))
    scale, unit = (1e3, "ms") if ours > 1e-3 else (1e6, "microseconds")
    return theirs / ours, f"{rounded(ours * scale):g} against {rounded(theirs * scale):g} {unit}"


def in_iterations(benchmark: Benchmark, results: Results) -> Value:
    ours, theirs = rate_of(results, benchmark), rate_of(results, benchmark, "cublas")
    times = " against ".join(f"{benchmark.cells / benchmark.loop.steps / rate * 1e3:.3g}" for rate in (ours, theirs))
    return ours / theirs, f"{times} ms; {ours / results.roofline(benchmark):.2f} of the roofline"


def share_of_fmas(benchmark: Benchmark, results: Results) -> Value:
    fmas, peak = rate_of(results, benchmark) * benchmark.loop.taps, results.fmas[benchmark.loop.element]
    return fmas / peak, f"{fmas / 1e12:.1f} of {peak / 1e12:.1f} TFMA/s"


def share_of_copy(benchmark: Benchmark, results: Results) -> Value:
    """A step reads and writes each cell once, as a copy does."""
    copy = results.copied_bytes / (catalog.BYTES[benchmark.loop.element] * benchmark.loop.channels)
    rates = results.rates[benchmark.name]
    others = ", ".join(f"`{variant}` {rates[variant] / copy:.2f}" for variant in ("parallel", "sweeps"))
    return rates["default"] / copy, f"{giga(rates['default'])} GCell/s; {others}"


def of_one(name: str, unit: str, work: str, how: Callable[[Benchmark, Results], Value], benchmark: Benchmark) -> Figure:
    return Figure(name, unit, work, partial(how, benchmark), benchmark.name)


def product(name: str, work: str) -> Figure:
    benchmark = AGAINST_LIBRARIES[name]
    return of_one(name, f"of {LIBRARIES[benchmark.peers[0]]}", work, in_flops, benchmark)


def mean_of(ratios: list[float]) -> Value:
    return geometric_mean(ratios), f"From {min(ratios):.2f} to {max(ratios):.2f}"


def filters_over_npp(results: Results) -> Value:
    return mean_of([rate_of(results, b) / rate_of(results, b, "npp") for b in FILTERS.values()])


def suite_share(results: Results) -> Value:
    return mean_of([rate_of(results, b) / results.roofline(b) for b in SUITE])


def suite_worst(results: Results) -> Value:
    speedup, name = min((rate_of(results, b) / rate_of(results, b, "parallel"), b.name) for b in SUITE)
    return speedup, f"`{name}`"


def speedups_of(programs: list[catalog.Program], results: Results) -> dict[str, float]:
    rates = {name: results.rates[name] for program in programs for name in program.cases}
    return {name: rate["default"] / rate["parallel"] for name, rate in rates.items()}


def random_mean(size: str, results: Results) -> Value:
    return mean_of([by for name, by in speedups_of(catalog.RANDOM_PROGRAMS, results).items() if name.endswith(size)])


def worst_of_all(results: Results) -> Value:
    speedups = speedups_of([*catalog.SIMULATIONS, *catalog.IMAGE_PIPELINES, *catalog.RANDOM_PROGRAMS], results)
    speedups = {name: by for name, by in speedups.items() if not name.endswith("-small")}
    name = min(speedups, key=speedups.__getitem__)
    return speedups[name], f"`{name}`; {sum(by < 0.95 for by in speedups.values())} of {len(speedups)} are under 0.95"


OVER_NPP = partial(over_peer, "npp")
TABLES = {
    "simulations": [
        (over_parallel if simulation.in_ratios else speed)(name, work)
        for simulation in catalog.SIMULATIONS
        for name, work in simulation.cases.items()
    ],
    "images": [speed(name, work) for program in catalog.IMAGE_PIPELINES for name, work in program.cases.items()],
    "random": [
        *(
            Figure(
                f"random-{size}",
                "times `parallel`",
                f"100 loops on {size} grids, geometric mean",
                partial(random_mean, size),
            )
            for size in ("large", "small")
        ),
        Figure(
            "worst-vs-parallel", "times `parallel`", "The least on large grids, and in the programs above", worst_of_all
        ),
    ],
    "sweeps": [
        speed("conv3-f32", "3 x 3 filter with run-time weights and a clamped border"),
        *(speed(f"conv{k}-f32", f"The same, {k} x {k}") for k in catalog.CUDNN_WINDOWS[1:]),
        Figure(
            "conv-vs-npp",
            "times NPP",
            "Those filters from 2 x 2 to 20 x 20 against `nppiFilterBorder`, geometric mean",
            filters_over_npp,
        ),
        of_one(
            "conv7-odd-pitch",
            "of `conv7-f32`",
            "7 x 7 on 8193 x 8193, where rows are not aligned",
            partial(over_loop, FILTERS[7]),
            catalog.ODD_PITCH,
        ),
        Figure("sweep-suite", "of the roofline", "One sweep of each stencil of the suite, geometric mean", suite_share),
        Figure("sweep-worst", "times `parallel`", "The stencil of the suite that gains least", suite_worst),
        of_one("gauss5-u8-vs-npp", "times NPP", "5 x 5 integer Gaussian on 8-bit RGB", OVER_NPP, catalog.GAUSS),
        of_one("median3-u8-vs-npp", "times NPP", "3 x 3 median on 8-bit grey", OVER_NPP, catalog.MEDIAN),
    ],
    "time-loops": [
        speed("steps-2d5pt-f32", "240 steps of a 5-point star"),
        speed("steps-2d5pt-f32-2048", "The same on 2048 x 2048"),
        speed("steps-2d5pt-f32-512", "The same on 512 x 512"),
        speed("steps-2d5pt-f64", "240 steps of a 5-point star"),
        speed("steps-2d9pt-f64", "240 steps of a star of radius 2"),
        speed("steps-box3-f64", "240 steps of a 3 x 3 box"),
        speed("steps-2d25pt-f64", "240 steps of a 5 x 5 box"),
        speed("steps-3d7pt-f32", "240 steps of a 7-point star in 3D"),
        speed("steps-3d7pt-f64", "The same in f64"),
        speed("steps-3d27pt-f64", "240 steps of a 3 x 3 x 3 box"),
        speed("harris-f32", "Harris corners as three nests, with five intermediates in `scratch()`"),
        speed("wave3d-r4-f32", "100 steps of acoustic leapfrog in place, with 25 points and a velocity field"),
        speed("fdtd2d-f64", "240 steps of three staggered fields, updated in place"),
        of_one(
            "lbm-d2q9",
            "of a copy",
            "240 steps of D2Q9 lattice Boltzmann in f32 on 4096 x 4096 structs, with the conversions of layout",
            share_of_copy,
            catalog.LATTICE,
        ),
    ],
    "recurrences": [
        speed("sat-f32", "Summed-area table, with `fp(reassociate)`"),
        of_one(
            "scan-vs-cub",
            "times CUB",
            "Inclusive prefix sum of 2^26 `int`, against `cub::DeviceScan`",
            partial(over_peer, "cub"),
            catalog.PREFIX_SUM,
        ),
        of_one(
            "residual-overhead",
            "of the sweep alone",
            "A 5-point sweep in f32 that returns its largest change",
            partial(over_loop, catalog.JACOBI),
            catalog.RESIDUAL,
        ),
        over_parallel("iir-vs-parallel", "Second-order recursive filter along rows, in f32", "iir"),
        speed("seidel-f64", "20 Gauss-Seidel sweeps", baselines=()),
        *(
            of_one(f"{name}-vs-cublas", "times cuBLAS", f"An iteration of {work}", in_iterations, BENCHMARKS[name])
            for name, work in (
                ("cg", "conjugate gradients on Poisson's equation, in f64"),
                ("idr", "IDR(4) on convection-diffusion, in f64"),
            )
        ),
    ],
    "products": [
        of_one(
            "dgemm-fma",
            "of the FMA peak",
            "4096-cubed product in f64, without tensor cores",
            share_of_fmas,
            catalog.DGEMM,
        ),
        product("dgemm-vs-cublas", "The same with `tensor`"),
        product("sgemm-vs-cublas", "4096-cubed product in f32, without tensor cores"),
        product("hgemm-vs-cublas", "4096-cubed product in f16 with f32 sums and `tensor`"),
        product("hgemm-odd-vs-cublas", "The same, 4095-cubed, where rows are not aligned"),
        product(
            "layer-vs-cudnn", "3 x 3 NHWC layer in f16 with bias, ReLU and `tensor`; 64 x 56 x 56, 256 channels to 256"
        ),
        speed("depthwise-f32", "7 x 7 depthwise layer, NCHW, 64 x 256 x 56 x 56"),
        speed("depthwise-f32-14", "The same on 256 x 1024 x 14 x 14"),
        speed(
            "conv17-f16-tensor",
            "17 x 17 filter with a clamped border on 8192 x 8192 in f16, with `tensor`",
            baselines=(),
        ),
    ],
    "calls": [
        of_one(name, unit, work, in_time, BENCHMARKS[name])
        for name, unit, work in (
            ("call-vs-launch", "of an empty kernel's launch rate", "64 x 64 on device pointers, in batches of 10,000"),
            ("host-vs-memcpy", "times one `cudaMemcpy` each way", "8192 x 8192 on pageable host pointers, end to end"),
        )
    ],
    "tuning": [
        Figure(
            "tuned-vs-exhaustive",
            "of the best candidate",
            "[The tuner](tuning.md)'s pick after a tenth of the trials: the worst of five loops",
        ),
        Figure(
            "default-vs-tuned",
            "of the tuned speed",
            "The cost model's pick: the geometric mean of 7 filters and 11 pipelines, at the sizes above",
        ),
    ],
}
FIGURES = {figure.name: figure for table in TABLES.values() for figure in table}


def figures_in(results: Results) -> dict[str, Value]:
    """Those whose benchmarks have all been measured, and have given the right results."""
    values, checked = {}, results.checked()
    for figure in FIGURES.values():
        with suppress(KeyError):
            if figure.measure:
                value, beside = figure.measure(checked)
                values[figure.name] = rounded(value), beside
    return values


def run_of(results: Results, systole: str, predictions: dict[str, dict[str, Value]]) -> Run:
    run = Run(results.device, systole, results.cuda, flags=results.flags["default"], figures=figures_in(results))
    run.failures = [f"{name}: {failure}" for name, failure in results.failures]
    peaks = {name: results.fmas[real] / 1e12 for name, real in catalog.REALS.items()}
    run.ceilings = {name: rounded(value) for name, value in {"copy": results.copied_bytes / 1e9, **peaks}.items()}
    for name, rates in results.checked().rates.items():
        speeds = {**rates, **results.peers.get(name, {})}
        run.speeds[name] = {build: rounded(rate / 1e9, 4) for build, rate in speeds.items()}
        if name in predictions:
            run.predictions[name] = {v: (rounded(cells, 4), kind) for v, (cells, kind) in predictions[name].items()}
    return run
