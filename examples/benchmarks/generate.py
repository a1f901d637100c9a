"""Translates the benchmarks into a folder that builds and runs without Systole, wherever it is moved."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from itertools import compress
from pathlib import Path

import random_loops
from catalog import PEER_PROGRAMS, RANDOM_PROGRAMS, Benchmark, Loop, Program
from predictions import is_predicted, prediction_in

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Variant:
    """One way to translate and compile the loops."""

    name: str
    systole_flags: tuple[str, ...] = ()
    nvcc_flags: tuple[str, ...] = ()
    time_loops_only: bool = False


def symbol(loop: Loop, build: str) -> str:
    """The name that a macro gives the loop's function, so that all of its builds link into one program."""
    return f"{loop.name}_{build}".replace("-", "_")


def defines(loop: Loop, build: str) -> list[str]:
    return [*loop.defines, f"{loop.function}={symbol(loop, build)}"]


def build_folder(loop: Loop, build: str) -> Path:
    return Path("generated", loop.name, build)


def translate(systole: Path, folder: Path, source: Path, output: Path, flags: list[str]) -> bool:
    (folder / output).mkdir(parents=True)
    command = [str(systole), str(source), "-o", str(output), *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{output} was not translated:\n{done.stderr}", file=sys.stderr)
        return False
    # The translator names a header beside the source by its full path, which would not move with the folder.
    host = folder / output / f"{source.stem}.systole.cpp"
    host.write_text(host.read_text().replace(f'#include "{folder.resolve()}/', '#include "../../../'))
    return True


def flags_for(variant: Variant, macros: Iterable[str]) -> list[str]:
    return [*variant.systole_flags, "--", "-std=c++20", *(f"-D{macro}" for macro in macros)]


def translate_loop(systole: Path, folder: Path, loop: Loop, variant: Variant) -> bool:
    source, flags = Path("loops", f"{loop.function}.cpp"), flags_for(variant, defines(loop, variant.name))
    return translate(systole, folder, source, build_folder(loop, variant.name), flags)


def predict(systole: Path, benchmark: Benchmark, variants: list[Variant]) -> dict[str, tuple[float, str]]:
    command = [str(systole), "--explain=json", str(HERE / "loops" / f"{benchmark.loop.function}.cpp")]
    return {
        variant.name: prediction_in(
            subprocess.check_output([*command, *flags_for(variant, benchmark.loop.defines)], text=True), benchmark
        )
        for variant in variants
    }


def program_folder(program: str, variant: Variant) -> Path:
    return Path("generated", f"program-{program}", variant.name)


def translate_program(systole: Path, folder: Path, program: str, variant: Variant) -> bool:
    """The emulator's header declares the same functions as CUDA's, which need not be installed here."""
    flags = [*flags_for(variant, ["FULL_SIZE"]), f"-isystem{ROOT}/runtime/emulator/include"]
    return translate(systole, folder, Path("programs", f"{program}.cpp"), program_folder(program, variant), flags)


def cmake_list(words: Iterable[str]) -> str:
    return " ".join(f"[[{word}]]" for word in words)


def write_sources_list(folder: Path, builds: dict[Loop, list[Variant]]) -> None:
    lines = []
    # The widest windows take longest to compile, so they start first.
    for loop in sorted(builds, key=lambda loop: -loop.taps):
        original = Path("generated", loop.name, "original.cpp")
        shutil.copy(HERE / "loops" / f"{loop.function}.cpp", folder / original)
        for header in (HERE / "loops").glob("*.h"):
            shutil.copy(header, folder / original.parent)
        lines.append(f"add_original({original} DEFINES {cmake_list(defines(loop, 'original'))})\n")
        lines += [
            f"add_translated({build_folder(loop, variant.name) / loop.function}"
            f" DEFINES {cmake_list(defines(loop, variant.name))} NVCC {cmake_list(variant.nvcc_flags)})\n"
            for variant in builds[loop]
        ]
    (folder / "generated/loops.cmake").write_text("".join(lines))


def braced(items: Iterable[object]) -> str:
    return "{" + ", ".join(str(item) for item in items) + "}"


def initializer(benchmark: Benchmark, variants: list[Variant]) -> str:
    """The harness's Benchmark, in C++."""
    loop = benchmark.loop
    translated = braced(braced([f'"{v.name}"', f"{loop.adapter}({symbol(loop, v.name)})"]) for v in variants)
    original = f"{loop.adapter}({symbol(loop, 'original')})"
    builds = f"Builds<decltype({original})>" + braced([original, translated])
    peers = braced(f'"{peer}"s' for peer in benchmark.peers)
    numbers = [loop.steps, loop.channels, loop.taps, loop.window]
    return braced([f'"{benchmark.name}"', braced(benchmark.shape), *numbers, peers, builds])


def write_registry(folder: Path, benchmarks: list[Benchmark], builds: dict[Loop, list[Variant]]) -> None:
    lines = ['#include "benchmark.h"', "using namespace std::string_literals;"]
    for loop, variants in builds.items():
        names = ", ".join(symbol(loop, build) for build in ["original", *(variant.name for variant in variants)])
        lines.append(f"{loop.signature}<{loop.element}> {names};")
    lines += [
        "std::vector<Benchmark> allBenchmarks() {",
        "  return {",
        *(f"    {initializer(benchmark, builds[benchmark.loop])}," for benchmark in benchmarks),
        "  };",
        "}\n",
    ]
    (folder / "generated/benchmarks.cpp").write_text("\n".join(lines))


def write_programs_list(folder: Path, builds: list[tuple[str, Variant]]) -> None:
    lines = [
        f"add_program({program}-{variant.name} {program_folder(program, variant) / program}"
        f" NVCC {cmake_list(variant.nvcc_flags)})\n"
        for program, variant in builds
    ]
    (folder / "generated/programs.cmake").write_text("".join(lines))


def copy_support(folder: Path) -> None:
    for tree in ("runtime/include", "runtime/src"):
        shutil.copytree(ROOT / tree, folder / tree)
    for tree in ("harness", "loops", "peers", "programs"):
        shutil.copytree(HERE / tree, folder / tree)
    for number, program in enumerate(RANDOM_PROGRAMS):
        (folder / f"programs/{program.stem}.cpp").write_text(random_loops.source_of(number))
    (folder / "harness/CMakeLists.txt").rename(folder / "CMakeLists.txt")
    for script in ("catalog.py", "figures.py", "random_loops.py", "record.py", "results.py", "report.py"):
        shutil.copy(HERE / script, folder)
    shutil.copy(HERE / "run.py", folder / "run")


def version_of_tree() -> str:
    """The commit, if this is a checkout."""
    command = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    commit = shutil.which("git") and subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return commit or "unknown"


def start_afresh(folder: Path) -> None:
    if (folder / "manifest.json").exists():
        shutil.rmtree(folder)
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is neither empty nor an earlier benchmark folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "manifest.json").touch()
    copy_support(folder)


