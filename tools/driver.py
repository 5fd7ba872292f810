"""The `kopt` command."""

from __future__ import annotations

import argparse
import gc
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from io import TextIOWrapper
from itertools import zip_longest
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.exceptions import ArgSpecParseError

from kopt.api import as_kernel
from kopt.calling.kernel import Kernel
from kopt.calling.procedures import Procedure
from kopt.compiling.lowering import lower
from kopt.compiling.options import Options
from kopt.compiling.programs import EinsumProgram, ModuleProgram, Program, view_inputs, with_weights
from kopt.dialects.function import functions
from kopt.dialects.text import parse_module, print_module
from kopt.dialects.verify import verify_module
from kopt.errors import Error, counted
from kopt.frontends.ilang.program_text import parse_program
from kopt.passes.pipelines import PASSES, run_passes
from kopt.runtime.settings import find_target
from kopt.targets import TARGETS, parse_target
from kopt.tuning.trials import Tuning

from .files import load_array, load_definition, read_input, save_array, write_output

_SEPARATOR = "// -----"
_EXAMPLES = """\
examples:
  kopt attention.mlir -p ein-to-graph,simplify     print the IR after these passes
  kopt -e 'ik*kj~ijk >> +ijk~ij' -t c -o matmul.c  emit source
  kopt model.py:attention -t c -o generated/       emit a source file and a header
  kopt attention.mlir --explain -o page.html       show the kernels, and each pass's work
  kopt model.py:attention -t c --print-ir-after-all
  kopt -e 'ik*kj~ijk >> +ijk~ij' --run a.npy b.npy -o product.npy
  kopt model.py:scan -D WIDTH=64 --chunk 16 --run x.npy -o y.npy
"""


def _is_python(file: str) -> bool:
    return re.search(r"\.py(:[^:]*)?$", file) is not None


