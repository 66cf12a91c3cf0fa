"""Put a mutant in the place of a function that is already imported."""

import ast
import gc
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType

from .mutants import Mutant
from .syntax import Function, functions, lines

Loaded = dict[tuple[str, int, str], list[FunctionType]]


def loaded_functions(folder: Path) -> Loaded:
    """The live functions defined under `folder`, by file, line and name."""
    found = defaultdict(list)
    gc.unfreeze()  # Frozen objects are not listed.
    for thing in gc.get_objects():
        if type(thing) is FunctionType and thing.__code__.co_filename.startswith(str(folder)):
            code = thing.__code__
            found[code.co_filename, code.co_firstlineno, code.co_qualname].append(thing)
    return found


class Swap:
    """A mutant, compiled within its module so that names resolve as they do there."""

    def __init__(self, mutant: Mutant, root: Path, loaded: Loaded) -> None:
        source = root / mutant.path
        self.mutant = mutant
        self.targets = loaded.get((str(source), mutant.function_line, mutant.function), [])
        tree = ast.parse(source.read_bytes())
        old = next(node for _, node in functions(tree) if lines(node)[0] == mutant.function_line)
        new = ast.increment_lineno(ast.parse(mutant.code), mutant.function_line - 1).body[0]
        assert isinstance(new, Function)
        if any(target.__code__.co_freevars for target in self.targets):
            # The new code must fit the old closure, even if the mutant dropped its `super()`.
            new.body += ast.parse("if False: __class__").body
        self.defaults = [
            (name, ast.literal_eval(value))
            for (name, was), (_, value) in zip(_defaults(old), _defaults(new), strict=True)
            if ast.dump(was) != ast.dump(value)
        ]
        old.args, old.body = new.args, new.body
        self.module_code = compile(tree, source, "exec", dont_inherit=True)

    def apply(self) -> None:
        wanted = (self.mutant.function_line, self.mutant.function)
        for target in self.targets:
            codes = _nested(self.module_code)
            target.__code__ = next(c for c in codes if (c.co_firstlineno, c.co_qualname) == wanted)
            for name, value in self.defaults:
                if isinstance(name, str):
                    target.__kwdefaults__ = {**(target.__kwdefaults__ or {}), name: value}
                else:
                    old = target.__defaults__ or ()
                    target.__defaults__ = (*old[:name], value, *old[name + 1 :])


def _defaults(function: Function) -> list[tuple[int | str, ast.expr]]:
    """Default values by position, or by name for keyword-only arguments."""
    named = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
    return [*enumerate(function.args.defaults), *((a.arg, value) for a, value in named if value)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
