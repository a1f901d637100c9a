"""Prints a run as Markdown: every measurement, then one row for each target."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from statistics import geometric_mean

import catalog
from catalog import BENCHMARKS, CALLS, CUDNN_WINDOWS, FILTERS, GAUSS, MEDIAN, ODD_PITCH, PIPELINES, SUITE, Benchmark
from results import Results

Row = list[str]


def giga(rate: float | None) -> str:
    return "" if rate is None else f"{rate / 1e9:.1f}"


def print_table(header: Row, rows: list[Row]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    print()


def detail_rows(results: Results) -> Iterator[Row]:
    for name, rates in results.rates.items():
        benchmark, peers = BENCHMARKS[name], results.peers.get(name, {})
        for variant, rate in rates.items():
            registers, spilled = results.resources[benchmark.loop.name, variant]
            share = f"{rate / results.roofline(benchmark):.2f}"
            speedup = f"{rate / rates['parallel']:.2f}" if "parallel" in rates else ""
            libraries = [giga(peers.get(library)) if variant == "default" else "" for library in ("npp", "cudnn")]
            yield [name, variant, giga(rate), share, speedup, str(registers), str(spilled), *libraries]


class Targets:
    """Each method gives a figure and a remark, or raises KeyError if a measurement is missing."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def rate(self, benchmark: Benchmark, variant: str = "default") -> float:
        return self.results.rates[benchmark.name][variant]

    def npp(self, benchmark: Benchmark) -> float:
        return self.results.peers[benchmark.name]["npp"]

    def throughput(self, benchmark: Benchmark) -> Row:
        peers = self.results.peers.get(benchmark.name, {})
        others = {
            "parallel": self.results.rates[benchmark.name].get("parallel"),
            "sweeps": self.results.rates[benchmark.name].get("sweeps"),
            "NPP": peers.get("npp"),
            "cuDNN": peers.get("cudnn"),
            "roofline": self.results.roofline(benchmark),
        }
        remark = ", ".join(f"{name} {giga(rate)}" for name, rate in others.items() if rate)
        return [f"{giga(self.rate(benchmark))} GCell/s", remark]

    def over_npp(self, benchmark: Benchmark) -> Row:
        ours, theirs = self.rate(benchmark), self.npp(benchmark)
        return [f"{ours / theirs:.2f}", f"{giga(ours)} against {giga(theirs)} GCell/s"]

    def over_bare_cuda(self, benchmark: Benchmark) -> Row:
        ours, theirs = self.rate(benchmark), self.results.peers[benchmark.name][benchmark.peers[0]]
        microseconds = " against ".join(f"{benchmark.cells / rate * 1e6:.1f}" for rate in (ours, theirs))
        return [f"{ours / theirs:.2f}", f"{microseconds} microseconds"]

    def over_peer(self, benchmark: Benchmark, peer: str) -> Row:
        ours, theirs = self.rate(benchmark), self.results.peers[benchmark.name][peer]
        share = ours / self.results.roofline(benchmark)
        return [
            f"{ours / theirs:.2f}",
            f"{ours / 1e9:.4g} against {theirs / 1e9:.4g} GCell/s; {share:.2f} of the roofline",
        ]

    def over(self, benchmark: Benchmark, other: Benchmark, variant: str = "default") -> Row:
        ours, theirs = self.rate(benchmark), self.rate(other, variant)
        return [f"{ours / theirs:.2f}", f"{giga(ours)} against {giga(theirs)} GCell/s"]

    def over_library(self, benchmark: Benchmark) -> Row:
        ours, theirs = self.rate(benchmark), self.results.peers[benchmark.name][benchmark.peers[0]]
        flops = 2 * benchmark.loop.taps / 1e12
        return [f"{ours / theirs:.2f}", f"{ours * flops:.1f} against {theirs * flops:.1f} TFLOP/s"]

    def share_of_fmas(self, benchmark: Benchmark) -> Row:
        fmas, peak = self.rate(benchmark) * benchmark.loop.taps, self.results.fmas[benchmark.loop.element]
        return [f"{fmas / peak:.2f}", f"{fmas / 1e12:.1f} of {peak / 1e12:.1f} TFMA/s"]

    def share_of_copy(self, benchmark: Benchmark) -> Row:
        """A step reads and writes each cell once, as a copy does."""
        copy = self.results.copied_bytes / (catalog.BYTES[benchmark.loop.element] * benchmark.loop.channels)
        rates = self.results.rates[benchmark.name]
        others = ", ".join(f"{variant} {rate / copy:.2f}" for variant, rate in rates.items() if variant != "default")
        return [f"{rates['default'] / copy:.2f}", f"{giga(rates['default'])} GCell/s; {others}"]

    def filters_over_npp(self) -> Row:
        ratios = [self.rate(benchmark) / self.npp(benchmark) for benchmark in FILTERS.values()]
        return [f"{geometric_mean(ratios):.2f}", f"geometric mean; from {min(ratios):.2f} to {max(ratios):.2f}"]

    def suite_share(self) -> Row:
        shares = [self.rate(benchmark) / self.results.roofline(benchmark) for benchmark in SUITE]
        return [f"{geometric_mean(shares):.2f}", f"geometric mean; from {min(shares):.2f} to {max(shares):.2f}"]

    def suite_worst(self) -> Row:
        speedup, name = min((self.rate(b) / self.rate(b, "parallel"), b.name) for b in SUITE)
        return [f"{speedup:.2f}", name]

    def rows(self) -> Iterator[Row]:
        targets: dict[str, Callable[[], Row]] = {
            **{FILTERS[k].name: partial(self.throughput, FILTERS[k]) for k in CUDNN_WINDOWS},
            "conv-vs-npp": self.filters_over_npp,
            "conv7-odd-pitch": partial(self.over, ODD_PITCH, FILTERS[7]),
            "sweep-suite": self.suite_share,
            "sweep-worst": self.suite_worst,
            "gauss5-u8-vs-npp": partial(self.over_npp, GAUSS),
            "median3-u8-vs-npp": partial(self.over_npp, MEDIAN),
            **{benchmark.name: partial(self.throughput, benchmark) for benchmark in PIPELINES},
            catalog.LATTICE.name: partial(self.share_of_copy, catalog.LATTICE),
            **{benchmark.name: partial(self.over_bare_cuda, benchmark) for benchmark in CALLS},
            **{b.name: partial(self.throughput, b) for b in (catalog.SUMMED_AREA, catalog.SEIDEL)},
            "scan-vs-cub": partial(self.over_peer, catalog.PREFIX_SUM, "cub"),
            "residual-overhead": partial(self.over, catalog.RESIDUAL, catalog.JACOBI),
            "iir-vs-parallel": partial(self.over, catalog.RECURSIVE_FILTER, catalog.RECURSIVE_FILTER, "parallel"),
            **{f"{b.name}-vs-cublas": partial(self.over_peer, b, "cublas") for b in catalog.SOLVERS},
            "dgemm-fma": partial(self.share_of_fmas, catalog.DGEMM),
            **{name: partial(self.over_library, b) for name, b in catalog.AGAINST_LIBRARIES.items()},
            **{b.name: partial(self.throughput, b) for b in catalog.WINDOWS},
        }
        for name, figure in targets.items():
            with suppress(KeyError):
                yield [f"`{name}`", *figure()]


def print_report(results: Results) -> None:
    copy = results.copied_bytes
    fmas = " and ".join(f"{results.fmas[real] / 1e12:.1f}" for real in ("float", "double"))
    print(f"{results.device}. Ceilings in f32 and f64: copy {giga(copy / 4)} and {giga(copy / 8)} GCell/s,", end=" ")
    print(f"{fmas} TFMA/s.\n")
    header = ["Benchmark", "Variant", "GCell/s", "Of roofline", "Over parallel", "Registers", "Spills", "NPP", "cuDNN"]
    print_table(header, list(detail_rows(results)))
    if rows := list(Targets(results).rows()):
        print_table(["Target", "Figure", "Beside it"], rows)
    for skip in sorted(results.skips):
        print(f"Skipped {skip}")
    for failure in results.failures:
        print(f"FAILED {failure}")
    if not results.failures:
        print("Every result was checked.")
