"""The checks of a component, each of which the command prints and pytest runs as a case."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from skysift import InputError, installed, validate
from skysift_devkit.example import Example
from skysift_devkit.promises import PROMISES, Failed, Skipped
from skysift_devkit.subject import Subject


class Verdict(NamedTuple):
    status: Literal["passed", "failed", "skipped"]
    detail: str


@dataclass(frozen=True)
class Check:
    """Call it in a test: it returns, raises an AssertionError that gives the cure, or skips."""

    subject: Subject
    name: str

    def __call__(self) -> None:
        try:
            self.subject.check(self.name)
        except Skipped:
            raise
        except Exception as error:
            failure = (
                error if isinstance(error, Failed) else Failed.by(error, self.subject.entry.record.target)
            )
            raise Failed(failure.fault, failure.cure or PROMISES[self.name].cure) from error

    def __str__(self) -> str:
        return f"{self.subject.entry.name}-{self.name}"

    def verdict(self) -> Verdict:
        try:
            self()
        except Skipped as reason:
            return Verdict("skipped", str(reason))
        except Failed as failure:
            return Verdict("failed", str(failure))
        return Verdict("passed", PROMISES[self.name].kept)


def checks(name: str, **example: Any) -> list[Check]:
    """The checks of the component called `name`, and of all that a plugin of that name offers.

    The keywords are those of `Example`. They describe that component, and override its own example.
    """
    registry, given = installed(), validate(Example, example, "example")
    subjects = [
        Subject(entry, given if entry.name == name else Example())
        for entry in registry.of_kind(None)
        if name in (entry.name, entry.plugin)
    ]
    if not subjects:
        raise registry.unknown(None, name)
    kinds = {subject.entry.kind for subject in subjects if subject.entry.name == name}
    if example and not kinds:
        raise InputError(f"{name} is a whole plugin. Give options and inputs for one component at a time.")
    if given.inputs and "source" not in kinds:
        raise InputError(f"--input: only a source reads files. {name} is tried on simulated stars: omit it.")
    return [Check(subject, check) for subject in subjects for check in subject.checks]
