"""Small files that unpack to a great deal, made without packing all of it."""

import io
import struct
import zipfile
import zlib

from openpyxl import Workbook

MEGABYTE = 1_000_000
WORD = (b"<document><body><p><r><t>", b"</t></r></p></body></document>")


def deflated(start, unit, megabytes, end):
    """Raw deflate data of `unit` repeated between `start` and `end`, its CRC and its size."""

    def pack(data, mode=zlib.Z_FULL_FLUSH):  # A full flush lets a packed block be repeated.
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(data) + packer.flush(mode)

    block = unit * (MEGABYTE // len(unit))
    crc = zlib.crc32(start)
    for _ in range(megabytes):
        crc = zlib.crc32(block, crc)
    packed = pack(start) + pack(block) * megabytes + pack(end, zlib.Z_FINISH)
    return packed, zlib.crc32(end, crc), len(start) + len(block) * megabytes + len(end)


def archive(parts, *, declared=None):
    """A zip file of parts given as bytes or by `deflated`, whose size `declared` overrides."""
    body = directory = b""
    for name, part in parts.items():
        packed, crc, size = deflated(part, b" ", 0, b"") if isinstance(part, bytes) else part
        size = size if isinstance(part, bytes) else declared or size
        fields = struct.pack("<5H3I2H", 20, 0, 8, 0, 33, crc, len(packed), size, len(name), 0)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2\24\0" + fields + place + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(parts), len(parts), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def docx(unit, megabytes, *, part="document", declared=None):
    parts = {"word/document.xml": b"Hello.".join(WORD)}
    parts[f"word/{part}.xml"] = deflated(WORD[0], unit, megabytes, WORD[1])
    return archive(parts, declared=declared)


def xlsx(part, megabytes, *, declared=None):
    """A workbook of predictions, with that much text added inside the root of `part`."""
    book, file = Workbook(), io.BytesIO()
    for row in (["confidence", "correct"], [0.9, 1], [0.2, 0]):
        book.active.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    start, _, end = parts[part].rpartition(b"</")
    parts[part] = deflated(start, b" ", megabytes, b"</" + end)
    return archive(parts, declared=declared)


def pdf(unit, megabytes, *, pages=1):
    """Pages that share one content stream, in which `unit` is repeated."""
    packed, _, _ = deflated(b"BT /F 9 Tf 9 9 Td (Hello.) Tj ", unit, megabytes, b" ET")
    stream = b"\x78\x9c" + packed  # PDF readers do not ask for zlib's closing checksum.
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 3 0 R/Resources%s>>" % font
    kids = b" ".join(b"%d 0 R" % (4 + number) for number in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, kids),
        b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        *[page] * pages,
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n" % (len(objects) + 1, len(body))
    return body + table + trailer + b"%%EOF"
