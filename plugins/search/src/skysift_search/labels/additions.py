"""Adds notes, and rows from another file, to the labelled stars."""

from dataclasses import replace

from skysift import InputError, Stars, in_units_of


def noted(stars: Stars, *notes: str) -> Stars:
    return replace(stars, notes=(*stars.notes, *notes))


def joined(stars: Stars, more: Stars, place: str) -> Stars:
    """`more` must have the same photometry. `place` names it in an error."""
    ours, theirs = ((*one.bands, *one.colours) for one in (stars, more))
    if ours != theirs:
        raise InputError(
            f"{place}: gives {', '.join(theirs) or 'no bands'}, but the other labelled stars have "
            f"{', '.join(ours) or 'none'}. Read both with the same columns."
        )
    # Row numbers would be blanked beside real ids, so the added rows follow the others in this.
    more = replace(more, numbered=True) if stars.numbered else more
    return Stars.concatenate([stars, in_units_of(stars, more, place)])
