"""Wraps any scikit-learn estimator: a subclass writes only `build`."""

from typing import Any, ClassVar

import sklearn
import skops.io

from skysift import InputError, Model, State, Task


class SkopsModel(Model):
    """Stored with skops, so it opens only under the scikit-learn release (major.minor) that trained it."""

    trusted: ClassVar[tuple[str, ...]] = ()
    """Types to load besides those that skops trusts. They come from the plugin, never from the model file."""

    def save(self, estimator: Any) -> State:
        return {"scikit-learn": sklearn.__version__, "estimator": skops.io.dumps(estimator)}

    def load(self, state: State, task: Task) -> Any:
        if (wrote := state["scikit-learn"]).split(".")[:2] != sklearn.__version__.split(".")[:2]:
            raise InputError(
                f"The model was trained with scikit-learn {wrote}, and {sklearn.__version__} may read it "
                f"wrongly. Install scikit-learn=={wrote}, or train again."
            )
        if untrusted := sorted({*skops.io.get_untrusted_types(data=state["estimator"])} - {*self.trusted}):
            raise InputError(
                f"The model holds types that are not trusted: {', '.join(untrusted)}. If they are safe "
                f"to load, the plugin's author can add them to {type(self).__name__}.trusted."
            )
        return skops.io.loads(state["estimator"], trusted=list(self.trusted))
