"""Small copies of the figures' font, for the figures that corrnet saves itself.

Each PDF embeds the letters that it uses, and cutting them out of the 6,000 of DejaVu Sans takes
longer than drawing the figure. The copies keep the font's name, so editors still recognise it.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text

from corrnet.io.output import replacing

LETTERS = frozenset(map(chr, range(32, 127))) | set(
    "\n°±²µ·Δτ“”†…←→≤≥\N{EN DASH}\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}"
)
# Without GPOS, letters are spaced by the same kerning pairs in the older table `kern`.
UNUSED_TABLES = ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]


def use_small_font(text: Text) -> None:
    """Give a text the small copy of its font, unless it needs other letters."""
    if LETTERS.issuperset(text.get_text()):
        font = text.get_fontproperties()
        font.set_file(_small_copy(font.get_family()[0], font.get_style(), font.get_weight()))


@cache
def _small_copy(family: str, style: Any, weight: str | int) -> Path:
    """The file of a font's copy, which is made once and kept in matplotlib's cache."""
    whole = Path(findfont(FontProperties(family=[family], style=style, weight=weight)))
    recipe = whole.read_bytes() + repr((sorted(LETTERS), UNUSED_TABLES)).encode()
    path = Path(mpl.get_cachedir(), f"corrnet-{hashlib.sha256(recipe).hexdigest()[:16]}.ttf")
    if not path.exists():
        options = subset.Options(
            hinting=False, legacy_kern=True, notdef_outline=True, name_IDs=["*"]
        )
        options.drop_tables += UNUSED_TABLES
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(LETTERS))
        with subset.load_font(whole, options) as font, replacing(path) as draft:
            cutter.subset(font)
            font.save(draft)
    return path
