"""The cells that one loop visits."""

from dataclasses import dataclass, replace

from .code import negated, plus
from .program import Program


@dataclass(frozen=True)
class Range:
    """From `before` up to `size - after`."""

    counter: str
    size: str
    before: int | str = 0
    after: int | str = 0
    is_down: bool = False

    @property
    def end(self) -> str:
        return plus(self.size, negated(self.after))

    def test(self, program: Program, counter: str = "") -> str:
        """Whether the counter is below the end. Unsigned sizes must not go below 0."""
        counter = counter or self.counter
        if not program.is_signed or program.dice.chance(0.1):
            return f"{plus(counter, self.after)} < {self.size}"
        return f"{counter} <= {self.end} - 1" if program.dice.chance(0.1) else f"{counter} < {self.end}"

    def holds(self, program: Program) -> list[str]:
        """The tests that a counter from 0 up to the size needs, to be in this range."""
        return [f"{self.counter} >= {self.before}"] * (self.before != 0) + [self.test(program)] * (self.after != 0)

    def whole(self) -> "Range":
        return replace(self, before=0, after=0)
