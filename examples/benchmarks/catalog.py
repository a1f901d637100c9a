"""The benchmarks: which loop, with which macros, at which size, beside which libraries."""

import math
import re
from dataclasses import dataclass, replace

import random_loops

IMAGE = (8192, 8192)
VOLUME = (512, 512, 512)
BYTES = {"float": 4, "double": 8, "_Float16": 2, "int": 4, "uint8_t": 1}
REALS = {"f32": "float", "f64": "double"}
CUDNN_WINDOWS = (3, 5, 7, 9, 13, 17)


@dataclass(frozen=True)
class Loop:
    """loops/FUNCTION.cpp, compiled with some macros."""

    name: str
    function: str
    defines: tuple[str, ...]
    element: str
    taps: int  # or, where there is no weight per tap, the operations for a cell
    window: int
    signature: str = "Weighted2D"
    channels: int = 1
    skips_border: bool = False
    steps: int = 1
    adapter: str = "asLoop"  # the harness's function that wraps it

    @property
    def merges_steps(self) -> bool:
        return self.steps > 1 and self.adapter == "asLoop"


@dataclass(frozen=True)
class Benchmark:
    name: str
    loop: Loop
    shape: tuple[int, ...] = IMAGE
    peers: tuple[str, ...] = ()
    helpers: tuple[Loop, ...] = ()  # that a peer calls

    @property
    def cells(self) -> int:
        """The cells that one call writes, once for each time step."""
        skipped = self.loop.window - 1 if self.loop.skips_border else 0
        return self.loop.steps * math.prod(side - skipped for side in self.shape)


@dataclass(frozen=True)
class Program:
    """programs/STEM.cpp, which times itself at each of its sizes."""

    stem: str
    cases: dict[str, str]  # the work, by the name that it prints
    in_ratios: bool = False  # its figures are given over `parallel`


def clamped_filter(k: int) -> Benchmark:
    loop = Loop(f"conv{k}-f32", "filter", (f"K={k}",), "float", k * k, k)
    return Benchmark(loop.name, loop, peers=("npp-filter", "cudnn") if k in CUDNN_WINDOWS else ("npp-filter",))


def sweeps(function: str, defines: tuple[str, ...], taps: int, window: int, shape: tuple[int, ...]) -> list[Benchmark]:
    signature = f"Weighted{len(shape)}D"
    loops = [
        Loop(f"{function}-{taps}pt-{suffix}", function, (*defines, f"REAL={real}"), real, taps, window, signature)
        for suffix, real in REALS.items()
    ]
    return [Benchmark(loop.name, replace(loop, skips_border=True), shape) for loop in loops]


def time_loop(name: str, function: str, size: str, taps: int, window: int) -> Benchmark:
    shape = VOLUME if "3d" in function else IMAGE
    real = REALS[name[-3:]]
    loop = Loop(name, f"{function}_steps", (size, f"REAL={real}"), real, taps, window, f"Steps{len(shape)}D")
    return Benchmark(name, replace(loop, skips_border=True, steps=240), shape)


def recurrence(name: str, function: str, element: str, *defines: str, signature: str = "Fixed2D") -> Benchmark:
    loop = Loop(name, function, defines, element, 1, 1, signature, adapter="asRecurrence")
    return Benchmark(name, loop)


def solver(name: str, vectors_moved: int) -> Benchmark:
    """The passes of an iteration read or write so many vectors, which stand in for its channels."""
    loop = Loop(name, name, (), "double", 1, 1, "Krylov3D", vectors_moved, steps=10, adapter="asRecurrence")
    stencil = Loop("stencil", "stencil", (), "double", 7, 3, "Operator3D")
    return Benchmark(name, loop, (256, 256, 256), ("cublas",), (stencil,))


def matrix_product(name: str, real: str, *defines: str, side: int = 4096) -> Benchmark:
    loop = Loop(name, "matrix_product", (f"REAL={real}", *defines), real, side, 1, "MatrixProduct")
    return Benchmark(name, loop, (side, side), ("cublas",))


