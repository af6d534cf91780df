"""HTML on standard input, as markdown or text: `markup.py FORMAT`.

A program of its own, since a large page takes seconds, and collecting its tree would stop every thread of the server.
"""

import sys

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter


def convert(html: str, format: str) -> str:
    soup = BeautifulSoup(html, "html.parser")
    if format == "text":
        return soup.get_text(" ", strip=True)
    return str(MarkdownConverter(heading_style="ATX").convert_soup(soup)).strip()


if __name__ == "__main__":
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read().decode(), sys.argv[1]).encode(errors="replace"))
