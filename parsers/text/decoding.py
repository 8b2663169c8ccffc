"""From a file's bytes to text: compression, encoding and line ends, all recognised from the content."""

from __future__ import annotations

import codecs
import io
import json
import os
import re
import select
import stat
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from rewriter.errors import InputError

CHUNK = 1 << 16
PATIENCE = 0.25  # seconds of silence after which a writer is taken to be waiting for an answer

# A pipe's chunks have these markers between them.
WAITING = 0  # Nothing can be read just now.
IDLE = 1  # Nothing has come for PATIENCE.

_PACKED = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # as pzstd starts it
    b"BZh": "bzip2",
}
_GZIP_FORMAT = 31  # as zlib's `wbits`
_NO_TEXT = r"[\x00-\x08\x0e-\x1f\ufffd]"  # a control character but white space, or what cannot be decoded
_UNREADABLE = {
    b"\x04\x22\x4d\x18": "lz4 data; unpack it, or pipe it through lz4cat",
    b"PK\x03\x04": "a zip archive; unpack it first",
    b"KTEST": "a KLEE test case, not a query; record queries with --use-query-log or --write-kqueries",
    b"BC\xc0\xde": "LLVM bitcode, not a query; run KLEE on it with --use-query-log",
}


def read_chunks(descriptor: int) -> Iterator[bytes | int]:
    may_wait = not stat.S_ISREG(os.fstat(descriptor).st_mode)
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    while True:
        if may_wait and not poll.poll(0):
            yield WAITING
            if not poll.poll(PATIENCE * 1000):
                yield IDLE
                poll.poll()
        data = os.read(descriptor, CHUNK)
        if not data:
            return
        yield data


def _peek(chunks: Iterator[bytes | int], size: int) -> tuple[bytes, Iterator[bytes | int]]:
    head = b""
    for chunk in chunks:
        if isinstance(chunk, bytes):
            head += chunk
        is_whole_command = head.startswith(b"(") and b")" in head  # Its sender may be waiting for a reply.
        if len(head) >= size or is_whole_command:
            break

    def again() -> Iterator[bytes | int]:
        yield head
        yield from chunks

    return head, again()


def compression(head: bytes) -> str | None:
    """The name of the format that data with this start is compressed in."""
    return next((kind for mark, kind in _PACKED.items() if head.startswith(mark)), None)


def _decompressor(kind: str) -> tuple[Callable[[], Any], type[Exception]]:
    """The factory of a decompressor for one stream, and its error. Imported late, for a quick start."""
    if kind == "gzip":
        import zlib

        return lambda: zlib.decompressobj(_GZIP_FORMAT), zlib.error
    if kind == "xz":
        import lzma

        return lzma.LZMADecompressor, lzma.LZMAError
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    return zstd.ZstdDecompressor, zstd.ZstdError


def _unpack(chunks: Iterator[bytes | int], kind: str) -> Iterator[bytes | int]:
    """The libraries' `open` cannot do this: it blocks on a silent pipe, while answers are still held back.

    `lzma.open` and `bz2.open` also drop, with no error, a stream that follows padding or starts with damage.
    """
    new_stream, damage = _decompressor(kind)
    stream: Any = None
    for data in chunks:
        if isinstance(data, int):
            yield data
            continue
        more = True
        while more:
            if stream is None:
                data = data.lstrip(b"\0")  # Streams may follow each other, with padding between.
                if not data:
                    break
                stream = new_stream()
            try:
                # A call that meets damage loses all that it has unpacked, so each unpacks little.
                text = stream.decompress(data, CHUNK // 2)
            except damage as error:
                raise InputError(f"the {kind} data is damaged ({error})") from None
            yield text
            if stream.eof:
                data, stream = stream.unused_data, None
            else:
                data = getattr(stream, "unconsumed_tail", b"")
                more = bool(text or data)
    if stream is not None:
        raise InputError(f"the {kind} data is cut short")


def _refuse_other_formats(head: bytes, encoding: str) -> None:
    """Names the kind of a file that was given by mistake."""
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        raise InputError("this is a tar archive; unpack it first")
    for mark, what in _UNREADABLE.items():
        if head.startswith(mark):
            raise InputError(f"this is {what}")
    start = head[:64]  # It may end inside a character, which only an incremental decoder allows.
    if b"\0" in start and re.search(
        _NO_TEXT, codecs.getincrementaldecoder(encoding)("replace").decode(start)
    ):
        raise InputError("this is binary data, not KQuery or SMT-LIB text")


def decode(chunks: Iterator[bytes | int]) -> Iterator[str | int]:
    """The text, with every line end as a line feed. Raises InputError after the last text that is whole."""
    head, chunks = _peek(chunks, max(map(len, _PACKED)))
    if kind := compression(head):
        head, chunks = _peek(_unpack(chunks, kind), 4)
    encoding = json.detect_encoding(head)
    _refuse_other_formats(head, encoding)
    errors = "surrogateescape" if "utf-8" in encoding else "replace"  # KLEE's names can be any bytes.
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    for chunk in chunks:
        # Files that were joined end to end have a byte order mark each.
        yield chunk if isinstance(chunk, int) else decoder.decode(chunk).replace("\ufeff", "")
    yield decoder.decode(b"", final=True)