FILTERS = {k: clamped_filter(k) for k in range(2, 21)}
ODD_PITCH = Benchmark("conv7-odd-pitch", FILTERS[7].loop, (8193, 8193))
SUITE = [
    *(b for r in range(1, 7) for b in sweeps("star2d", (f"R={r}",), 4 * r + 1, 2 * r + 1, IMAGE)),
    *(b for k in (5, 8, 9, 11) for b in sweeps("box2d", (f"K={k}",), k * k, k, IMAGE)),
    *(b for r in (1, 2) for b in sweeps("star3d", (f"R={r}",), 6 * r + 1, 2 * r + 1, VOLUME)),
    *(b for k in (3, 5) for b in sweeps("box3d", (f"K={k}",), k**3, k, VOLUME)),
    *sweeps("poisson", (), 19, 3, VOLUME),
]
GAUSS = Benchmark("gauss5-u8", Loop("gauss5-u8", "gauss", (), "uint8_t", 25, 5, "Fixed2D", 3), peers=("npp-gauss",))
MEDIAN = Benchmark(
    "median3-u8", Loop("median3-u8", "median", (), "uint8_t", 9, 3, "Fixed2D", skips_border=True), peers=("npp-median",)
)
FIVE_POINTS = time_loop("steps-2d5pt-f32", "star2d", "R=1", 5, 3)
HARRIS = Loop("harris-f32", "harris", (), "float", 45, 5, "Stages2D", skips_border=True)
WAVE = Loop("wave3d-r4-f32", "wave3d", (), "float", 25, 9, "Leapfrog3D", skips_border=True, steps=100)
FDTD = Loop("fdtd2d-f64", "fdtd2d", (), "double", 8, 2, "Staggered2D", skips_border=True, steps=240)
PIPELINES = [
    FIVE_POINTS,
    time_loop("steps-2d5pt-f64", "star2d", "R=1", 5, 3),
    time_loop("steps-2d9pt-f64", "star2d", "R=2", 9, 5),
    time_loop("steps-box3-f64", "box2d", "K=3", 9, 3),
    time_loop("steps-2d25pt-f64", "box2d", "K=5", 25, 5),
    time_loop("steps-3d7pt-f32", "star3d", "R=1", 7, 3),
    time_loop("steps-3d7pt-f64", "star3d", "R=1", 7, 3),
    time_loop("steps-3d27pt-f64", "box3d", "K=3", 27, 3),
    Benchmark(HARRIS.name, HARRIS),
    Benchmark(WAVE.name, WAVE, VOLUME),
    Benchmark(FDTD.name, FDTD),
    *(Benchmark(f"{FIVE_POINTS.name}-{side}", FIVE_POINTS.loop, (side, side)) for side in (512, 2048)),
]
LATTICE = Benchmark(
    "lbm-d2q9", Loop("lbm-d2q9", "lbm", (), "float", 100, 3, "Lattice2D", 9, skips_border=True, steps=240), (4096, 4096)
)
CALLS = [
    Benchmark("call-vs-launch", FILTERS[5].loop, (64, 64), peers=("launch",)),
    Benchmark("host-vs-memcpy", FILTERS[5].loop, peers=("memcpy",)),
]
SUMMED_AREA = recurrence("sat-f32", "summed_area", "float")
PREFIX_SUM = recurrence("prefix-sum", "prefix_sum", "int")
JACOBI = recurrence("jacobi", "jacobi", "float", signature="Reducing2D")
RESIDUAL = recurrence("jacobi-residual", "jacobi", "float", "RESIDUAL", signature="Reducing2D")
RECURSIVE_FILTER = recurrence("iir", "recursive_filter", "float")
ONE_SEIDEL = recurrence("seidel-f64", "seidel", "double")
SEIDEL = replace(ONE_SEIDEL, loop=replace(ONE_SEIDEL.loop, window=3, skips_border=True, steps=20))
SOLVERS = [solver("cg", 11), solver("idr", 113)]
RECURRENCES = [SUMMED_AREA, PREFIX_SUM, JACOBI, RESIDUAL, RECURSIVE_FILTER, SEIDEL, *SOLVERS]
DGEMM = matrix_product("dgemm", "double")
DEPTHWISE = Loop("depthwise-f32", "depthwise", (), "float", 49, 7, "DepthwiseLayer")
LAYER = Loop("layer", "layer", (), "_Float16", 9 * 256, 3, "DenseLayer")
HALF_FILTER = Loop("conv17-f16-tensor", "half_filter", (), "_Float16", 289, 17, "ImageFilter")
# Each has its speed as a share of a library's for a target.
AGAINST_LIBRARIES = {
    "dgemm-vs-cublas": matrix_product("dgemm-tensor", "double", "TENSOR"),
    "sgemm-vs-cublas": matrix_product("sgemm", "float"),
    "hgemm-vs-cublas": matrix_product("hgemm", "_Float16", "TENSOR"),
    "hgemm-odd-vs-cublas": matrix_product("hgemm-odd", "_Float16", "TENSOR", side=4095),
    "layer-vs-cudnn": Benchmark(LAYER.name, LAYER, (256, 56, 56, 64), ("cudnn",)),
}
WINDOWS = [
    Benchmark(DEPTHWISE.name, DEPTHWISE, (56, 56, 256, 64), ("cudnn",)),
    Benchmark(f"{DEPTHWISE.name}-14", DEPTHWISE, (14, 14, 1024, 256), ("cudnn",)),
    Benchmark(HALF_FILTER.name, HALF_FILTER, IMAGE, ("cudnn",)),
]
CONTRACTIONS = [DGEMM, *AGAINST_LIBRARIES.values(), *WINDOWS]

