"""Prints the function that holds the region, and the owners of its local arrays."""

import re
from collections.abc import Mapping
from contextlib import ExitStack

from .arrays import Array, Form
from .code import Code
from .program import Program


class Function:
    """`region_SEED` takes every array as a pointer. It makes the caller's vectors, and calls what holds the region."""

    def __init__(self, program: Program, parameters: Mapping[str, str]) -> None:
        self.program, self.dice, self.shared = program, program.dice, parameters
        self.has_owners = "owners" in program.themes
        self.is_constructor = program.is_cxx and self.has_owners and self.dice.chance(0.25)
        self.given = dict(parameters)  # the parameters of region_SEED
        self.arguments = {name: name for name in parameters}  # which it passes on
        self.spellings: dict[str, str] = {}  # of the arrays that are members
        self.initialisers: list[str] = []
        self.caller_before, self.caller_after, self.first, self.last = Code(), Code(), Code(), Code()
        for array in (array for array in program.arrays if array.is_copy):
            self.given[array.name] = f"{array.element} *{array.name}_given, size_t {array.name}_count"
            self.arguments[array.name] = f"{array.name}_given, {array.name}_count"
        self.parameters = dict(self.given)  # of what holds the region
        for array in program.arrays:
            if array.form is Form.VECTOR:
                self.house_vector(array)
            elif array.form is Form.LOCAL:
                self.house_local_array(array)

    def house_vector(self, array: Array) -> None:
        program, name, vector = self.program, array.name, f"std::vector<{array.element}>"
        contents = f"{name}_given, {name}_given + {name}_count"
        hand_back = f"std::copy({name}.begin(), {name}.end(), {name}_given);"
        hand_back_view = f"std::copy({name}_view, {name}_view + {name}_count, {name}_given);"
        homes = {"local": 1, "dead": 4, "caller": 4, "owner": 2, "view": 1.5, "by value": 1 + 8 * self.is_constructor}
        home = "dead" if name in program.scratch else self.dice.weighted(homes) if self.has_owners else "local"
        if home in ("caller", "by value"):
            self.parameters[name] += f", {vector} {'&' * (home == 'caller')}{name}"
            self.arguments[name] += f", {name}"
            self.caller_before.add(f"{vector} {name}({contents});")
        elif home == "owner":
            owner = program.global_name("Owner")
            with program.helpers.block(f"struct {owner}", ";"):
                program.helpers.add(
                    f"{array.element} *{name}_given;", f"{vector} {name};", f"~{owner}() {{ {hand_back} }}"
                )
            self.first.add(f"{owner} {name}_owner{{{name}_given, {vector}({contents})}};")
            self.spellings[name] = f"{name}_owner.{name}"
        else:
            self.first.add(f"{vector} {name}({contents});")
        if home == "by value" and self.is_constructor:
            program.members.add(f"const {array.element} *{name}_view;")
            self.initialisers.append(f"{name}_view({name}.data())")
            self.last.add(hand_back_view)
        elif home == "view":
            self.first.add(f"const {array.element} *{name}_view = {name}.data();")
            self.last.add(hand_back_view)
        elif home in ("local", "caller"):
            (self.last if home == "local" else self.caller_after).add(hand_back)

    def house_local_array(self, array: Array) -> None:
        program, name, attribute = self.program, array.name, ""
        size = f"{name}_count * sizeof({array.element})"
        home = "dead" if name in program.scratch else self.dice.pick("local", "dead", "cleanup", "cleanup", "view")
        if home == "cleanup":
            cleanup = program.global_name("cleanup")
            program.helpers.add(f"static size_t {cleanup}_count;")
            with program.helpers.block(f"static void {cleanup}(void *array)"):
                program.helpers.add(f'report_elements("{name}", "{array.tags}", array, {cleanup}_count);')
            self.first.add(f"{cleanup}_count = {name}_count;")
            attribute = f"__attribute__((cleanup({cleanup}))) "
        self.first.add(f"{attribute}{array.element} {name}[{name}_count + 1];")
        self.first.add(f"for (size_t i = 0; i < {name}_count; ++i)", f"  {name}[i] = {name}_given[i];")
        if home == "view":
            self.first.add(f"const void *{name}_view = {name};")
        if home in ("local", "view"):
            self.last.add(f"memcpy({name}_given, {name}{'_view' * (home == 'view')}, {size});")

    def resolved(self, code: Code) -> list[str]:
        """With the arguments of each sweep, and the owner of each array."""

        def arguments(match: re.Match[str]) -> str:
            replacements = dict(pair.split("=") for pair in match[1].split())
            return ", ".join(replacements.get(name, name) for name in self.shared)

        lines = [re.sub(r"@(.*)@", arguments, line) for line in code.lines]
        for name, spelling in self.spellings.items():
            lines = [re.sub(rf"\b{name}\b", spelling, line) for line in lines]
        return lines

    def clauses(self) -> list[str]:
        def suits(array: Array) -> bool:
            has_members, has_rows = len(array.members) > 1, len(array.extents) > 1
            fits = {"soa": has_members, "blocks": has_members and has_rows, "padded": has_rows and not has_members}
            return fits.get(program.layout, has_rows)

        program = self.program
        named = sorted(program.scratch - {array.name for array in program.arrays if array.is_copy})
        layout = [f"layout({program.layout})"] if program.layout and any(map(suits, program.arrays)) else []
        return program.clauses + [f"scratch({', '.join(named)})"] * bool(named) + layout

    def print_region(self, code: Code) -> None:
        clauses, body = self.clauses(), self.resolved(self.program.code)
        if not clauses and self.dice.chance(0.05):
            code.add("#pragma scop", *body, "#pragma endscop")
        elif self.program.code.is_one_loop():
            code.add(" ".join(["#pragma systole", *clauses]), *body)
        else:
            code.add(" ".join(["#pragma systole", *clauses]))
            with code.block():
                code.add(*body)

    def print_body(self, code: Code) -> None:
        program, next_pass = self.program, self.program.next_pass.lines
        code.add(*self.first.lines, *self.resolved(program.before))
        is_repeated = bool(next_pass) and program.may_run_twice
        with ExitStack() as stack:
            if is_repeated:
                stack.enter_context(code.block("for (int again = 0; again < 2; ++again)"))
                code.add(*next_pass)
            if program.around.lines:
                stack.enter_context(code.block())
                code.add(*program.around.lines)
            self.print_region(code)
        code.add(*next_pass * (not is_repeated), *self.resolved(program.after), *self.last.lines)

    def print(self, code: Code) -> None:
        program, seed = self.program, self.program.seed
        code.add(*program.helpers.lines)
        for name, sweep in program.sweeps.items():
            with code.block(f"static void {name}({', '.join(self.shared.values())})"):
                code.add(*sweep.lines)
        outermost = f"void region_{seed}({', '.join(self.given.values())})"
        parameters, arguments = ", ".join(self.parameters.values()), ", ".join(self.arguments.values())
        if self.is_constructor or program.members.lines:
            work = f"{program.enclosing}Work_{seed}"
            head, call = f"void run({parameters})", f"{work}().run({arguments});"
            if self.is_constructor:
                head = f"Work_{seed}({parameters})" + f" : {', '.join(self.initialisers)}" * bool(self.initialisers)
                call = f"const {work} work({arguments});"
            with code.block(f"struct {work}", ";"):
                code.add(*program.members.lines)
                with code.block(head):
                    self.print_body(code)
        elif self.caller_before.lines:
            call = f"work_{seed}({arguments});"
            with code.block(f"static void work_{seed}({parameters})"):
                self.print_body(code)
        else:
            with code.block(outermost):
                self.print_body(code)
            return
        with code.block(outermost):
            code.add(*self.caller_before.lines, call, *self.caller_after.lines)
