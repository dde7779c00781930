"""Turn a user's bytes into text that every database stores alike."""

import codecs
import re

from sprout_core.errors import InputError

SAMPLE_BYTES = 65_536

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_STARTS = (
    b"%PDF-",
    b"PK\x03\x04",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"\x1f\x8b",
    b"\xd0\xcf\x11",
)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WESTERN_ALPHABETS = ("áéíóúüñ", "àâæçéèêëîïôœùûü", "äöüßé", "áàâãçéêíóôõú", "àèéìòù", "åäöæøé")
# Other scripts, read as Windows-1252, give runs of accents, or symbols inside words.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[A-Za-zÀ-ÿ][¡-¬¯-³¶¸¹¼-¿ƒ†‡ˆ‰˜][A-Za-zÀ-ÿ]|[ƒ‚„][À-ÿƒ‚]|\ufffd"
)
_LEGACY_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859_2", "koi8_r", "mac_roman", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
]


def decode(data: bytes) -> str:
    """The text in `data`, without its byte-order mark. Binary data is refused."""
    encoding = encoding_from_start(data[:SAMPLE_BYTES])
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        return data.decode(encoding or guess_encoding(data), errors="replace")


def clean(text: str) -> str:
    """Replace what PostgreSQL cannot store. The length stays, so that offsets still hold."""
    text = text.replace("\0", " ")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def encoding_from_start(start: bytes) -> str | None:
    """The Unicode encoding that a file's first bytes give away, if any. Refuses binary data."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(1, len(start) / 4) and min(even, odd) <= len(start) / 100:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        if not _is_binary(start.decode(encoding, errors="replace").encode()):
            return encoding
    if _is_binary(start):
        raise InputError("The file holds binary data, not text.")
    return None


def guess_encoding(data: bytes) -> str:
    """The likeliest encoding of bytes that are not valid UTF-8."""
    from charset_normalizer import from_bytes

    sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())[
        : 4 * SAMPLE_BYTES
    ]
    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", errors="ignore")) >= 3 * damaged:
        return "utf-8"  # With a few broken bytes; any other choice would garble the rest.
    # Statistics cannot place a handful of accents, and Windows-1252 is by far the commonest.
    if _reads_as_western(sample.decode("cp1252", errors="replace")):
        return "cp1252"
    matches = from_bytes(sample, cp_isolation=_LEGACY_ENCODINGS)
    best = matches.best()
    if best is None:
        return "cp1252"
    for match in matches:
        as_good = match.chaos <= best.chaos and match.coherence >= best.coherence
        if as_good and "cp1252" in match.could_be_from_charset:
            return "cp1252"
    return best.encoding


def _is_binary(start: bytes) -> bool:
    return start.startswith(_BINARY_STARTS) or len(_CONTROLS.findall(start)) > 2 + len(start) / 25


def _reads_as_western(text: str) -> bool:
    if _NOT_WESTERN.search(text):
        return False
    accents = re.findall("[ß-öø-ÿœšž]", text.lower())
    fitting = max(sum(letter in alphabet for letter in accents) for alphabet in _WESTERN_ALPHABETS)
    return len(accents) - fitting <= max(3, len(accents) / 10)
