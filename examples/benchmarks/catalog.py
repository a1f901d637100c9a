"""The benchmarks: which loop, with which macros, at which size, beside which libraries."""

import math
from dataclasses import dataclass, replace

IMAGE = (8192, 8192)
VOLUME = (512, 512, 512)
BYTES = {"float": 4, "double": 8, "uint8_t": 1}
REALS = {"f32": "float", "f64": "double"}
CUDNN_WINDOWS = (3, 5, 7, 9, 13, 17)


@dataclass(frozen=True)
class Loop:
    """loops/FUNCTION.cpp, compiled with some macros."""

    name: str
    function: str
    defines: tuple[str, ...]
    element: str
    taps: int
    window: int
    signature: str = "Weighted2D"
    channels: int = 1
    skips_border: bool = False


@dataclass(frozen=True)
class Benchmark:
    name: str
    loop: Loop
    shape: tuple[int, ...] = IMAGE
    peers: tuple[str, ...] = ()

    @property
    def cells(self) -> int:
        """The cells that one call writes."""
        skipped = self.loop.window - 1 if self.loop.skips_border else 0
        return math.prod(side - skipped for side in self.shape)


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

BENCHMARKS = {benchmark.name: benchmark for benchmark in [*FILTERS.values(), ODD_PITCH, *SUITE, GAUSS, MEDIAN]}
