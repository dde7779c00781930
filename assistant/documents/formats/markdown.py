"""Markdown, read by way of HTML, which it may itself contain."""

import re

from markdown_it import MarkdownIt

from assistant.documents.formats.html import read_markup
from assistant.documents.formats.parts import check_length
from assistant.documents.formats.text import DocumentText
from sprout_core.strings import clean, decode

_FRONT_MATTER = re.compile(r"---\n(?=[\w-]+:)((?:(?:[\w-]+:|[ #-]).*\n){1,100}?)---\n")
_TITLE = re.compile(r"^title: *[\"']?(.*?)[\"']?$", re.MULTILINE)
# Authors write placeholders such as <your name>, which a browser would swallow as tags.
_PLACEHOLDER = re.compile(
    r"<(?!/?(?:a|abbr|b|br|code|del|div|em|font|h[1-6]|i|img|ins|kbd|li|mark|ol|p|s|script|small"
    r"|span|strong|style|sub|sup|u|ul)\b|!)",
    re.IGNORECASE,
)


def read(data: bytes) -> DocumentText:
    source = clean(decode(data)).replace("\r\n", "\n").replace("\r", "\n")
    check_length(len(source))
    if front := _FRONT_MATTER.match(source):
        title = _TITLE.search(front[1])
        source = (f"# {title[1]}\n" if title else "") + source[front.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.add_render_rule(
        "html_inline", lambda _, tokens, at, *rest: _PLACEHOLDER.sub("&lt;", tokens[at].content)
    )
    return read_markup(parser.render(source))
