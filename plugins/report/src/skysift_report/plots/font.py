"""A small copy of matplotlib's font. Cutting the whole one down for each PDF takes a third of the time."""

import atexit
from functools import cache
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from fontTools import subset
from matplotlib.font_manager import FontEntry, findfont, fontManager

WHOLE, SMALL = "DejaVu Sans", "DejaVu Sans Latin"
USUAL = "".join(map(chr, range(32, 127))) + "Å±…\N{MINUS SIGN}"


@cache
def font_families() -> list[str]:
    """The small font, and then the whole one for any other letter in a class's name."""
    folder = mkdtemp(prefix="skysift-font-")
    atexit.register(rmtree, folder, ignore_errors=True)
    file, options = str(Path(folder, "latin.ttf")), subset.Options()
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=USUAL)
    with subset.load_font(findfont(WHOLE), options) as font:
        subsetter.subset(font)
        font.save(file)
    fontManager.ttflist.append(FontEntry(fname=file, name=SMALL, size="scalable"))
    return [SMALL, WHOLE]