BENCHMARKS = {
    b.name: b
    for group in (
        FILTERS.values(),
        [ODD_PITCH],
        SUITE,
        [GAUSS, MEDIAN],
        PIPELINES,
        [LATTICE],
        CALLS,
        RECURRENCES,
        CONTRACTIONS,
    )
    for b in group
}

SIMULATIONS = [
    Program(
        "heat2d",
        {
            "heat2d-8194": "Heat on a plate with ghost cells; f32, 8194 x 8194",
            "heat2d-4001": "The same on 4001 x 3001",
            "heat2d-1026": "The same on 1026 x 1026",
            "heat2d-258": "The same on 258 x 258",
        },
    ),
    Program("gray_scott", {"gray-scott": "Reaction and diffusion of two fields on a torus; f32, 4096 x 4096"}),
    Program("life", {"life": "Life, made periodic by ghost cells; bytes, 8192 x 8192"}),
    Program("laplace_residual", {"laplace-residual": "Jacobi with a residual in each step; f64, 4096 x 4096"}),
    Program("phase_field", {"phase-field": "Cahn-Hilliard in two stages, with walls; f64, 4098 x 4098"}),
    Program("red_black_sor", {"red-black-sor": "Red-black over-relaxation by a stride; f64, 4098 x 4098"}),
    Program("shallow_water", {"shallow-water": "Three fields between reflecting walls; f32, 4098 x 4098"}),
    Program("denoise", {"denoise": "Total-variation denoising, in place; f32, 3840 x 2160"}),
    Program(
        "heat3d",
        {"heat3d-514": "Heat in a volume with ghost cells; f64, 514-cubed", "heat3d-130": "The same, 130-cubed"},
        in_ratios=True,
    ),
    Program("seismic", {"seismic": "A 25-point wave with a source and receivers; f32, 520-cubed"}, in_ratios=True),
    Program("maxwell3d", {"maxwell3d": "Six staggered fields in place; f32, 384-cubed"}, in_ratios=True),
    Program("lattice3d", {"lattice3d": "Periodic D3Q19 lattice Boltzmann; f32, 256-cubed"}, in_ratios=True),
    Program("multigrid", {"multigrid": "V-cycles; f64, from 8193 x 8193 down"}, in_ratios=True),
    Program("runge_kutta", {"runge-kutta": "Three stages on four variables; f64, 4096 x 2048"}, in_ratios=True),
]


IMAGE_PIPELINES = [
    Program("bilateral", {"bilateral": "A 7 x 7 bilateral filter on 8-bit grey, with a table of range weights"}),
    Program("camera", {"camera": "Hot pixels, demosaicing, a colour matrix and a tone curve, from 16 bits to 8"}),
    Program("canny", {"canny": "Canny's edges without hysteresis, on 8-bit grey"}),
    Program("dilate", {"dilate-25": "A 25 x 25 dilation of 8-bit grey in two passes, with a run-time radius"}),
    Program("erode", {"erode": "A 5 x 5 binary erosion that leaves its window early"}),
    Program(
        "gaussian",
        {
            "gaussian-7": "A separable Gaussian on 8-bit RGB, with a run-time sigma of 1",
            "gaussian-13": "The same, of 2",
        },
    ),
    Program("guided", {"guided": "A guided filter of radius 4 in f32, from separable boxes"}),
    Program("histogram", {"histogram": "The histogram of 8-bit grey, 8192 x 8192"}),
    Program("median", {"median": "A 3 x 3 median of 8-bit grey by `std::nth_element`, 8192 x 8192"}),
    Program("nl_means", {"nl-means": "Non-local means in f32, with a 7 x 7 search and 5 x 5 patches"}),
    Program("pool", {"pool": "Max pooling in f32 with a run-time size of 2, and each maximum's place"}),
    Program("pyramid", {"pyramid": "One level of a Laplacian pyramid in f32"}),
    Program("unsharp", {"unsharp": "An unsharp mask on planar RGB in f32"}),
]
# peers/NAME.cpp or .cu is a program that times a library on these benchmarks' work.
PEER_PROGRAMS = {
    "npp": {"bilateral", "canny", "dilate-25", "erode", "gaussian-7", "gaussian-13", "median"},
    "halide": {"harris-f32", "unsharp", "gaussian-7", "gaussian-13"},
    "cub": {"histogram"},
}

RANDOM_PROGRAMS = [
    Program(f"random_{i}", {name: work for loop in random_loops.loops_of(i) for name, work in loop.cases.items()})
    for i in range(random_loops.PROGRAMS)
]


def programs_matching(pattern: str) -> list[Program]:
    groups = {"simulations/": SIMULATIONS, "images/": IMAGE_PIPELINES, "": RANDOM_PROGRAMS}
    return [s for at, group in groups.items() for s in group if any(re.search(pattern, at + name) for name in s.cases)]
