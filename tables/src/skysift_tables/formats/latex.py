"""A paper's LaTeX table. astropy splits the rows, once the typesetting that it cannot read is taken out."""

import re

from skysift_tables.columns.decoding import text_lines
from skysift_tables.formats.astropy_formats import read_with_astropy

TABLE = re.compile(r"(?s)\\begin\{(tabular|deluxetable)\*?\}(.*?)(?:\\end\{\1|\Z)")
TYPESETTING = {
    r"(?<!\\)%.*": "",
    r"\\(hline|toprule|midrule|bottomrule|tableline|nodata|[lc]?dots|ph[nds])\b|(?<!\\)\$": "",
    r"\\(tablenotemark|tablefootmark|phantom|noalign|label|cline|cmidrule(\(\w*\))?)\{[^{}]*\}": "",
    # A footnote's mark, as in HD 4539$^{a}$.
    r"(\^|\\textsuperscript)\{\(?[a-z*](,[a-z])*\)?\}|\^[a-z*]\b": "",
    r"\\textminus ?": "-",
    r"\\mathrm\{\{\}\^\{\\circ\}\}": "deg",
    r"\\(?:mathrm|textbf|textit|text|object|objectname)\{([^{}]*)\}": r"\1",
    r"\\multicolumn\{1\}\{[^{}]*\}\{([^{}]*)\}": r"\1",
    r"\\\\\[[^]\n]{1,20}\]": r"\\\\",
    r"~|(?<!\\)\\[, ]": " ",
    r"\\([_#])": r"\1",
}


def latex_tables(content: bytes) -> list[str]:
    """The body of each table in a document."""
    text = "\n".join(text_lines(content))
    for pattern, plain in TYPESETTING.items():
        text = re.sub(pattern, plain, text)
    return [table[0] for table in TABLE.finditer(text)]


def latex_rows(table: str) -> list[list[str]]:
    """Return the cells of every row, starting with the header."""
    if all(mark in table for mark in (r"\tablehead", r"\startdata", r"\enddata")):
        head, _, data = table.partition(r"\tablehead")[2].partition(r"\startdata")
        head = head.strip().removeprefix("{").removesuffix("}").replace(r"\colhead", "")
        body = head + r"\\" + data.partition(r"\enddata")[0]
    elif r"\end{tabular" in table:
        body = table.strip().partition("\n")[2].rpartition(r"\end")[0]
    else:
        raise ValueError(r"it lacks \tablehead, \startdata, \enddata or \end{tabular}")
    # LaTeX lets a row run over several lines, and astropy wants each on one.
    rows = [" ".join(row.split()) + r" \\" for row in body.split("\\\\") if row.strip()]
    lines = [r"\begin{tabular}", *rows, r"\end{tabular}"]
    read = read_with_astropy(lines, "latex", converters={"*": str}, fill_values=[])
    return [read.column_names, *map(list, zip(*read.to_pydict().values(), strict=True))]
