"""Wraps any scikit-learn estimator: a subclass writes only `build`."""

from typing import Any, ClassVar

import sklearn
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from skysift import InputError, Model, State, Task


class SkopsModel(Model):
    """Stored with skops, so it opens only under the scikit-learn release (major.minor) that trained it."""

    trusted: ClassVar[tuple[str, ...]] = ()
    """Types to load besides those skops trusts. The installed plugin says so, never the file."""

    def save(self, estimator: Any) -> State:
        return {"scikit-learn": sklearn.__version__, "estimator": skops.io.dumps(estimator)}

    def load(self, state: State, task: Task) -> Any:
        if (wrote := state["scikit-learn"]).split(".")[:2] != sklearn.__version__.split(".")[:2]:
            raise InputError(
                f"The model was trained with scikit-learn {wrote}, and {sklearn.__version__} may read it "
                f"wrongly. Install scikit-learn=={wrote}, or train again."
            )
        try:
            return skops.io.loads(state["estimator"], trusted=list(self.trusted))
        except UntrustedTypesFoundException as error:
            raise InputError(
                f"{error} Only the plugin can allow them, in {type(self).__name__}.trusted."
            ) from None
