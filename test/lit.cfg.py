"""The settings of every lit test. lit.site.cfg.py, in the build tree, supplies the paths."""

import os
import shutil
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent

config.name = "Systole"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test", ".c", ".cpp", ".cu"]
config.excludes = ["Inputs", "fuzzers", "gpu", "kernel", "runtime", "support"]
config.test_source_root = str(tests)

tool_folders = [config.systole_bin, config.llvm_bin]
if config.nvcc:
    config.available_features.add("nvcc")
    tool_folders.append(str(Path(config.nvcc).parent))
if shutil.which("mpirun.openmpi") and shutil.which("mpirun.mpich"):
    config.available_features.add("mpi")
if (Path(config.systole_bin).parent / "python").exists():
    config.available_features.add("python-packages")
config.environment["PATH"] = os.pathsep.join([*tool_folders, config.environment["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["SYSTOLE_PLAN"] = "first"  # What is timed would differ from run to run.

config.substitutions += [
    ("%{python}", sys.executable),
    ("%{bin}", config.systole_bin),
    ("%{support}", str(tests / "support")),
    ("%{examples}", str(tests.parent / "examples")),
    ("%{runtime}", str(tests.parent / "runtime")),
]
