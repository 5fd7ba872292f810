"""The tuner's results on disk. They are the user's data: nothing here deletes or mends one.

docs/reference/api.md#tuning-records gives the format, which every later release must read.
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import platformdirs

from ..errors import Error, is_positive_integer, user_frame
from ..runtime.cache import digest

VERSION = 1


class Choice(NamedTuple):
    """How a schedule departs from the default."""

    chunk: int | None = None
    tiles: tuple[tuple[str, int], ...] = ()

    def with_tile(self, name: str, size: int) -> Choice:
        return self._replace(tiles=tuple(sorted({**dict(self.tiles), name: size}.items())))


class Result(NamedTuple):
    """Of one search. A record has the latest for each compiler."""

    compiler: str
    """Tells the release of kopt, and the C compiler, with which it was measured."""
    budget: float
    speedup: float
    choice: Choice


@dataclass(frozen=True)
class Subject:
    """What a record is for."""

    processor: str
    program: str
    target: str
    options: str
    threads: int
    sizes: list[int]

    @property
    def path(self) -> Path:
        chosen = os.environ.get("KOPT_TUNING")
        folder = Path(chosen or platformdirs.user_data_path("kopt") / "tuning").expanduser()
        return folder / f"{digest(json.dumps(asdict(self), sort_keys=True).encode())}.json"


def _parse(stored: Mapping[str, Any]) -> Result:
    chunk, tiles = stored["chunk"], stored["tiles"]
    if not all(map(is_positive_integer, [1 if chunk is None else chunk, *tiles.values()])):
        raise ValueError("a size is no positive integer")
    figures = float(stored["budget"]), float(stored["speedup"])
    return Result(str(stored["compiler"]), *figures, Choice(chunk, tuple(sorted(tiles.items()))))


def _spell(result: Result) -> dict[str, Any]:
    compiler, budget, speedup, (chunk, tiles) = result
    figures = {"budget": budget, "speedup": round(speedup, 3)}
    return {"compiler": compiler, **figures, "chunk": chunk, "tiles": dict(tiles)}


def read_record(subject: Subject) -> list[Result]:
    """The oldest first."""
    path = subject.path
    try:
        stored = json.loads(path.read_bytes())
        if not is_positive_integer(version := stored["version"]):
            raise ValueError("its version is no positive integer")
        if version <= VERSION:
            if stored["subject"] != asdict(subject):
                raise ValueError("it is for another kernel or processor")
            return list(map(_parse, stored["results"]))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Error(f"cannot read the tuning record {path}: {error.strerror}") from None
    except (ArithmeticError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as e:
        cause = f"it has no {e}" if isinstance(e, KeyError) else e
        raise Error(
            f"the tuning record {path} is damaged ({cause}): mend it, or delete it to tune again"
        ) from None
    raise Error(
        f"the tuning record {path} has version {version}, but this kopt reads up to {VERSION}: "
        "upgrade kopt, or set KOPT_TUNING to another folder"
    )


def add_result(subject: Subject, result: Result) -> None:
    others = [each for each in read_record(subject) if each.compiler != result.compiler]
    path, results = subject.path, list(map(_spell, [*others, result]))
    stored = {"version": VERSION, "subject": asdict(subject), "results": results}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=path.parent) as workspace:
            with (draft := Path(workspace, path.name)).open("w", encoding="utf-8") as file:
                print(json.dumps(stored, indent=2), file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        message = f"cannot keep the tuning record {path} ({error.strerror}): set KOPT_TUNING"
        warnings.warn(message, stacklevel=user_frame()[1])
