from bellgrove.billing import invoice_cents, over_limit


def test_only_the_free_plan_stops_at_its_limit():
    assert over_limit("starter", 10_000)
    assert not over_limit("team", 5_000_000)


def test_extra_events_are_charged_by_the_started_thousand():
    assert invoice_cents("team", 1_000_000) == 40_000
    assert invoice_cents("team", 1_001_001) == 40_100
