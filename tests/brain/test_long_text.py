"""What the model is shown of a long text."""

import base64
import random
import re

import pytest

from relay.brain.desk.long_text import LongText
from relay.policy.redaction import Redactor

SIZE = 12_000
TRACE = 'Traceback (most recent call last):\n  File "cart.py", line 7, in add\n    cart[id]\nKeyError: 9\n'


def long(text):
    return LongText(text, Redactor())


def test_what_fits_is_whole():
    assert long("INFO ok\n" * 1_500).digest(SIZE) == "INFO ok\n" * 1_500


def test_a_rare_error_and_its_trace_survive_a_flood_of_another():
    flood = "".join(f"10:{n % 60:02} ERROR timeout on request {n:x}9\nINFO errors=0\n" for n in range(5_000))
    shown = long(f"Starting\n{flood}{TRACE}{flood}FATAL out of memory\n{flood}Bye\n").digest(SIZE)
    assert len(shown) <= SIZE
    assert shown.startswith("Starting\n") and shown.endswith("\nBye")
    assert TRACE in shown and "\nFATAL out of memory\n" in shown
    assert re.search(r"\[14,\d{3} more like it follow\]", shown)


def test_more_kinds_of_error_than_fit_are_counted():
    words = ("".join(random.Random(n).choices("abcdefgh", k=12)) for n in range(3_000))
    shown = long("".join(f"ERROR in {word}\n" for word in words)).digest(SIZE)
    assert len(shown) <= SIZE + 100 and shown.endswith("more kinds of error were left out]")


def test_one_endless_line_is_treated_like_many():
    text = long("begin " + "ok " * 100_000 + "error: disk full " + "ok " * 100_000 + "needle " + "ok " * 9_000 + "end")
    shown = text.digest(SIZE)
    assert len(shown) <= SIZE and shown.startswith("begin") and "error: disk full" in shown and shown.endswith("end")
    assert "ok needle ok" in text.matches("NEEDLE", 0, SIZE)


def test_reading_on_and_searching_on_reach_every_line():
    lines = [f"line {number}" for number in range(3_000)]
    text = long("\n".join(lines))
    for more, pattern, wanted in (
        (lambda at: text.onwards(at, SIZE), r"offset (\d+) to \d+\]\Z", lines),
        (lambda at: text.matches("99", at, SIZE), r"More from offset (\d+)", [line for line in lines if "99" in line]),
        (
            lambda at: text.matches("E 27", at, SIZE),
            r"More from offset (\d+)",
            [line for line in lines if "e 27" in line],
        ),
    ):
        parts = [more(0)]
        while following := re.search(pattern, parts[-1]):
            parts.append(more(int(following[1])))
        assert re.findall(r"(?m)^line \d+", "\n".join(parts)) == wanted


KEY_BODY = base64.encodebytes(random.Random(2).randbytes(2_400)).decode()


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("password=", "Tr4mpoline88xQ", " "),
        ("ghp_", "Zq8" * 12, " "),
        ("postgres://app:", "Wq7zKv93xPq", "@db/shop "),
        ("-----BEGIN RSA PRIVATE " + "KEY-----\n", KEY_BODY, "-----END RSA PRIVATE " + "KEY-----\n"),
    ],
    ids=["password", "token", "address", "key"],
)
def test_no_part_of_a_secret_shows_wherever_the_cut_falls(before, secret, after):
    lead = ". " * 500 + before
    text = long(lead + secret + after + ". " * 500)
    pieces = {secret[at : at + 4] for at in range(len(secret) - 3)}
    for cut in range(len(lead) - 3, len(lead) + len(secret), max(len(secret) // 12, 1)):
        for shown in (text.onwards(cut, 300), text.onwards(cut - 100, 100)):
            words = re.sub(r"\[[^\]]*\]|-----.*", " ", shown)
            assert not [piece for piece in pieces if piece in words], shown
    assert (
        text.matches(before[-3:].strip() + secret[:6], 0, SIZE) == text.matches(secret[:6], 0, SIZE) == "[No matches]"
    )
