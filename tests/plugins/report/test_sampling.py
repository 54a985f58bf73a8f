import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysift.data.task import Task
from skysift_report.sampling import by_class, pool_positions
from skysift_report.wording import percent


def test_a_sample_keeps_every_member_of_a_rare_class():
    y = np.repeat([0, 1, 2], [5000, 7, 800])
    rows = by_class(y, Task(("a", "b", "c")), 107, seed=0)
    assert list(np.bincount(y[rows])) == [50, 7, 50]
    assert len(set(rows)) == 107


def test_pool_positions_are_even_across_row_groups_and_blanks_stay_blank(tmp_path):
    ra = np.arange(1000.0)
    table = pa.table({"ra": ra, "dec": pa.array(-ra, mask=ra == 11)})
    pq.write_table(table, tmp_path / "scores.parquet", row_group_size=7)
    positions = pool_positions(tmp_path / "scores.parquet", 100)
    assert list(positions[:, 0]) == list(range(0, 1000, 11))
    assert list(np.flatnonzero(np.isnan(positions[:, 1]))) == [1]


def test_a_share_is_never_rounded_to_a_certainty():
    assert [percent(share) for share in (0, 0.0004, 0.8, 0.996, 1)] == ["0%", "0.04%", "80%", ">99%", "100%"]
