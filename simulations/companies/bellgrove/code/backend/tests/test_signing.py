from bellgrove.signing import sign, verify


def test_a_signature_verifies():
    assert verify("s", 1000, b"{}", sign("s", 1000, b"{}"), now=1010)


def test_a_changed_body_does_not_verify():
    assert not verify("s", 1000, b"[]", sign("s", 1000, b"{}"), now=1010)


def test_an_old_signature_does_not_verify():
    assert not verify("s", 1000, b"{}", sign("s", 1000, b"{}"), now=2000)
