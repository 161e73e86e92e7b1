from bellgrove.recent import RecentKeys


def test_the_newest_keys_are_kept():
    keys = RecentKeys(capacity=2)
    for key in "abc":
        keys.add(key)
    assert [key in keys for key in "abc"] == [False, True, True]
