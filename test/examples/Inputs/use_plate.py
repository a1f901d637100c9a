"""Compares the Python example with NumPy's own arithmetic. Its arguments name more libraries to try: cupy, torch."""

import contextlib
import importlib
import sys

import numpy as np
import plate

start = np.random.default_rng(1).random((40, 150), dtype=np.float32)
expected = start.copy()
for _ in range(6):
    e = expected
    e[1:-1, 1:-1] = np.float32(0.25) * (e[:-2, 1:-1] + e[1:-1, :-2] + e[1:-1, 2:] + e[2:, 1:-1])

try:
    u = start.copy()
    plate.diffuse(u, start.copy(), 3)
    print("numpy", np.array_equal(u, expected))
except plate.SystoleError as error:
    print("SystoleError:", error)

for name in sys.argv[1:]:
    library = importlib.import_module(name)
    with library.cuda.stream(library.cuda.Stream()) if name == "torch" else library.cuda.Stream(non_blocking=True):
        u, spare = (library.tensor(start, device="cuda") if name == "torch" else library.array(start) for _ in range(2))
        plate.diffuse(u, spare, 3)
        print(name, np.array_equal(u.cpu().numpy() if name == "torch" else u.get(), expected))

for wrong in (start.astype(np.float64), start[:, ::2], start[1:]):
    with contextlib.suppress(TypeError, ValueError):
        plate.diffuse(wrong, start, 1)
        print("accepted a wrong array")
