"""The leaderboard as a picture: each cell's score, its paired difference from the best, and its time."""

from pathlib import Path

from matplotlib.figure import Figure

from skysift_tuning.compare.leaderboard import BEST, TIED, WORSE, Leaderboard

STYLES = {BEST: ("#0b5394", "D"), TIED: ("#2b8cbe", "o"), WORSE: ("#777777", "x")}
MOST_PLACES = 60


def plot_leaderboard(board: Leaderboard, path: Path) -> None:
    places = board.places[:MOST_PLACES]
    figure = Figure(figsize=(11, 1.5 + 0.26 * len(places)), layout="constrained")
    scores, gaps, times = figure.subplots(1, 3, sharey=True, width_ratios=[3, 3, 1.3])
    legend = {}
    for row, place in enumerate(places):
        (colour, marker), cell, behind = STYLES[place.verdict], place.cell, place.behind
        scores.plot(cell.headline.interval, [row, row], color=colour)
        (legend[place.verdict],) = scores.plot(cell.headline.value, row, marker, color=colour)
        gaps.plot([behind.low, behind.high], [row, row], color=colour)
        gaps.plot(behind.value, row, marker, color=colour)
        times.barh(row, cell.seconds, 0.6, color=colour)
    scores.set_yticks(range(len(places)), [place.cell.name[:60] for place in places], parse_math=False)
    scores.set(xlabel=f"{board.metric}, with 95% interval", ylim=(len(places) - 0.5, -0.5))
    scores.set_title(" / ".join(board.axes), loc="left", fontsize="medium", parse_math=False)
    gaps.set(xlabel="difference from the best, on the same stars")
    gaps.axvline(0, color="black", linewidth=0.6)
    times.set(xlabel="seconds")
    for axes in (scores, gaps, times):
        axes.grid(axis="y", color="#eeeeee")
        axes.set_axisbelow(True)
        axes.locator_params(axis="x", nbins=5)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=150)
