"""What the commands print: notices, and the report's opening as plain text."""

import html
import re
import shutil
import sys
import textwrap
from pathlib import Path


def say(text: str) -> None:
    """Tell the user something that is not the command's result."""
    print(text, file=sys.stderr, flush=True)


def answer_text(report: Path) -> str:
    """The paragraphs of `report` up to the end of its first section, wrapped for a terminal.

    Reading the page is far quicker than loading the analysis, and cannot disagree with it.
    """
    opening = report.read_text(encoding="utf-8").partition("</section>")[0]
    paragraphs = re.findall(r'<p(?! class="caption")(?: [^>]*)?>(.*?)</p>', opening, re.DOTALL)
    width = min(shutil.get_terminal_size().columns, 100)
    texts = (html.unescape(re.sub("<.*?>", "", each)) for each in paragraphs)
    return "\n\n".join(textwrap.fill(text, width, break_on_hyphens=False) for text in texts)
