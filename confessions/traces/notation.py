"""Rewrite LaTeX, Markdown and typographic notation as plain lower-case text."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("−–", "-"),
        **dict.fromkeys("×·⋅∗", "*"),
        **dict.fromkeys("÷⁄", "/"),
        **dict.fromkeys("’ʼ", "'"),
        **{sign: " " + unicodedata.normalize("NFKC", sign).replace("⁄", "/") for sign in "½⅓⅔¼¾⅛"},
        **{"²": "^2", "³": "^3", "≠": " is not ", "⇒": " so ", "∴": " so ", "\r": "\n"},
    }
)
_GROUP = r"\{((?:[^{}]|\{[^{}]{0,100}\}){0,200})\}"
_FRACTION = (rf"\\[dt]?frac ?{_GROUP} ?{_GROUP}", r"((\1)/(\2))")
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\{,\}|,\\!", ","),
        # A decimal comma, as in 12,5; but not 1,000, the list 1,2,3 or the point (1,2).
        (r"(?<![\d,.(\[{])(\d{1,20}),(\d{1,2})(?![\d)\]}]|,\d)", r"\1.\2"),
        (r"\\(?:text|textbf|mathrm|mathbf|mbox) ?\{([^{}]{0,200})\}", r" \1 "),
        (r"\\[dt]?frac ?\{(-?\d{1,40})\} ?\{(\d{1,40})\}", r" \1/\2 "),
        (r"\\[dt]?frac ?(\d)(\d)", r" \1/\2 "),
        _FRACTION,
        _FRACTION,  # Once more, for a fraction within a fraction.
        (rf"\\sqrt ?{_GROUP}", r" sqrt(\1)"),
        (r"\^\{?\\circ\}?|°", " degrees "),
        (r"\^\{([^{}]{0,100})\}", r"^(\1)"),
        (rf"\\(?:boxed|fbox) ?{_GROUP}", r" ☐ \1 "),
        (r"(?m)<answer>|^#### (?=[-$]?\d[^ \n]{0,40} ?$)", " ☐ "),
        (r"</?(?:think|thinking|reasoning|answer)>|\\\\", "\n"),
        (r"\\(?:times|cdot)(?![a-z])", " * "),
        (r"\\div(?![a-z])", " / "),
        (r"\\approx(?![a-z])|~(?= ?\d)", " ≈ "),
        (r"\\neq?(?![a-z])|!=(?<=[ a-z]!=)", " is not "),
        (r"\\(?:implies|therefore|rightarrow)(?![a-z])|=>", " so "),
        (r"\\(?:left|right|quad)(?![a-z])|\\[()\[\],;! ]|&(?==)|\\(?=[%$])", " "),
        (r"(?<=[\d)])\*\*(?=[\d(-])|(?<=[\d)]) \*\* (?=[\d(-])", "^"),
        (r"\*\*|__|`", ""),
        (r"(?m)^ {0,8}(?:(?:step )?\d{1,3}[.):] (?=[^\n])|[-*•] (?=[^\d\n])|#{1,6} )", ""),
        (r"\bstep \d{1,3}\b", "step"),
        (r"\bcan't\b|\bcannot\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|there|answer)'s\b", r"\1 is"),
        (r"\bi'm\b", "i am"),
        (r"(?<=[a-z])'(?:s|ll|d|ve|re)\b", ""),
        (r"\b(?:negative |(?<=\bis )minus )(?=\d)", "-"),
    )
]
_SPACES = re.compile(r"[^\S\n]+")


def plain_text(text: str) -> str:
    """The text in one notation. `☐` marks a boxed or tagged final answer."""
    text = unicodedata.normalize("NFKC", _cap_accents(text.translate(_PLAIN))).casefold()
    text = _SPACES.sub(" ", text)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    return _SPACES.sub(" ", text)


def _cap_accents(text: str) -> str:
    """Unicode normalisation sorts a run of accents in quadratic time, so long runs are cut."""
    if text.isascii():
        return text
    kept, run = [], 0
    for character in text:
        run = run + 1 if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]) else 0
        if run <= 8:
            kept.append(character)
    return "".join(kept)
