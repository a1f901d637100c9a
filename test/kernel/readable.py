"""Holds generated CUDA files to the rules of readable code. They are those that the differential tests have left."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
CAST = r"\b(?:bool|u?int\d+_t|int|unsigned|Index|float|double)\("


def closes_with_its_cast(code: str, start: int) -> bool:
    """Whether the parentheses that open before `start` are followed at once by another that closes."""
    depth = 1
    for position in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[position], 0)
        if depth == 0:
            return code[position + 1] == ")"
    return False


def has_one_trip(first: str, end: str, constants: dict[str, str]) -> bool:
    first, end = constants.get(first, first), constants.get(end, end)
    return int(end) - int(first) <= 1 if re.fullmatch(r"-?\d+ -?\d+", f"{first} {end}") else end == f"{first} + 1"


def faults_in(code: str, source: str) -> Iterator[str]:
    """`source` is the text that the code was translated from, whose own names and numbers are no faults."""
    code = re.sub(r'"(?:[^"\\]|\\.)*"|//.*|^#.*', "", code, flags=re.MULTILINE)
    code = re.sub(r"\s+", " ", code).replace("( ", "(").replace("{ ", "{")
    words = set(re.findall(r"\w+", source))
    numbers = {
        int(digits, 16 if prefix else 10) for prefix, digits in re.findall(r"\b(0x)?((?<=x)[\da-fA-F]+|\d+)", source)
    }

    constants: dict[str, str] = {}
    for found in re.finditer(r"constexpr int (\w+) = (\d+);|for \(\w+ (\w+) = ([^;]+); \3 < ([^;]+); \+\+\3\)", code):
        if found[1]:
            constants[found[1]] = found[2]
        elif has_one_trip(found[4], found[5], constants):
            yield f"a loop with at most one trip: {found[0]}"
    for found in re.finditer(r"\b(?:for|if) \((?:[^{};]|;(?=[^{}]*\) \{\}))*\) \{\}", code):
        yield f"an empty loop or branch: {found[0]}"
    for found in re.finditer(CAST + CAST, code):
        if closes_with_its_cast(code, found.end()):
            yield f"a cast of a cast: {code[found.start() : found.end() + 30]}"
    for found in re.finditer(r"(?<!\.)\b(value|holds|factor|temporary)\d*\b", code):
        if found[1] not in words:
            yield f"a name that says nothing: {found[0]}"
    for found in re.finditer(r"(?<![\w.])(\d{10,})[UL]*(?![\w.])", code):
        if int(found[1]) not in numbers:
            yield f"a huge number: {found[0]}"
    # A list may be named as a whole: by a label, or by the table or the word that it fills.
    named = r"=\*/\{[-\d, ]*\}|\] = \{[^;]*\};|bytes::pack\([-\d, ]*\)"
    for found in re.finditer(f"({named})" + r"|[(<{ ]-?\d+(?:, -?\d+){2,}[,)>}]", code):
        if not found[1]:
            yield f"a row of unnamed numbers: {code[max(found.start() - 30, 0) : found.end()]}"


def nvcc_accepts(nvcc: Path, files: list[Path]) -> bool:
    """Its front end gives the warnings. All files go through it as one, since the headers take most of its time."""
    with tempfile.TemporaryDirectory() as folder:
        regions: dict[str, str] = {}  # Two tests may have the same one.
        for file in files:
            regions |= {
                found[1]: found[0]
                for found in re.finditer(r"(?ms)^namespace (\S+) \{$.*?^\} // namespace", file.read_text())
            }
        includes = {line for file in files for line in file.read_text().splitlines() if line.startswith("#include")}
        first = "#include <systole/kernel.cuh>"
        whole = Path(folder, "all.cu")
        whole.write_text("\n".join([first, *sorted(includes - {first}), *regions.values(), ""]))
        flags = ["-std=c++17", "-arch=sm_90", "-Werror", "all-warnings", f"-I{TESTS.parent}/runtime/include"]
        command: list[str | Path] = [
            nvcc,
            *flags,
            "-fdevice-syntax-only",
            "-ptx",
            whole,
            "-o",
            whole.with_suffix(".ptx"),
        ]
        return subprocess.run(command, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", type=Path, help="the folder under which the *.kernels.cu files lie")
    parser.add_argument("--nvcc", type=Path)
    options = parser.parse_args()

    headers = "".join(header.read_text() for header in (TESTS / "support").glob("*.h") if "random" not in header.name)
    sources = {source.stem: source for source in (TESTS / "differential").iterdir()}
    files = [file for file in sorted(options.outputs.rglob("*.kernels.cu")) if file.name.split(".")[0] in sources]
    if not files:
        sys.exit(f"no generated files under {options.outputs}")
    faults = {
        f"{file.name}: {fault}": None
        for file in files
        for fault in faults_in(file.read_text(), sources[file.name.split(".")[0]].read_text() + headers)
    }
    print(*faults, f"{len(faults)} faults in {len(files)} files", sep="\n")
    is_accepted = not options.nvcc or nvcc_accepts(options.nvcc, files)
    return 0 if is_accepted and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
