import skysift


def test_the_barium_demo_ranks_its_planted_stars_first(tmp_path):
    candidates = skysift.demo(tmp_path / "demo", "barium")
    assert candidates.meta["planted"] == 50
    assert sum(candidates["planted"][:40]) >= 38
