"""Gaia and Pan-STARRS photometry, and the hot subdwarf recipes."""

from skysift import Record, hookimpl

LIU = "Liu et al., arXiv:2212.10072"
SURVEYS = "Gaia Collaboration 2016, A&A 595, A1; Chambers et al. 2016, arXiv:1612.05560"


@hookimpl
def skysift_sources() -> list[Record]:
    target = "skysift_gaia_panstarrs.source:GaiaPanstarrs"
    return [
        Record("gaia-panstarrs", "Gaia G, BP, RP and Pan-STARRS i, z, y, from any archive", target, SURVEYS)
    ]


@hookimpl
def skysift_recipes() -> list[Record]:
    recipes = "skysift_gaia_panstarrs:recipes"
    return [
        Record("hot-subdwarfs", "Hot subdwarfs from Gaia and Pan-STARRS", f"{recipes}/hot-subdwarfs.toml"),
        Record(
            "hot-subdwarfs-paper",
            "The published GraphSAGE method",
            f"{recipes}/hot-subdwarfs-paper.toml",
            LIU,
        ),
    ]
