"""Reads named arrays from an .npz file, without trusting it."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.node import Arrays

MOST_BYTES = 1_000_000_000  # unpacked


def read_arrays(path: Path, what: str = "file of arrays") -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise LipflowError(f"{path}: unpacks past the limit of {MOST_BYTES / 1e9:g} GB")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise LipflowError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, TokenError, OSError, ValueError, EOFError,
            RuntimeError, MemoryError, SyntaxError):  # fmt: skip
        raise LipflowError(f"{path}: damaged, or not a {what}") from None
