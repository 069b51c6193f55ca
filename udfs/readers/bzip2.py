"""Unpacking one part of a bzip2 file, so that several cores can share this slowest of codecs.

Its blocks are independent, but start at any bit. Each is found by its mark and unpacked as a stream of its own.
"""

import bz2
from collections.abc import Iterator
from itertools import pairwise

from searoom.udfs.readers.streams import Stream

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS = 48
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
    checksum = _bits(data, start + _MARK_BITS, start + _MARK_BITS + 32)
    length = stop - start + _MARK_BITS + 32
    stream = (_bits(data, start, stop) << _MARK_BITS | _END) << 32 | checksum
    return bz2.decompress(b"BZh9" + (stream << -length % 8).to_bytes(-(-length // 8)))


def _blocks(file: Stream, offset: int) -> Iterator[tuple[int, bytes]]:
    """Each block that starts at or after a byte: the byte at which it starts, and its text."""
    file.seek(offset)
    data, last = b"", None
    while more := file.read(_READ_BYTES):
        data += more
        marks = _marks(data)
        for (start, mark), (stop, _) in pairwise(marks):
            if mark == _BLOCK:
                yield offset + start // 8, _unpack(data, start, stop)
        if marks:
            last = marks[-1]
            data, offset = data[last[0] // 8 :], offset + last[0] // 8
        if len(data) > _LARGEST_BLOCK_BYTES:
            raise OSError("a bzip2 block has no end")
    if last:
        end = -(-(last[0] % 8 + _MARK_BITS + 32) // 8)
        if last[1] != _END or len(data) < end or data[end:].startswith(b"B"):  # another stream had begun
            raise EOFError("the bzip2 stream has no end")


def lines_between(file: Stream, start: int, stop: int) -> Iterator[bytes]:
    """The text from the first line end in the blocks that start in this range of bytes, to the first after them.

    The range at 0 also has the first line. So ranges that tile the file give each line once.
    """
    begun = start == 0
    for offset, text in _blocks(file, start):
        head, line_end, tail = text.partition(b"\n")
        if offset >= stop:
            yield head + line_end if begun else b""
            if line_end or not begun:
                return
        else:
            yield text if begun else tail
            begun = begun or bool(line_end)
