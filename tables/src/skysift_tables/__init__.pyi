# Every public name. Plugins reach them as `skysift.tables`.
from .band_columns import find_bands as find_bands, is_colour_name as is_colour_name
from .catalogue import Catalogue as Catalogue
from .chunks import TablePiece as TablePiece
from .columns.building import (
    flag_column as flag_column,
    has_flag as has_flag,
    join_cells as join_cells,
    with_column as with_column,
)
from .columns.cells import identifiers as identifiers, numbers as numbers, text as text
from .columns.classes import TWO_CLASSES as TWO_CLASSES, classes_of as classes_of
from .columns.conversion import (
    described as described,
    from_astropy as from_astropy,
    note_of as note_of,
    to_astropy as to_astropy,
    unit_of as unit_of,
)
from .columns.id_names import ID_NAMES as ID_NAMES
from .columns.units import in_unit as in_unit, same_unit as same_unit
from .columns.yes_no import verdicts_of as verdicts_of
from .cpu_count import available_cores as available_cores
from .errors import InputError as InputError, first_few as first_few, suggest as suggest
from .files.atomic_writes import (
    check_output as check_output,
    writing as writing,
    writing_folder as writing_folder,
)
from .files.folders import visible_files as visible_files
from .files.inputs import (
    Input as Input,
    as_input as as_input,
    expand as expand,
    name_of as name_of,
    require_files as require_files,
)
from .files.output_kinds import OutputKind as OutputKind, checksum as checksum
from .formats.csv.typed_verdicts import with_even_rows as with_even_rows
from .formats.toml_text import (
    MOST_TOML_LEVELS as MOST_TOML_LEVELS,
    nests_too_deeply as nests_too_deeply,
    parse_toml as parse_toml,
    read_toml as read_toml,
)
from .formats.typed_names import as_names as as_names
from .identity.columns import match_by_shared_ids as match_by_shared_ids
from .identity.grouping import distinct_stars as distinct_stars, group_by_star as group_by_star
from .identity.ids import count_rows as count_rows, row_of as row_of
from .identity.index import StarIndex as StarIndex
from .identity.lists import match_list as match_list, may_be_listed as may_be_listed
from .identity.rule import refuse_wholesale_conflict as refuse_wholesale_conflict
from .identity.signatures import signature as signature
from .joining import ChunkJoiner as ChunkJoiner, RowNumbers as RowNumbers
from .layout import Layout as Layout
from .object_lists import list_layout as list_layout
from .opening import open_catalogues as open_catalogues, read_table as read_table
from .positions import Positions as Positions, find_positions as find_positions
from .preview import with_every_column as with_every_column
from .provenance import describe_inputs as describe_inputs, has_provenance as has_provenance
from .saving import (
    check_row_count as check_row_count,
    check_table_output as check_table_output,
    has_row_limit as has_row_limit,
    write_chunks as write_chunks,
    write_table as write_table,
)
from .sky import SkyIndex as SkyIndex, separation as separation
from .verdict_files import (
    is_verdict_file as is_verdict_file,
    read_verdict_column as read_verdict_column,
    unconfirmed_rows as unconfirmed_rows,
)
