"""The leaderboard as a LaTeX table that needs no package."""

from skysift_tuning.compare.leaderboard import Leaderboard

ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "±": r"$\pm$", "\n": " "}
    # LaTeX would read a bare [ or * at the start of a row as an argument of the \\ before it.
    | {"[": "{[}", "*": "{*}"}
)


def latex_table(board: Leaderboard) -> str:
    header, rows = board.text()
    failed = [[*cell.labels.values(), "failed"] for cell in board.failed]
    heading, *lines = (
        " & ".join(cell.translate(ESCAPES) for cell in row) + r" \\" for row in [header, *rows, *failed]
    )
    caption = f"{board.protocol} {board.conclusion}".translate(ESCAPES)
    tabular = [rf"\begin{{tabular}}{{{'l' * len(header)}}}", r"\hline", heading, r"\hline", *lines, r"\hline"]
    opening = [r"\begin{table*}", r"\centering", r"\footnotesize", rf"\caption{{{caption}}}"]
    return "\n".join([*opening, *tabular, r"\end{tabular}", r"\end{table*}", ""])
