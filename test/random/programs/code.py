"""Lines of C, with their indentation."""

from collections.abc import Iterator
from contextlib import contextmanager


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 0

    def add(self, *lines: str) -> None:
        self.lines += [line if line.startswith("#") else "  " * self.depth + line for line in lines]

    @contextmanager
    def block(self, head: str = "", tail: str = "") -> Iterator[None]:
        self.add(f"{head} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.add(f"}}{tail}")

    def is_one_loop(self) -> bool:
        outermost = [line for line in self.lines if line[0] not in " #"]
        return len(outermost) == 2 and outermost[0].startswith(("for", "while"))


def plus(text: str, offset: int | str) -> str:
    """`text + offset`, as a person would write it."""
    offset = str(offset)
    if offset == "0":
        return text
    if text == "0":
        return offset
    return f"{text} - {offset[1:]}" if offset.startswith("-") else f"{text} + {offset}"


def negated(term: int | str) -> str:
    return str(-term) if isinstance(term, int) else f"-{term}"


def grouped(text: str) -> str:
    """In parentheses, unless no operator stands outside brackets."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character in " -*~!":
            return f"({text})"
    return text
