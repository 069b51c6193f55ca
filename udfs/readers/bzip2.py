"""Unpacking one part of a bzip2 file, so that several cores can share this slowest of codecs.

Its blocks are independent, but start at any bit. Each is found by its mark and unpacked as a stream of its own.
"""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECKSUM_BITS, _HEADER_BITS = 48, 32, 32
_READ_BYTES = 1 << 20
_LARGEST_BLOCK_BYTES = 4 << 20


def _bits(data: bytes, start: int, stop: int) -> int:
    return int.from_bytes(data[start // 8 : -(-stop // 8)]) >> (-stop % 8) & ((1 << stop - start) - 1)


def _marks(data: bytes) -> list[tuple[int, int]]:
    """The bit at which each mark starts, and the mark."""
    found = []
    for mark in (_BLOCK, _END):
        for shift in range(8):
            middle = (mark << 8 - shift).to_bytes(7)[1:6]  # the five bytes that it fills whatever the shift
            at = 0
            while (at := data.find(middle, at + 1)) > 0:
                bit = (at - 1) * 8 + shift
                if bit + _MARK_BITS <= len(data) * 8 and _bits(data, bit, bit + _MARK_BITS) == mark:
                    found.append((bit, mark))
    return sorted(found)


def _unpack(data: bytes, start: int, stop: int) -> bytes:
    import indexed_bzip2  # about five times as fast as the standard library

    checksum = _bits(data, start + _MARK_BITS, start + _MARK_BITS + _CHECKSUM_BITS)
    length = stop - start + _MARK_BITS + _CHECKSUM_BITS
    stream = (_bits(data, start, stop) << _MARK_BITS | _END) << _CHECKSUM_BITS | checksum
    packed = io.BytesIO(b"BZh9" + (stream << -length % 8).to_bytes(-(-length // 8)))
    try:
        with indexed_bzip2.IndexedBzip2File(packed, parallelization=1) as text:
            return b"".join(iter(lambda: text.read(_READ_BYTES), b""))
    except (RuntimeError, ValueError):
        raise OSError("a bzip2 block is corrupt") from None


def _stream_end(end_mark_bit: int) -> int:
    return -(-(end_mark_bit + _MARK_BITS + _CHECKSUM_BITS) // 8)


def blocks(file: IO[bytes], offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each block from here on, `offset` bytes into the file: the byte at which it starts, and its text."""
    data, last = b"", None
    while more := file.read(_READ_BYTES):
        data += more
        marks = _marks(data)
        if offset == 0 and not (marks and marks[0][0] == _HEADER_BITS):
            raise OSError("the bzip2 stream has no start")
        for (start, mark), (stop, _) in pairwise(marks):
            if mark == _BLOCK:
                yield offset + start // 8, _unpack(data, start, stop)
            elif stop != _stream_end(start) * 8 + _HEADER_BITS:
                raise OSError("a bzip2 stream has no start")
        if marks:
            last = marks[-1]
            data, offset = data[last[0] // 8 :], offset + last[0] // 8
        if len(data) > _LARGEST_BLOCK_BYTES:
            raise OSError("a bzip2 block has no end")
    if last and not (last[1] == _END and len(data.rstrip(b"\0")) <= _stream_end(last[0] % 8) <= len(data)):
        raise EOFError("the bzip2 stream has no end")


def lines_between(file: IO[bytes], start: int, stop: int) -> Iterator[bytes]:
    """The text from the first line end in the blocks that start in this range of bytes, to the first after them.

    The range at 0 also has the first line. So ranges that tile the file give each line once.
    """
    begun = start == 0
    file.seek(start)
    for offset, text in blocks(file, start):
        head, line_end, tail = text.partition(b"\n")
        if offset >= stop:
            yield head + line_end if begun else b""
            if line_end or not begun:
                return
        else:
            yield text if begun else tail
            begun = begun or bool(line_end)