def generate(
    systole: Path, folder: Path, benchmarks: list[Benchmark], programs: list[Program], variants: list[Variant]
) -> bool:
    """Replaces `folder`. A build that Systole refuses is reported and left out, and the result is then false."""
    start_afresh(folder)
    loops = dict.fromkeys(loop for benchmark in benchmarks for loop in (benchmark.loop, *benchmark.helpers))
    jobs = [
        (loop, variant) for loop in loops for variant in variants if loop.merges_steps or not variant.time_loops_only
    ]
    program_jobs = [(p.stem, variant) for p in programs for variant in variants if not variant.time_loops_only]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        translated = list(pool.map(lambda job: translate_loop(systole, folder, *job), jobs))
        succeeded = list(pool.map(lambda job: translate_program(systole, folder, *job), program_jobs))
    builds: dict[Loop, list[Variant]] = {}
    for loop, variant in compress(jobs, translated):
        builds.setdefault(loop, []).append(variant)
    program_builds = list(compress(program_jobs, succeeded))
    if not builds and not program_builds:
        sys.exit("nothing was translated")

    kept = [benchmark for benchmark in benchmarks if benchmark.loop in builds]
    predicted = [benchmark for benchmark in kept if is_predicted(benchmark)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        predictions = list(pool.map(lambda benchmark: predict(systole, benchmark, builds[benchmark.loop]), predicted))
    write_sources_list(folder, builds)
    write_registry(folder, kept, builds)
    write_programs_list(folder, program_builds)
    if find_spec("halide") and PEER_PROGRAMS["halide"] & {
        *(b.name for b in kept),
        *(n for p in programs for n in p.cases),
    }:
        import_module("halide_pipelines").compile_into(folder / "generated/halide")
    manifest = {
        "systole": version_of_tree(),
        "benchmarks": [benchmark.name for benchmark in kept],
        "builds": {benchmark.name: len(builds[benchmark.loop]) for benchmark in kept},
        "programs": [[program, variant.name] for program, variant in program_builds],
        "variants": {variant.name: [*variant.systole_flags, *variant.nvcc_flags] for variant in variants},
        "predictions": {benchmark.name: speeds for benchmark, speeds in zip(predicted, predictions, strict=True)},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
    return all(translated) and all(succeeded)
