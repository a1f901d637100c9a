"""Prints a run as Markdown: every measurement, then the figures that follow from them."""

from collections.abc import Iterator

from catalog import BENCHMARKS, programs_matching
from figures import FIGURES, LIBRARIES, figures_in
from results import Results

Row = list[str]
PROGRAMS = {name: program.stem for program in programs_matching("") for name in program.cases}


def giga(rate: float | None) -> str:
    return "" if rate is None else f"{rate / 1e9:.1f}"


def print_table(header: Row, rows: list[Row]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    print()


def detail_rows(results: Results) -> Iterator[Row]:
    for name, rates in results.rates.items():
        benchmark, peers = BENCHMARKS.get(name), results.peers.get(name, {})
        build = benchmark.loop.name if benchmark else f"program-{PROGRAMS[name]}"
        for variant, rate in rates.items():
            registers, spilled = results.resources[build, variant]
            share = f"{rate / results.roofline(benchmark):.2f}" if benchmark else ""
            speedup = f"{rate / rates['parallel']:.2f}" if "parallel" in rates else ""
            libraries = [f"{library} {giga(peers[peer])}" for peer, library in LIBRARIES.items() if peer in peers]
            beside = ", ".join(libraries) if variant == "default" else ""
            yield [name, variant, giga(rate), share, speedup, str(registers), str(spilled), beside]


def print_report(results: Results) -> None:
    copy = results.copied_bytes
    fmas = " and ".join(f"{results.fmas[real] / 1e12:.1f}" for real in ("float", "double"))
    print(f"{results.device}. Ceilings in f32 and f64: copy {giga(copy / 4)} and {giga(copy / 8)} GCell/s,", end=" ")
    print(f"{fmas} TFMA/s.\n")
    header = ["Benchmark", "Variant", "GCell/s", "Of roofline", "Over parallel", "Registers", "Spills", "Libraries"]
    print_table(header, list(detail_rows(results)))
    if figures := figures_in(results):
        rows = [[name, f"{value:g}", FIGURES[name].unit, beside] for name, (value, beside) in figures.items()]
        print_table(["Benchmark", "Figure", "Unit", "Beside it"], rows)
    for skip in sorted(results.skips):
        print(f"Skipped {skip}")
    for name, failure in results.failures:
        print(f"FAILED {name}: {failure}")
    if not results.failures:
        print("Every result was checked.")
