"""Scalars that cells read, and that are not what their names seem to say where the region stands."""

from .program import Program
from .values import Value


class Factor:
    """Whichever way it is reached, its magnitude is at most that of the given constant."""

    def __init__(self, program: Program, constant: Value) -> None:
        self.program, self.dice, self.constant = program, program.dice, constant
        self.of = constant.type.name
        self.other = f"({self.of})-{constant}"

    def hide(self, name: str) -> None:
        """Gives the name another meaning around the region."""
        hiders = [f"const {self.of} {name} = {self.other};", f"typedef int {name};", f"enum {{ {name} }};"]
        hiders += [f"const auto [{name}, beside_{name}] = std::pair({self.other}, 0);"] * 6 * self.program.is_cxx
        self.program.around.add(self.dice.choice(hiders))
        self.program.may_be_refused = True

    def hidden_global(self) -> str:
        """C has no way to name it, so there it is seldom hidden."""
        program, name = self.program, self.program.global_name("gain")
        variable = f"{self.of} {name} = {self.constant.text};"
        reader = f"{self.of} read_{name}(void) {{ return {name}; }}"
        scope = self.dice.pick("", "namespace", "struct", "struct") if program.is_cxx else ""
        if scope:
            nested = f"struct Work_{program.seed};"
            program.helpers.add(f"{scope} in_{name} {{ static inline {variable} static inline {reader} {nested} }};")
        else:
            program.helpers.add(f"static {variable}", f"static inline {reader}")
        if program.is_cxx and self.dice.chance(0.6):
            program.members.add(f"{self.of} {name} = {self.other};")
            program.enclosing = f"in_{name}::" if scope else program.enclosing
        elif self.dice.chance(0.6 if program.is_cxx else 0.06):
            self.hide(name)
        return f"in_{name}::" * bool(scope) + f"read_{name}()"

    def variable(self) -> str:
        """Which differs from one call to the next."""
        name, sign = self.program.fresh("gain"), self.program.new_input("sign", "int", [1, -1], [1, -1], False)
        self.program.before.add(f"{self.of} {name} = {sign} * {self.constant};")
        return name

    def captured(self) -> str:
        program, name = self.program, self.variable()
        capture = self.dice.pick("&", "&", f"&{name}", "=", name, f"{name} = -{name}")
        program.before.add(f"const auto read_{name} = [{capture}] {{ return {name}; }};")
        program.before.add(*[f"{name} = -{name};"] * self.dice.chance(0.5))
        if self.dice.chance(0.2):
            self.hide(name)
        return f"read_{name}()"

    def captured_in_the_first_call(self) -> str:
        name = self.variable()
        self.program.before.add(f"static const auto read_{name} = [{name}] {{ return {name}; }};")
        self.program.may_be_refused = True
        return f"read_{name}()"

    def behind_a_guarded_pointer(self) -> str:
        program, name, of = self.program, self.variable(), self.of
        is_set, holder = program.new_input("is_set", "int", [1], [0]), program.fresh("setting")
        if self.dice.chance(0.5):
            program.before.add(f"const {of} *{holder} = {is_set} ? &{name} : NULL;")
            return f"({self.dice.pick(holder, is_set)} ? *{holder} : {self.other})"
        program.before.add(f"union {{ long number; const {of} *pointer; }} {holder} = {{24}};")
        program.before.add(f"if ({is_set})", f"  {holder}.pointer = &{name};")
        return f"({is_set} ? *{holder}.pointer : {self.other})"

    def changed_through_a_pointer(self) -> str:
        program, name = self.program, self.variable()
        is_aliased, alias = program.new_input("is_aliased", "int", [0], [1]), program.fresh("alias")
        program.before.add(f"{self.of} beside_{name} = 0, *{alias} = {is_aliased} ? &{name} : &beside_{name};")
        program.each_step.add(f"*{alias} = -*{alias};")
        return name

    def with_an_effect(self) -> str:
        """Reading it is counted."""
        program, calls = self.program, self.program.global_name("calls")
        program.helpers.add(f"static unsigned {calls};")
        program.after.add(f'printf("{calls} %u\\n", {calls});')
        program.may_be_refused = True
        match self.dice.pick("cleanup", "static", "object") if program.is_cxx else "cleanup":
            case "cleanup":
                program.helpers.add(f"static void count_{calls}(void *variable) {{ ++{calls}; }}")
                program.code.add(f"__attribute__((cleanup(count_{calls}))) int counted_{calls} = 0;")
            case "static":
                program.code.add(f"static const unsigned once_{calls} = ++{calls};")
            case _:
                program.helpers.add(
                    f"struct Holder_{calls} {{ static inline {self.of} gain = {self.constant.text}; }};"
                )
                program.helpers.add(
                    f"static Holder_{calls} look_up_{calls}() {{ return ++{calls}, Holder_{calls}(); }}"
                )
                return f"look_up_{calls}().gain"
        return self.constant.text


def new_factor(program: Program, constant: Value) -> Value:
    if "names" not in program.themes or program.in_sweep:
        return program.new_scalar(constant)
    factor = Factor(program, constant)
    ways = {
        factor.hidden_global: 4,
        factor.captured: 6 * program.is_cxx,
        factor.captured_in_the_first_call: 0.3 * program.is_cxx,
        factor.behind_a_guarded_pointer: 3,
        factor.changed_through_a_pointer: 6 * program.in_time_loop,
        factor.with_an_effect: 0.15,
    }
    return Value(program.dice.weighted(ways)(), constant.type, constant.bound)
