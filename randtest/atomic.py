"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from randtest.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, `path` holds either what it held before or all of `content`."""
    target = path.resolve()  # a symbolic link stays one
    draft = target.with_name(f".randtest-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # a new file, or a file system without modes
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
