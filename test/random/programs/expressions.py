"""Random arithmetic on given values."""

from .program import Program
from .values import (
    DOUBLE,
    FLOAT,
    INT,
    Type,
    Value,
    binary,
    cast,
    common_type,
    literal,
    remainder,
    result,
    scale,
    select,
    unsigned_form,
)


class Arithmetic:
    """Its operands are all floats or all integers, as `work` is."""

    def __init__(self, program: Program, work: Type) -> None:
        self.dice, self.work, self.is_cxx = program.dice, work, program.is_cxx
        self.is_exact = program.has_exact_products and work.floating

    def constant(self) -> Value:
        if not self.work.floating:
            return literal(self.dice.pick(1, 2, 2, 3, 4, 5, 7, 13, 100, -1, -2, -3))
        number = self.dice.pick(0.5, 0.25, 1, 2, -1, self.dice.uniform(-1, 1), self.dice.uniform(0.1, 1))
        number = self.dice.pick(0.5, 1, 2, -0.5, -1, -2) if self.is_exact else number
        return literal(number, DOUBLE if self.dice.chance(0.05) else self.work)

    def math(self, function: str, *arguments: Value) -> Value:
        of = max((argument.type for argument in arguments), key=lambda of: of.most)
        name = f"std::{function}" if self.is_cxx and self.dice.chance(0.7) else function + "f" * (of is FLOAT)
        texts = ", ".join(cast(argument, of).text for argument in arguments)
        return Value(f"{name}({texts})", of, sum(argument.bound for argument in arguments))

    def condition(self, a: Value, b: Value) -> str:
        if not self.work.floating and self.dice.chance(0.4):
            return f"({a} & {self.dice.pick(1, 2, 3, 4)}) {self.dice.pick('==', '!=')} 0"
        return f"{a} {self.dice.pick('<', '>', '<=', '>=')} {self.constant() if a == b else b}"

    def extreme(self, a: Value, b: Value) -> Value:
        which, of, bound = self.dice.pick("min", "max"), common_type(a, b), max(a.bound, b.bound)
        if self.work.floating and self.dice.chance(0.3):
            # C leaves open which zero fmax gives, and the sum makes either positive.
            return Value(f"{self.math('f' + which, a, b)} + 0", of, bound)
        if self.is_cxx and self.dice.chance(0.7):
            return result(f"std::{which}<{of.name}>({a.text}, {b.text})", of, bound)
        return result(f"{which}imum({a.text}, {b.text})", of, bound)

    def unary(self, a: Value) -> Value:
        return self.unary_on_float(a) if self.work.floating else self.unary_on_integer(a)

    def unary_on_float(self, a: Value) -> Value:
        match self.dice.pick("scale", "scale", "negate", "fabs", "sqrt", "divide", "round", "widen"):
            case "negate":
                return Value(f"-{a}", a.type, a.bound)
            case "fabs":
                return self.math("fabs", a)
            case "sqrt":
                return self.math("sqrt", self.math("fabs", a))
            case "divide":
                return Value(f"{a} / {self.dice.pick(2, 3, 9)}", a.type, a.bound / 2)
            case "round":
                rounded = self.math(self.dice.pick("floor", "ceil", "trunc", "round"), binary(a, "*", literal(64)))
                return binary(a, "-", binary(rounded, "*", scale(0.01, a.type)))
            case "widen":
                return cast(a, DOUBLE if a.type is FLOAT else FLOAT)
        return binary(self.constant(), "*", a)

    def unary_on_integer(self, a: Value) -> Value:
        of = a.type.promoted
        match self.dice.pick("scale", "scale", "negate", "invert", "shift", "left", "divide", "remainder", "abs"):
            case "negate":
                return binary(literal(0), "-", a)
            case "invert":
                return result(f"~{a}", of, a.bound + 1)
            case "shift":
                return result(f"{a} >> {self.dice.randint(1, 3)}", of, a.bound)
            case "left":
                wide = unsigned_form(of)
                return result(f"{cast(a, wide)} << {self.dice.randint(1, 9)}", wide, wide.most)
            case "divide":
                return result(f"{a} / {self.dice.pick(2, 3, 4, 9)}", of, a.bound)
            case "remainder":
                return remainder(a, self.dice.pick(7, 16, 251, 1000))
            case "abs" if of is INT and a.bound < INT.most:
                return Value(f"abs({a.text})", INT, a.bound)
        return binary(self.constant(), "*", a)

    def combine(self, a: Value, b: Value) -> Value:
        match self.dice.weighted({"+": 8, "-": 4, "*": 2, "/": 1, "extreme": 1.5, "select": 1, "other": 1.5}):
            case "*" | "/" if self.is_exact:
                return Value(f"{a} / ({self.math('fabs', b).text} + 1)", common_type(a, b), a.bound)
            case "/" if self.work.floating:
                return Value(f"{a} / ({b} * {b} + 1)", common_type(a, b), a.bound)
            case "/":
                return result(f"{a} {self.dice.pick('/', '%')} (({b} & 15) + 3)", common_type(a, b), a.bound)
            case "extreme":
                return self.extreme(a, b)
            case "select":
                return select(self.condition(a, b), self.unary(a), b)
            case "other" if self.work.floating:
                return self.math("fma", a, self.constant(), b)
            case "other":
                return binary(a, self.dice.pick("^", "^", "&", "|"), b)
            case operator:
                return binary(a, operator, b)

    def tree(self, leaves: list[Value]) -> Value:
        """Uses every leaf."""
        if len(leaves) == 1:
            return self.unary(leaves[0]) if self.dice.chance(0.3) else leaves[0]
        cut = self.dice.randrange(1, len(leaves))
        return self.combine(self.tree(leaves[:cut]), self.tree(leaves[cut:]))

    def weighted_sum(self, leaves: list[Value]) -> Value:
        total = leaves[0]
        for leaf in leaves[1:]:
            term = binary(self.constant(), "*", leaf) if self.dice.chance(0.5) else leaf
            total = binary(total, self.dice.pick("+", "+", "+", "-"), term)
        return total
