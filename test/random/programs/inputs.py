"""Integer parameters that steer a region, and are given extreme values in some calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# The values to choose from, given the call's sizes.
Choices = Sequence[int] | Callable[[Mapping[str, int]], Sequence[int]]

RANGES = {
    "uint8_t": (0, 2**8 - 1),
    "uint16_t": (0, 2**16 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long": (-(2**63), 2**63 - 1),
    "size_t": (0, 2**64 - 1),
}
NAMES = {
    -(2**63): "LONG_MIN",
    -(2**31): "INT_MIN",
    2**31 - 1: "INT_MAX",
    2**32 - 1: "UINT_MAX",
    2**63 - 1: "LONG_MAX",
    2**64 - 1: "SIZE_MAX",
}


@dataclass(frozen=True)
class Input:
    type: str
    usual: Choices
    extreme: Choices
    excuses_fallback: bool = True  # when it is extreme


def extremes_of(of: str) -> list[int]:
    """The ends of the type, and what changes its sign or its value in a narrower one."""
    least, most = RANGES[of]
    return [
        value
        for value in (most, most, most, most - 1, least or most, -1, 2**31, 2**32 + 5, 2**63)
        if least <= value <= most
    ]


def spelt(value: int) -> str:
    return NAMES.get(value, f"{value}{'UL' * (value >= 2**63)}")
