"""What commands share: their common arguments, and how they print. Importing this stays light."""

from skysift.cli.arguments import RecipeArgument, SchedulerOption, SetOption, WorkersOption
from skysift.cli.printing import print_counts, print_notes, print_rows, print_summary, say
from skysift.recipe.settings import parse_settings

__all__ = [
    "RecipeArgument",
    "SchedulerOption",
    "SetOption",
    "WorkersOption",
    "parse_settings",
    "print_counts",
    "print_notes",
    "print_rows",
    "print_summary",
    "say",
]