def _parse_constexpr(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign or not name.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not '{text}'")
    return name.strip(), value.strip()


def _check_name(text: str) -> str:
    if not text or not text.isprintable():
        raise argparse.ArgumentTypeError(f"expected a name of printable characters, not {text!r}")
    return text


def _check_target(text: str) -> str:
    try:
        parse_target(text)
    except Error as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def _argument_parser() -> argparse.ArgumentParser:
    summaries = {name: (each.__doc__ or "").partition("\n")[0] for name, each in PASSES.items()}
    passes = "".join(f"  {name:<20}{summary}\n" for name, summary in summaries.items())
    parser = argparse.ArgumentParser(
        "kopt",
        description="Print, transform, compile or run a tensor kernel.",
        epilog=f"passes, in the order that the targets run them:\n{passes}\n{_EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("file", nargs="?", help="FILE.mlir, FILE.py:NAME, or - for IR on standard input")
    add("-e", "--einsum", metavar="PROGRAM", help="an einsum program, in place of a file")
    add("-p", "--passes", default="", metavar="PASS,PASS", help="run these passes first")
    add(
        "-t",
        "--target",
        type=_check_target,
        metavar="TARGET[{OPTION=VALUE}]",
        help=f"emit source for, or run on: {', '.join(TARGETS)}",
    )
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="PATH",
        help="write to this file, or with -t into this folder; "
        "with --run, once for each output, then for each I.InOut",
    )
    add("--run", nargs="*", type=Path, metavar="INPUT.npy", help="run on these arrays")
    add(
        "--explain",
        action="store_true",
        help="describe the kernels, as a page if -o ends in .html; "
        "with --run, for those arrays, without running",
    )
    add(
        "--name",
        type=_check_name,
        help="rename the function, after which the files in a folder are named",
    )
    add(
        "-D",
        "--constexpr",
        action="append",
        default=[],
        type=_parse_constexpr,
        metavar="NAME=VALUE",
        help="bind a constexpr of an Intent kernel",
    )
    add("--chunk", type=int, help="the length of the slices of folds and scans, with -t or --run")
    add("--form", choices=("sequential", "parallel"), help="whether workers share a scan, likewise")
    add(
        "--tune",
        nargs="?",
        const=True,
        type=float,
        metavar="SECONDS",
        help="with --run, search for faster tile sizes",
    )
    add(
        "--print-ir-after-all",
        "--print-between-passes",
        action="store_true",
        help="print the IR after each pass, on standard error",
    )
    add(
        "--split-input-file",
        action="store_true",
        help=f"treat each part between `{_SEPARATOR}` lines as a file",
    )
    add("--version", action="version", version=f"kopt {version('kopt-compiler')}")
    return parser


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser, words = _argument_parser(), list(argv)
    # A program may start with the operator `-`, which argparse would take for an option.
    for at, word in enumerate(words[:-1]):
        if word in ("-e", "--einsum"):
            words[at : at + 2] = [f"--einsum={words[at + 1]}"]
            break
    options = parser.parse_args(words)
    if options.tune is not None and options.run is None:
        parser.error("--tune measures a call, so it needs --run and its inputs")
    if options.file is not None and options.einsum is not None:
        parser.error("give a file or -e, not both")
    if options.file is None and options.einsum is None:
        if sys.stdin.isatty():
            parser.error("give a file, or an einsum program with -e")
        options.file = "-"
    if options.constexpr and not _is_python(options.file or ""):
        parser.error("only a kernel in a Python file has constexprs")
    is_called = options.run is not None or options.explain
    is_lowered = options.target is not None or is_called
    if not is_lowered and (options.chunk is not None or options.form is not None):
        parser.error(
            "--chunk and --form need -t or --run; "
            "with -p, write 'chunk-scans{chunk=16 form=parallel}'"
        )
    if (options.run is None or options.explain) and len(options.output) > 1:
        parser.error("only --run takes more than one -o, and not with --explain")
    if is_called and options.split_input_file:
        flag = "--explain" if options.explain else "--run"
        parser.error(f"{flag} takes one program, so it cannot go with --split-input-file")
    if is_called and options.name is not None:
        parser.error("--name goes with printed IR or source, not with --run or --explain")
    return options


def _parse_passes(text: str) -> tuple[ModulePass, ...]:
    factories = {name: lambda each=each: each for name, each in PASSES.items()}
    try:
        return PassPipeline.parse_spec(factories, re.sub(r"\s*,\s*", ",", text.strip())).passes
    except (ArgSpecParseError, ValueError) as error:
        raise Error(f"{error}\nthe passes are {', '.join(PASSES)}") from None


class _Driver:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.passes = _parse_passes(options.passes)

    def main(self) -> int:
        options = self.options
        is_called = options.run is not None or options.explain
        if options.einsum is not None:
            program = EinsumProgram(parse_program(options.einsum))
        elif _is_python(options.file):
            program = load_definition(options.file, dict(options.constexpr))
            if options.name is None and options.target:
                options.name = options.file.rpartition(":")[2]
        else:
            text, origin = read_input(options.file)
            if not is_called:
                return self._transform_text(text, origin)
            program = ModuleProgram(parse_module(text, origin))
        if options.explain:
            self._explain(program)
        elif is_called:
            self._run(program)
        else:
            self._write(*self._transform(program.module()))
        return 0

    def _write(self, text: str, files: Mapping[str, str]) -> None:
        prefers_folder = bool(files) and not find_target(self.options.target).prints_one_file
        write_output(text, files, self.options.output, prefers_folder)

    def _after_pass(self, done: ModulePass, module: ModuleOp) -> None:
        verify_module(module)
        if self.options.print_ir_after_all:
            print(f"{_SEPARATOR} IR after {done.name}\n{print_module(module)}", file=sys.stderr)

    def _transform(self, module: ModuleOp) -> tuple[str, Mapping[str, str]]:
        """The text to print, and the files that a folder gets in its place."""
        for function in functions(module) if self.options.name else ():
            function.properties["sym_name"] = StringAttr(self.options.name)
        run_passes(module, self.passes, self._after_pass)
        if self.options.target is None:
            return print_module(module), {}
        source = lower(module, self._compiling()).source
        return source.text, source.files

    def _compiling(self, *first: ModulePass) -> Options:
        options = self.options
        target = find_target(options.target)
        return Options(target, options.chunk, options.form, first, self._after_pass)

    def _kernel(self, program: Program) -> Kernel:
        return as_kernel(program, self._compiling(*self.passes), Tuning.of(self.options.tune))

    def _transform_text(self, text: str, origin: str) -> int:
        """With several parts, an error in one does not stop the others."""
        is_split = self.options.split_input_file
        parts = re.split(f"^{_SEPARATOR}.*$", text, flags=re.MULTILINE) if is_split else [text]
        results: list[tuple[str, Mapping[str, str]]] = []
        lines_before = 0
        for part in parts:
            try:
                module = parse_module("\n" * lines_before + part, origin)
                verify_module(module)
                results.append(self._transform(module))
            except Error as error:
                _report(error)
            lines_before += part.count("\n")
        is_whole = len(results) == len(parts)
        if is_whole or not self.options.output:
            files = results[0][1] if len(results) == len(parts) == 1 else {}
            joined = f"{_SEPARATOR}\n".join(printed for printed, _ in results)
            self._write(joined, files)
        return 0 if is_whole else 1

    def _inputs(self, kernel: Kernel) -> list[Any]:
        parameters = kernel.interface if isinstance(kernel, Procedure) else ()
        inputs = [load_array(path) for path in self.options.run]
        read = [each for each in parameters if each.role != "out"]
        if parameters and len(inputs) != len(read):
            names = f" ({', '.join(each.name for each in read)})" if read else ""
            raise Error(f"the kernel takes {counted(len(read), 'input')}{names}, got {len(inputs)}")
        if not parameters:
            program = kernel._program
            inputs = view_inputs(program, with_weights(program, inputs))[: len(inputs)]
        return [
            array.item()
            if each and each.role == "in" and array.shape == each.shape == ()
            else array
            for array, each in zip_longest(inputs, read)
        ]

    def _explain(self, program: Program) -> None:
        paths, kernel = self.options.output, self._kernel(program)
        explanation = kernel.explain(*(self._inputs(kernel) if self.options.run else ()))
        if paths and paths[0] != "-":
            explanation.save(paths[0])
        else:
            print(explanation, flush=True)

    def _run(self, program: Program) -> None:
        paths, kernel = self.options.output, self._kernel(program)
        parameters = kernel.interface if isinstance(kernel, Procedure) else ()
        count = program.output_count + sum(each.role != "in" for each in parameters)
        if paths and len(paths) != count:
            outputs = counted(count, "output")
            raise Error(f"the program has {outputs}, so give -o once for each, or not at all")
        inputs, read = self._inputs(kernel), [each for each in parameters if each.role != "out"]
        results = kernel(*inputs)
        results = [] if results is None else results if isinstance(results, tuple) else [results]
        updated = [array for array, each in zip(inputs, read, strict=False) if each.role == "inout"]
        for number, result in enumerate([*results, *updated]):
            if paths:
                save_array(result, Path(paths[number]))
            else:
                print(result)


def _report(error: Error) -> None:
    print(f"error: {error}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows a pipe would take only a code page.
        sys.stdout.reconfigure(encoding="utf-8")
    if argv is None:
        gc.freeze()  # Or the exit would walk through all that was imported, several times.
    options = _parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        return _Driver(options).main()
    except Error as error:
        _report(error)
    except BrokenPipeError:
        # Python flushes standard output again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main())
