"""The parts of a report's page, which is one file that loads nothing and runs nothing."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from html import escape

from memsight.display import printable

MOST_LINES = 200  # of one list
_STYLE = """\
body { font: 15px/1.5 system-ui, sans-serif; color: #111827; background: #fff; max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem }
svg { width: 100%; height: auto }
figure { margin: 0 }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e5e7eb }
td { white-space: nowrap }
td.words:last-child { white-space: normal; min-width: 16rem }
th:first-child, td:first-child, .words { text-align: left }
.alarm { background: #fef2f2; border-left: 4px solid #b91c1c; padding: .1rem 1rem }
.alarm h2 { margin-top: 1rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem }
dd { margin: 0 }
.bars { grid-template-columns: max-content 1fr max-content; gap: .3rem 1rem }
.bar { display: flex }
dt, figcaption { color: #4b5563 }
"""


def document(title: str, parts: Iterable[str]) -> str:
    body = "\n".join(filter(None, parts))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{text(title)}</title>
<style>
{_STYLE}</style>
</head>
<body>
<h1>{text(title)}</h1>
{body}
</body>
</html>
"""


def text(content: object) -> str:
    return escape(printable(str(content)))


def bullets(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LINES:,} more"] if len(lines) > MOST_LINES else []
    items = "".join(f"<li>{text(line)}</li>\n" for line in lines[:MOST_LINES] + more)
    return f"<ul>\n{items}</ul>" if lines else ""


def alarm(title: str, lines: list[str]) -> str:
    return f'<section class="alarm"><h2>{text(title)}</h2>\n{bullets(lines)}</section>' if lines else ""


def table(rows: list[list[str]], words: Container[int] = ()) -> str:
    """The first row is the header. The first column is flush left, as are those in `words`."""

    def cells(tag: str, row: list[str]) -> Iterable[str]:
        for place, cell in enumerate(row):
            style = ' class="words"' if place in words else ""
            yield f"<{tag}{style}>{text(cell)}</{tag}>"

    lines = [f"<tr>{''.join(cells('td' if place else 'th', row))}</tr>\n" for place, row in enumerate(rows)]
    return f'<div class="wide"><table>\n{"".join(lines)}</table></div>'


def definitions(facts: Mapping[str, object]) -> str:
    entries = "".join(f"<dt>{text(name)}</dt><dd>{text(fact)}</dd>" for name, fact in facts.items())
    return f"<dl>{entries}</dl>"
