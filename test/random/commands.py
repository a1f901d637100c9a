"""How a file of random programs is built, with Systole and without."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from programs.settings import Setting

HERE = Path(__file__).resolve().parent
SUPPORT = HERE.parent / "support"
# Kernels compute addresses that they never use, also from the null pointer of an array that no cell reads.
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize=pointer-overflow", "-fno-sanitize-recover=all"]
# These still check each access to device memory, at two thirds of the cost.
LIGHT_KERNEL_FLAGS = "-fsanitize-address-outline-instrumentation -mllvm -asan-stack=0 -fno-exceptions"
ENVIRONMENT = {
    "SYSTOLE_TRACE": "1",
    # isl spends a quarter of its time in malloc.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=20000:glibc.malloc.top_pad=16777216",
}

Done = subprocess.CompletedProcess[str]


def run(*command: str | Path, seconds: int = 300, environment: Mapping[str, str] | None = None) -> Done:
    """The limit is on processor time, so a busy machine fails nothing."""
    words = ["prlimit", f"--cpu={seconds}", "--core=0", *map(str, command)]
    variables = {**os.environ, **ENVIRONMENT, **(environment or {})}
    return subprocess.run(words, capture_output=True, text=True, errors="replace", env=variables, check=False)


def complaint(what: str, status: int, errors: str) -> str:
    lines = [line for line in errors.splitlines() if not re.match(r"systole: (launch|copy|alloc|plan)|$", line)]
    return "\n".join([f"{what} exited {status}", *lines[:12]])


def build_harness(folder: Path) -> None:
    """Filling and digesting arrays would take longer than most regions, if it were not optimised."""
    (source := folder / "harness.c").write_text('#include "random_arrays.h"\n')
    for name, compiler in {"original": ["gcc"], "translated": ["systole-cc", "--emulate"]}.items():
        subprocess.run([*compiler, "-O2", f"-I{SUPPORT}", "-c", source, "-o", folder / f"{name}.o"], check=True)


@dataclass(frozen=True)
class Commands:
    setting: Setting
    harness: Path  # the folder that `build_harness` filled
    is_thorough: bool

    @property
    def options(self) -> list[str]:
        return ["--fp=strict"] * self.setting.is_strict + self.setting.options

    @property
    def flags(self) -> list[str]:
        return [f"-I{SUPPORT}", "-DRANDOM_ARRAYS_ARE_LINKED", "-w", *self.setting.flags]

    def translate(self, file: Path, seconds: int) -> Done:
        return run("systole", file, "-o", file.parent, *self.options, "--", *self.flags, seconds=seconds)

    def build_translated(self, file: Path, seconds: int) -> Done:
        cc, cxx = ("gcc", "g++") if self.setting.host_is_gcc else ("clang-22", "clang++-22")
        compilers = {"SYSTOLE_HOST_CC": cc, "SYSTOLE_HOST_CXX": str(HERE / "cxx"), "RANDOM_HOST_CXX": cxx}
        compilers["RANDOM_KERNEL_FLAGS"] = "" if self.is_thorough else LIGHT_KERNEL_FLAGS
        sanitizers = SANITIZERS if self.is_thorough else ["-fsanitize=address"]
        flags = [*self.options, *self.flags, self.setting.optimisation, *sanitizers]
        driver, compiled = ["systole-cc", "--emulate"], file.with_suffix(".o")
        done = run(*driver, *flags, "-c", file, "-o", compiled, seconds=seconds, environment=compilers)
        if done.returncode != 0:
            return done
        inputs = [compiled, self.harness / "translated.o", "-lm", *["-lgomp"] * self.setting.has_openmp]
        linker = {"SYSTOLE_HOST_CXX": "clang++-22"}
        return run(*driver, *SANITIZERS, *inputs, "-o", file.with_suffix(".translated"), environment=linker)

    def build_original(self, file: Path, is_sanitized: bool) -> Done:
        compiler = ["g++" if self.setting.is_cxx else "gcc", "-ffp-contract=off", *SANITIZERS * is_sanitized]
        return run(
            *compiler, *self.flags, file, self.harness / "original.o", "-lm", "-o", file.with_suffix(".original")
        )
