"""Built kernels on disk. Any of it may be deleted at any time."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from ..errors import Error


def _folder() -> Path:
    chosen = os.environ.get("KOPT_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("kopt")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def cached_file(key: str, write: Callable[[Path], None]) -> Path:
    """The file for `key`, written first if need be.

    A name is the hash of the key and then of the contents, so a damaged file is never loaded.
    """
    folder, stem = _folder(), _digest(key.encode())
    try:
        for path in folder.glob(f"{stem}-*.so"):
            if path.stem == f"{stem}-{_digest(path.read_bytes())}":
                return path
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as workspace:
            draft = Path(workspace, "kernel.so")
            write(draft)
            return draft.replace(folder / f"{stem}-{_digest(draft.read_bytes())}.so")
    except OSError as error:
        raise Error(f"cannot use the kernel cache ({error}): set KOPT_CACHE to a folder") from None
