"""Saves each figure as a PDF and as an inline image. Dates are left out, so that output is reproducible."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from skysift_report.plots.canvas import Plot

SIGNATURE = "Skysift figure {}"


def save(plot: Plot, figures: Path) -> str:
    """Write the PDF, and return the image as a data URL."""
    figures.mkdir(exist_ok=True)
    figure, svg = plot.figure, BytesIO()
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    figure.set_layout_engine(None)  # Otherwise each save would repeat the layout and an extra draw.
    figure.savefig(svg, format="svg", metadata={"Date": None})
    signed = {"CreationDate": None, "Creator": SIGNATURE.format(plot.name)}
    figure.savefig(figures / f"{plot.name}.pdf", metadata=signed)
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
