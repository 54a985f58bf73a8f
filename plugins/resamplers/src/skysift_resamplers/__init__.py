"""Ways to rebalance training rows."""

from skysift import Record, hookimpl


@hookimpl
def skysift_resamplers() -> list[Record]:
    balancing, needs = "skysift_resamplers.balancing", ("imblearn",)
    imblearn = "Lemaitre, Nogueira & Aridas 2017, JMLR 18, 17"
    chawla = f"Chawla et al. 2002, JAIR 16, 321; {imblearn}"
    return [
        Record("smote", "Makes up rare-class rows between real ones", f"{balancing}:Smote", chawla, needs),
        Record(
            "undersample", "Drops common-class rows at random", f"{balancing}:Undersample", imblearn, needs
        ),
        Record("class-weight", "Weighs rare classes more", f"{balancing}:ClassWeight"),
        Record(
            "interpolation-augment",
            "Copies spectra at shifted wavelength samples, as [augment]",
            "skysift_resamplers.interpolation:InterpolationAugment",
            "Guo et al., arXiv:2211.06777",
        ),
    ]
