"""A component under test, and the search for an example on which it runs."""

import shutil
import weakref
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from skysift import Entry, InputError, SourceFailure, Task, validate
from skysift.tables import require_files
from skysift_devkit import declarations
from skysift_devkit.example import Example, examples_in_recipes
from skysift_devkit.promises import PROMISES, Failed, Skipped
from skysift_devkit.simulation import TASKS
from skysift_devkit.trials import TRIALS
from skysift_devkit.trials.trial import Trial


class Subject:
    """Whatever is costly happens once, on first use, and serves all the checks."""

    def __init__(self, entry: Entry, given: Example) -> None:
        self.entry, self.given = entry, given
        require_files(given.inputs)

    @property
    def checks(self) -> list[str]:
        """Those that apply to its kind."""
        fixed = ["listing", "loads", *(["options"] if self.entry.kind in declarations.CONTRACTS else [])]
        return fixed + [name for name in PROMISES if hasattr(self._trial_type, f"check_{name}")]

    def check(self, name: str) -> None:
        if name == "listing":
            declarations.check_listing(self.entry.plugin)
        elif name == "loads":
            declarations.check_loads(self.entry)
        elif self._declared is None:
            raise Skipped("It does not load.")
        elif name == "options":
            declarations.check_declared_options(self._declared)
            declarations.check_stored_options(self._candidates()[0][0])
        else:
            for trial in self._trials_for(name):
                getattr(trial, f"check_{name}")()

    @cached_property
    def _declared(self) -> Any:
        try:
            declarations.check_loads(self.entry)
        except Failed:
            return None
        return self.entry.load()

    @cached_property
    def _trial_type(self) -> type[Trial] | None:
        contracts = declarations.CONTRACTS.get(self.entry.kind, ())
        kept = [one for one in contracts if self._declared and issubclass(self._declared, one)]
        return TRIALS.get((kept or contracts or [type])[0])

    @cached_property
    def _folder(self) -> Path:
        folder = mkdtemp(prefix="skysift-check-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    @cached_property
    def _example(self) -> Example:
        """The component's own example, under whatever the caller gave."""
        offered = self._declared.example(self._folder) if hasattr(self._declared, "example") else {}
        own = validate(Example, offered, f"{self._declared.__name__}.example")
        given = {key: getattr(self.given, key) for key in self.given.model_fields_set}
        if self.given.inputs:
            own = Example()  # Its ids and options describe other files.
        return own.model_copy(update=given | {"options": own.options | self.given.options})

    def _candidates(self) -> list[tuple[Any, Example]]:
        """The component with each example's options. With no example of its own, recipes supply some."""
        examples = [self._example]
        if self._example == Example():
            examples += examples_in_recipes(self.entry.kind, self.entry.name)
        candidates, refusals = [], []
        for example in examples:
            try:
                candidates.append((validate(self._declared, example.options, "options"), example))
            except InputError as error:
                refusals.append(str(error).splitlines()[0].partition(" Set it in")[0])
        if candidates:
            return candidates
        if self._example.options:
            raise Failed(refusals[0], "Correct the options given with --set, or those of its example.")
        raise Skipped(f"{refusals[0]} Give options with --set, or in an example.")

    def _trials_for(self, name: str) -> list[Trial]:
        if isinstance(self._trials, list):
            return self._trials
        if isinstance(self._trials, Skipped) or name == "output":
            raise self._trials
        raise Skipped("It fails the check of its output.")

    @cached_property
    def _trials(self) -> list[Trial] | Exception:
        """A trial for each task that the component takes on, or the reason why there is none."""
        declared = getattr(self._declared, "tasks", None)
        kinds = ["binary"] if self.entry.kind == "source" else [k for k in TASKS if k in (declared or TASKS)]
        trials, refusals = [], []
        for kind in kinds:
            try:
                trials.append(self._trial(TASKS[kind]))
            except SourceFailure as failure:
                return failure.__cause__ if isinstance(failure.__cause__, Exception) else failure
            except (InputError, Skipped) as error:
                refusals.append((kind, error))
            except Exception as error:
                return error
        if not refusals or (trials and not declared):
            return trials
        kind, refusal = refusals[0]
        if trials:
            return Failed(f"It refuses {kind}: {refusal}", f"Take {kind} out of tasks, or support it.")
        if isinstance(refusal, Skipped):
            return refusal
        if self._example != Example():
            return Failed(f"It refuses its example: {refusal}", "Correct the example, or the component.")
        return Skipped(f"It refuses the simulated stars; give it an example. {refusal}")

    def _trial(self, task: Task) -> Trial:
        assert self._trial_type is not None
        errors: list[Exception] = []
        for component, example in self._candidates():
            try:
                return self._trial_type.start(component, example, task, self._folder)
            except Exception as error:
                errors.append(error)
        raise errors[0]
