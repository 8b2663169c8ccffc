"""`--print-tokens`. Our readers take more than KLEE's lexer and cut it otherwise, so this stands alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

_LINE_END = r"\r\n|\n\r|\r|\n"
_WORD_END = r"(?![A-Za-z0-9_.\-])"
_PUNCTUATION = {
    "Arrow": "->", "At": "@", "Colon": ":", "Comma": ",", "Equals": "=", "Semicolon": ";", "LParen": "(",
    "RParen": ")", "LSquare": "[", "RSquare": "]", "LBrace": "{", "RBrace": "}",
}  # fmt: skip
_KEYWORDS = ("array", "false", "query", "symbolic", "true")
# In order of priority. KLEE reads a signed char, so it takes the byte 0xFF for the end of the input.
_KINDS = {
    "LineEnd": _LINE_END,
    "Space": r"[ \t\v\f]+",
    **{kind: re.escape(sign) for kind, sign in _PUNCTUATION.items()},
    "Number": r"[+-]?[0-9][A-Za-z0-9_]*",
    **{f"KW{word.capitalize()}": word + _WORD_END for word in _KEYWORDS},
    "KWWidth": f"w[0-9]+{_WORD_END}",
    "KWReserved": rf"(?:def|var|define|declare|i[0-9]+|fp[0-9]{{2,}}|fp[0-9]+\.[A-Za-z0-9_.\-]*){_WORD_END}",
    "Identifier": r"[A-Za-z_][A-Za-z0-9_.\-]*",
    "Comment": rf"#[^\r\n\xff]*(?:{_LINE_END}|\xff)?",
    "EndOfFile": r"\xff|\Z",
    "Unknown": ".",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_ESCAPES = {code: f"\\x{code:02X}" for code in range(256) if not 32 <= code < 127} | {10: "\\n"}


def token_lines(data: bytes) -> Iterator[str]:
    line, line_start = 1, 0
    for token in _TOKEN.finditer(data.decode("latin-1")):
        kind, text = token.lastgroup, token.group()
        if kind not in ("LineEnd", "Space"):
            shown = text.translate(_ESCAPES)
            yield f'(Token "{kind}" "{shown}" {len(text)} {line} {token.start() - line_start})\n'
        if kind == "EndOfFile":
            return
        if text[-1] in "\r\n":
            line, line_start = line + 1, token.end()
