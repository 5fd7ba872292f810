"""Intent kernels from source text, for tests that generate or vary them."""

import linecache
import textwrap
from itertools import count

import kopt
from kopt import intent
from kopt.dialects.text import parse_module, print_module
from kopt.intent import language
from kopt.passes.pipelines import run_passes
from kopt.targets import TARGETS

_NUMBERS = count()


def run_cell(source, **names):
    """Run text as a notebook runs a cell, and give its names. It sees `intent`, `I` and these."""
    text, path = textwrap.dedent(source), f"<kernel {next(_NUMBERS)}>"
    linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
    scope = {"__name__": __name__, "intent": intent, "I": language, **names}
    exec(compile(text, path, "exec"), scope)
    return scope


def define(source, **names):
    return run_cell(source, **names)["kernel"]


def stages_of(kernel, target, **options):
    """A kernel's IR as it starts, and after each pass that changes it."""
    printed = [kopt.compile(kernel, target).mlir]
    run_passes(
        parse_module(printed[0], "<test>"),
        TARGETS[target]().passes(options.get("chunk"), options.get("form", "sequential")),
        lambda _, module: printed.append(print_module(module)),
    )
    return list(dict.fromkeys(printed))
