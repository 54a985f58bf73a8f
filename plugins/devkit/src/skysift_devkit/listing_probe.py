"""Run in a new interpreter: lists one plugin, and prints the libraries that this imported."""

import sys
from importlib.metadata import entry_points

import skysift  # noqa: F401 - what it imports is not the plugin's doing


def main(plugin: str) -> None:
    points = entry_points(group="skysift")
    before = set(sys.modules)
    hooks = points[plugin].load()
    for name in dir(hooks):
        if hasattr(hook := getattr(hooks, name), "skysift_impl"):
            list(hook())
    imported = {name.partition(".")[0] for name in sys.modules.keys() - before if not name.startswith("_")}
    imported -= {point.module.partition(".")[0] for point in points} | sys.stdlib_module_names
    # Compiled extensions register made-up modules, which have no spec.
    print(", ".join(sorted(name for name in imported if getattr(sys.modules.get(name), "__spec__", None))))


if __name__ == "__main__":
    main(sys.argv[1])
