"""Typed expressions with a bound on their size, by which no signed operation overflows and no float runs away."""

import math
from dataclasses import dataclass

from .code import grouped


@dataclass(frozen=True)
class Type:
    name: str
    tag: str  # for random_arrays.h
    most: float  # the largest magnitude that it can hold
    held: float  # the largest that an array or a carried variable of this type is given
    floating: bool = False
    wraps: bool = False

    @property
    def promoted(self) -> "Type":
        return FLOAT if self is HALF else INT if self.most < INT.most else self


BOOL = Type("bool", "?", 1, 1)
INT8 = Type("int8_t", "b", 2**7, 2**7)
UINT8 = Type("uint8_t", "B", 2**8, 2**8)
INT16 = Type("int16_t", "h", 2**15, 2**15)
UINT16 = Type("uint16_t", "H", 2**16, 2**16)
INT = Type("int", "i", 2**31 - 1, 2**19)
UNSIGNED = Type("unsigned", "I", 2**32, 2**32, wraps=True)
LONG = Type("long", "l", 2**63 - 1, 2**39)
UINT64 = Type("uint64_t", "L", 2**64, 2**64, wraps=True)
HALF = Type("_Float16", "e", 1e30, 1, floating=True)
FLOAT = Type("float", "f", 1e38, 1, floating=True)
DOUBLE = Type("double", "d", 1e308, 1, floating=True)
SIZE = Type("size_t", "L", 2**64, 2**64, wraps=True)

INDICES = {of.name: of for of in (INT, LONG, UNSIGNED, SIZE)}
INTEGERS = {BOOL: 0.5, INT8: 1, UINT8: 5, INT16: 2, UINT16: 2, INT: 5, UNSIGNED: 2, LONG: 1, UINT64: 1}
FLOATS = {HALF: 1.0, FLOAT: 20, DOUBLE: 8}


@dataclass(frozen=True)
class Value:
    text: str
    type: Type
    bound: float

    def __str__(self) -> str:
        return grouped(self.text)


def stored(text: str, of: Type) -> Value:
    return Value(text, of, of.held)


def literal(number: float, of: Type = INT) -> Value:
    if of.floating:
        return Value(f"{float(f'{number:.3g}')}{'f' if of is FLOAT else ''}", of, abs(number))
    return Value(str(int(number)), INT, abs(number))


def scale(most: float, of: Type) -> Value:
    """A power of two, by which a product is exact, whether or not it fuses with a sum."""
    power = math.floor(math.log2(most))
    return Value(f"0x1p{power}{'f' if of is FLOAT else ''}", of, 2.0**power)


def common_type(a: Value, b: Value) -> Type:
    return max(a.type.promoted, b.type.promoted, key=lambda of: of.most)


def result(text: str, of: Type, bound: float) -> Value:
    return Value(text, of, of.most if of.wraps else min(bound, of.most))


def cast(value: Value, to: Type) -> Value:
    """Between floats, between integers, or from an integer to a float."""
    if value.type is to:
        return value
    may_wrap = to.most < INT.most or value.bound > to.most
    return result(f"({to.name}){value}", to, to.most if may_wrap else value.bound)


def unsigned_form(of: Type) -> Type:
    return UNSIGNED if of.most <= UNSIGNED.most else UINT64


def binary(a: Value, operator: str, b: Value) -> Value:
    """For + - * & | ^. What might overflow is done on unsigned numbers."""
    bound = {"*": a.bound * b.bound, "+": a.bound + b.bound, "-": a.bound + b.bound}.get(operator)
    bound = 2 * max(a.bound, b.bound) if bound is None else bound
    of = common_type(a, b)
    if not of.floating and not of.wraps and bound >= of.most:
        a = cast(a, of := unsigned_form(of))
    is_sum = operator in "+-" and a.text.count("?") == 0 and not any(sign in a.text for sign in "<>&|^=")
    return result(f"{a.text if is_sum else a} {operator} {b}", of, bound)


def remainder(value: Value, divisor: int) -> Value:
    """An int that is smaller than the divisor."""
    return Value(f"{'' if value.type.promoted is INT else '(int)'}({value} % {divisor})", INT, divisor)


def select(condition: str, a: Value, b: Value) -> Value:
    return result(f"{condition} ? {a} : {b}", common_type(a, b), max(a.bound, b.bound))


def converted(value: Value, to: Type) -> Value:
    """Keeps as many of the value's digits in play as `to` has room for."""
    if to.floating and not value.type.floating:
        return binary(cast(value, to.promoted), "*", scale(1 / max(value.bound, 1), to.promoted))
    if value.type.floating and not to.floating:
        value = cast(value, value.type.promoted)
        return cast(Value(f"(int)within(30000 * {value}, -500000, 500000)", INT, 500000), to)
    return cast(value, to)


def fitted(value: Value, to: Type) -> str:
    """The right side of an assignment to an element or a carried variable."""
    if to is BOOL:
        return f"{value} > 0.1" if value.type.floating else f"{value} & 1"
    if to.floating != value.type.floating:
        value = converted(value, to.promoted)
    if to.floating and value.bound > 2:
        value = binary(value, "*", scale(2 / value.bound, value.type.promoted))
    if not to.floating and to.held < to.most and (value.bound > to.held or value.type.wraps):
        return f"{value} % {to.held - 1}"
    return value.text
