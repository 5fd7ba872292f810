"""Built kernels and artifacts on disk. Any of it may be deleted at any time.

An entry is a folder named for the hash of its key, and holds a file named for the hash of its
contents, so a damaged file is never loaded. Files arrive whole, by renaming, so that no process
needs a lock or can leave one behind.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

from ..errors import Error, user_frame
from ..targets.c.toolchain import BuildError
from ..targets.cores import at_fork
from .settings import cache_bytes

_DRAFT, _STAMP = "draft-", "trimmed"
_LIBRARY = ".dll" if os.name == "nt" else ".so"
_TRIM_SECONDS = 60
"""How often the size is checked, and how long an entry that is about to be loaded is safe."""
_ABANDONED_SECONDS = 3600
_stand_ins: dict[str, tuple[TemporaryDirectory[str], Path]] = {}
"""What this process has built while the cache could not take it."""

slow_work = threading.RLock()
"""Held for all compiling. Threads then do none of it twice, and see no module half imported."""

at_fork(
    before=slow_work.acquire, after_in_parent=slow_work.release, after_in_child=slow_work.release
)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _root() -> Path:
    chosen = os.environ.get("KOPT_CACHE")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("kopt"))).absolute()


def _own_folder(*, create: bool = False) -> Path:
    """The cache holds code, so each user has a folder that no other may write to.

    Windows has no numbers for users. There, `mkdir` lets only the maker in.
    """
    is_posix = os.name == "posix"
    folder = _root() / f"user-{os.geteuid() if is_posix else digest(os.fsencode(Path.home()))}"
    if create:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if is_posix and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        raise PermissionError(f"other users may write to {folder}")
    return folder


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def find(key: str) -> tuple[Path, bytes] | None:
    """The file for `key` and its contents, if there is a sound one."""
    with suppress(OSError):
        entry = _own_folder() / digest(key.encode(errors="surrogatepass"))
        for path in entry.iterdir():
            with suppress(OSError):
                if path.stem == digest(contents := path.read_bytes()):
                    with suppress(OSError):
                        os.utime(entry)
                    return path, contents
            _remove(path)
    return None


def add(key: str, write: Callable[[Path], object], suffix: str) -> Path:
    """Raises `OSError` if the cache cannot take it."""
    folder = _own_folder(create=True)
    entry = folder / digest(key.encode(errors="surrogatepass"))
    with TemporaryDirectory(prefix=_DRAFT, dir=folder) as workspace:
        write(draft := Path(workspace, f"kernel{suffix}"))
        with suppress(OSError):
            entry.unlink()  # Only a damaged entry is no folder.
        entry.mkdir(exist_ok=True)
        path = draft.replace(entry / f"{digest(draft.read_bytes())}{suffix}")
    with suppress(OSError):
        _trim(folder)
    return path


def _trim(folder: Path) -> None:
    """Remove what killed processes have left, and past the limit the entries longest unused."""
    now, stamp, room = time.time(), folder / _STAMP, cache_bytes()
    if stamp.exists() and abs(now - stamp.stat().st_mtime) < _TRIM_SECONDS:
        return
    stamp.touch()
    entries: list[tuple[float, int, Path]] = []
    for entry in folder.iterdir():
        with suppress(OSError):
            size = sum(path.stat().st_size for path in entry.iterdir())
            entries.append((now - entry.stat().st_mtime, size, entry))
    for age, size, entry in sorted(entries):
        room -= size
        is_draft = entry.name.startswith(_DRAFT)
        if age > _ABANDONED_SECONDS if is_draft else room < 0 and abs(age) > _TRIM_SECONDS:
            _remove(entry)


def _require_executable(folder: Path) -> None:
    if hasattr(os, "ST_NOEXEC") and os.statvfs(folder).f_flag & os.ST_NOEXEC:
        raise PermissionError("its file system is mounted noexec")


def _stand_in(key: str, write: Callable[[Path], object], suffix: str, reason: str) -> Path:
    problem = f"cannot use the kernel cache {_root()} ({reason})"
    try:
        workspace = TemporaryDirectory(prefix="kopt-", ignore_cleanup_errors=True)
        _require_executable(Path(workspace.name))
        write(path := Path(workspace.name, f"kernel{suffix}"))
    except OSError as error:
        advice = "set KOPT_CACHE or TMPDIR"
        raise Error(f"{problem}, nor a temporary folder ({error}): {advice}") from None
    _stand_ins[key] = workspace, path
    advice = "so each process keeps its own kernels: set KOPT_CACHE to another folder"
    warnings.warn(f"{problem}, {advice}", stacklevel=user_frame()[1])
    return path


def cached_file(key: str, write: Callable[[Path], object], suffix: str = _LIBRARY) -> Path:
    """The library for `key`, written first if need be, in a place from which it can be loaded."""
    if key in _stand_ins and _stand_ins[key][1].exists():
        return _stand_ins[key][1]
    if os.path.isfile(_root()):
        raise Error(f"the kernel cache {_root()} is a file: set KOPT_CACHE to a folder")
    try:
        path = found[0] if (found := find(key)) else add(key, write, suffix)
        write = partial(shutil.copyfile, path)
        _require_executable(path.parent)
    except OSError as error:
        reason = error.strerror or str(error)
    except BuildError:  # If the folder is not at fault, the next try raises this again.
        reason = "the C compiler could not write there: it may be full"
    else:
        return path
    return _stand_in(key, write, suffix, reason)
