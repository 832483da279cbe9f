"""Seals a file with a checksum, by which lipflow can tell that it wrote it and nobody changed it.

The seal ends the file, in a form that readers skip. Editors and converters drop it or break it.
"""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path

_CHUNK = 1 << 20  # bytes read at once
_SEGMENT = b"\x18\x53\x80\x67"  # Matroska's outer element; its size follows in 8 bytes
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


def _free_box(text: bytes) -> bytes:
    return struct.pack(">I", 8 + len(text)) + b"free" + text


def _void_element(text: bytes) -> bytes:
    return bytes([0xEC, 0x80 | len(text)]) + text


def _text_chunk(text: bytes) -> bytes:
    chunk = b"tEXtSoftware\0" + text
    size, check = struct.pack(">I", len(chunk) - 4), struct.pack(">I", zlib.crc32(chunk))
    return size + chunk + check + _PNG_END


_WRAPPERS: dict[str, Callable[[bytes], bytes]] = {
    ".mp4": _free_box,
    ".mov": _free_box,
    ".mkv": _void_element,
    ".png": _text_chunk,
    ".wav": lambda text: b"JUNK" + struct.pack("<I", len(text)) + text + b"\0" * (len(text) % 2),
    ".realtier": lambda text: b"! " + text + b"\n",
    ".html": lambda text: b"<!-- " + text + b" -->\n",
}


def seal(path: Path, purpose: str, suffix: str = "") -> None:
    """`suffix` is the file's format, where its name may not say."""
    suffix = suffix or path.suffix.lower()
    length = path.stat().st_size - (len(_PNG_END) if suffix == ".png" else 0)
    if suffix == ".mkv":
        _grow_segment(path, len(_ending(purpose, suffix, 0)))
    ending = _ending(purpose, suffix, _checksum(path, length))
    with path.open("r+b") as file:
        file.seek(length)
        file.write(ending)


def is_sealed(path: Path, purpose: str, suffix: str = "") -> bool:
    """Whether the file is just as it was when it was sealed for this purpose."""
    suffix = suffix or path.suffix.lower()
    length = max(0, path.stat().st_size - len(_ending(purpose, suffix, 0)))
    with path.open("rb") as file:
        file.seek(length)
        ending = file.read()
    return b"lipflow" in ending and ending == _ending(purpose, suffix, _checksum(path, length))


def _grow_segment(path: Path, more_bytes: int) -> None:
    with path.open("r+b") as file:
        place = file.read(_CHUNK).index(_SEGMENT) + len(_SEGMENT)
        file.seek(place)
        size = int.from_bytes(file.read(8)) + more_bytes
        file.seek(place)
        file.write(size.to_bytes(8))


def _ending(purpose: str, suffix: str, checksum: int) -> bytes:
    return _WRAPPERS[suffix](f"lipflow {purpose} {checksum:08x}".encode())


def _checksum(path: Path, length: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(min(_CHUNK, length - file.tell())):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
