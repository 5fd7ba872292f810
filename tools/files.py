"""The files that the driver reads and writes. Each failure becomes a `kopt.Error`."""

from __future__ import annotations

import ast
import os
import runpy
import sys
import traceback
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from functools import reduce
from pathlib import Path

import numpy as np

from kopt import Component, Error, compat
from kopt.api import as_program
from kopt.calling.kernel import Kernel
from kopt.compiling.programs import Program, decode_text, read_text
from kopt.frontends.intent.definitions import KernelDefinition
from kopt.runtime.arrays import DTYPES


def read_input(name: str) -> tuple[str, str]:
    """The text of a file or of standard input, and what to call it in errors."""
    if name == "-":
        return decode_text(sys.stdin.buffer.read(), "<stdin>"), "<stdin>"
    return read_text(Path(name)), name


def _is_folder(name: str, prefers_folder: bool) -> bool:
    if name.endswith(("/", os.sep)) or os.path.isdir(name):
        return True
    return prefers_folder and not Path(name).suffix and not os.path.lexists(name)


def write_output(
    text: str, files: Mapping[str, str], paths: Sequence[str], prefers_folder: bool
) -> None:
    """Print `text` or write it to a file, or else write `files` into a folder."""
    if not paths or paths[0] == "-":
        print(text, end="", flush=True)
        return
    path = Path(paths[0])
    try:
        if not _is_folder(paths[0], prefers_folder):
            path.write_text(text, encoding="utf-8")
        elif not files:
            raise Error(f"cannot write {paths[0]}: it is a folder, and the output is one file")
        else:
            for name, content in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_text(content, encoding="utf-8")
    except OSError as error:
        raise Error(f"cannot write {error.filename or path}: {error.strerror}") from None


def load_array(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, MemoryError) as error:
        raise Error(f"{path} is not a .npy array of numbers: {error}") from None
    # The format has no name for bf16, so NumPy saves it as two raw bytes.
    return array.view(DTYPES["bf16"]) if array.dtype == np.dtype("V2") else array


def save_array(array: np.ndarray, path: Path) -> None:
    try:
        with path.open("wb") as file:
            np.save(file, array)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None


def load_definition(reference: str, constexprs: Mapping[str, str]) -> Program:
    """Run `FILE.py` and take the program that it calls `NAME`.

    Each constexpr's value is a Python literal, or a name from the file such as `Mode.FAST`.
    """
    file, _, name = reference.rpartition(":") if ".py:" in reference else (reference, "", "")
    if not Path(file).is_file():
        raise Error(f"there is no file {file}")
    compat.install()
    sys.path.insert(0, str(Path(file).resolve().parent))
    try:
        with redirect_stdout(sys.stderr):
            namespace = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f"{file}:{frames[-1].lineno}" if frames else file
        raise Error(f"{where}: {type(error).__name__}: {error}") from None
    programs = {
        k: v
        for k, v in namespace.items()
        if isinstance(v, Component | Kernel | KernelDefinition) and k != "I"
    }
    if name not in programs:
        problem = f"{file} has no program called '{name}'" if name else f"write {file}:NAME"
        raise Error(f"{problem}; it defines {', '.join(programs) or 'none'}")
    found = programs[name]
    if isinstance(found, Kernel):
        if constexprs:
            raise Error(f"{name} is compiled already, so it takes no constexprs")
        return found._program
    return as_program(found, {key: _constant(text, namespace) for key, text in constexprs.items()})


def _constant(text: str, namespace: Mapping[str, object]) -> object:
    first, *rest = text.split(".")
    try:
        if first in namespace:
            return reduce(getattr, rest, namespace[first])
        return float(text) if text in ("inf", "-inf", "nan") else ast.literal_eval(text)
    except (AttributeError, SyntaxError, TypeError, ValueError):
        raise Error(f"'{text}' is no number, True, False, or name from the file") from None
