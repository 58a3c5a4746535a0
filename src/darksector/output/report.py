"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

from ..display import Section, as_html
from ..version import __version__

STYLE = """
body { font: 16px/1.5 Georgia, serif; color: #1a1a1a; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, h3 { font-family: system-ui, sans-serif; line-height: 1.2 }
h2 { border-bottom: 1px solid #ccc; padding-bottom: .2em; margin-top: 2em }
h3 { font-size: 1rem; margin: 1.4em 0 .4em }
p { margin: .4em 0; overflow-wrap: anywhere }
table { border-collapse: collapse; font: 14px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums;
        display: block; overflow-x: auto; margin: .5em 0 }
th, td { padding: .2em .7em; text-align: right; vertical-align: top }
th:first-child, td:first-child { text-align: left }
th { border-bottom: 1px solid #444 }
tbody tr:nth-child(even) { background: #f4f4f4 }
figure { margin: 1.5em 0 }
img { max-width: 100% }
figcaption, footer { font-size: 14px; color: #555 }
footer { margin-top: 3em }
"""


class Picture(NamedTuple):
    png: bytes
    caption: str
    inches: float


Block = str | Section | Picture


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<h2>{escape(block)}</h2>"
    if isinstance(block, Section):
        return as_html([block])
    source, caption = f"data:image/png;base64,{b64encode(block.png).decode()}", escape(block.caption)
    image = f'<img src="{source}" alt="{caption}" width="{140 * block.inches:.0f}">'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def report(title: str, blocks: Iterable[Block]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    parts = [
        f'<!doctype html><html lang="en"><head>{head}<title>{escape(title)}</title><style>{STYLE}</style></head>',
        f"<body><h1>{escape(title)}</h1>",
        *map(_html, blocks),
        f"<footer>Made by darksector {__version__}. Each figure's numbers are saved beside this page.</footer>",
        "</body></html>",
    ]
    return "\n".join(parts)
