"""Prints a C file whose region has the given number of taps, nests, loops, bins or calls."""

import sys
from collections.abc import Callable

CELLS = "for (int x = 0; x < w; ++x)"


def region(body: str, helpers: str = "") -> str:
    return f"{helpers}void f(const float *in, float *out, int w) {{\n#pragma systole\n{body}\n}}"


def helpers(count: int, body: str) -> str:
    """Each calls the one before, which the body names `g`."""
    later = (f"static float g{i + 1}(float v) {{ return {body.replace('g', f'g{i}')}; }}\n" for i in range(count))
    return "static float g0(float v) { return v * v + 1; }\n" + "".join(later)


SHAPES: dict[str, Callable[[int], str]] = {
    "taps": lambda n: region(f"{CELLS} out[x] = " + "\n+ ".join(f"in[x + {i}]" for i in range(n)) + ";"),
    "nests": lambda n: region("{" + f"{CELLS} out[x] += in[x];\n" * n + "}"),
    "loops": lambda n: region(
        f"{CELLS} {{ float sum = 0;\n"
        + "".join(f"for (int i{i} = 0; i{i} < w; ++i{i})\n" for i in range(n - 1))
        + "sum += in[x + i0];\nout[x] = sum; }"
    ),
    "bins": lambda n: region(
        f"{CELLS} {{ int bins[1000] = {{0}};\n"
        + "".join(f"++bins[(int)in[x + {i}]];\n" for i in range(n))
        + "out[x] = bins[(int)in[x]]; }"
    ),
    "calls": lambda n: region(f"{CELLS} out[x] = g{n - 1}(in[x]);", helpers(n, "g(v) + 1")),
    "doublings": lambda n: region(f"{CELLS} out[x] = g{n}(in[x]);", helpers(n, "g(g(v))")),
}

print(SHAPES[sys.argv[1]](int(sys.argv[2])))
