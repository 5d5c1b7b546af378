"""Bytes to text. chardet names the encoding, and a file that leaves it in doubt is refused."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from offbeat.errors import InputError
from offbeat.reading.formats.grid import line_error
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted, with_options

_LEAD = 600  # bytes before the first accent. More plain text than this outweighs a few accents
_PLAIN = 1 << 20  # bytes that are looked at, of a file with no accent
_CLOSE = 0.7  # of the best score; chardet is often wrong where a rival comes nearer
_HOLE = bytes(8)  # more zeros than any encoding writes in a row
_STRAY = 0.01  # of a log's lines. Where more are not UTF-8, it has another encoding
_WESTERN = "Windows-1252"
_FAINT = 0.02  # a score that one or two accents reach by luck


def decode(content: bytes, given: str | None) -> tuple[str, tuple[Text, ...]]:
    """Give the text, and a note if its encoding is a guess."""
    encoding = given or encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        problem = Message("is not text in {name}. Mend it, or give {--encoding}.", name=encoding)
        raise line_error(len(re.findall("\r\n?|\n", before)) + 1, problem) from None
    return text, () if given or text.isascii() else encoding_note(encoding)


def decode_log(content: bytes, given: str | None) -> tuple[str, tuple[Text, ...]]:
    """A crash leaves zeros in a log, and an intruder any bytes. Neither may make it unreadable."""
    if 0 in content:
        content = re.sub(_HOLE + b"+", b"", content)
    if not (given or content.isascii() or content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))):
        n_stray = len(re.findall("[\udc80-\udcff].*", content.decode(errors="surrogateescape")))
        if 0 < n_stray <= _STRAY * content.count(b"\n"):
            note = f"Wrote bytes that are not UTF-8 as codes, in {counted(n_stray, 'line')}"
            return content.decode(errors="backslashreplace"), (with_options(note, "encoding"),)
    return decode(content, given)


def encoding_note(encoding: str) -> tuple[Text, ...]:
    is_guess = not encoding.lower().startswith("utf")
    return (Detail(with_options(f"Read the text as {encoding}", "encoding")),) if is_guess else ()


def encoding_of(content: bytes) -> str:
    from chardet import EncodingEra, detect_all

    # chardet scores only the start of what it is given, and a table's first accent can come late.
    accent = None if content.isascii() else re.search(rb"[\x80-\xff]", content)
    content = content[max(accent.start() // 4 * 4 - _LEAD, 0) :] if accent else content[:_PLAIN]
    best, *others = detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        encoding_era=EncodingEra.MODERN_WEB,  # DOS's and old Macs' would spoil many Western files
        include_encodings=["utf-8-sig"] if content.startswith(BOM_UTF8) else None,
        no_match_encoding=None,
    )
    name, score = best["encoding"] or "UTF-8", best["confidence"]
    western = [_WESTERN] if any(one["encoding"] == _WESTERN for one in (best, *others)) else []

    def differs(other: str) -> bool:
        return content.decode(other, "replace") != content.decode(name, "replace")

    if western and not differs(_WESTERN):  # a lone é fits many, and this is the commonest by far
        return _WESTERN
    close = (one["encoding"] for one in others if one["confidence"] > _CLOSE * score)
    rival = next((one for one in close if one and differs(one)), None)
    if rival or (western and score < _FAINT):
        names = " or ".join(dict.fromkeys([*western, name, rival or name]))
        template = "Its encoding may be {names}. Give the right one to {--encoding}."
        raise InputError(Message(template, names=names))
    return name
