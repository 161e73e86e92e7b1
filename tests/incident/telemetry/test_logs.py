import json
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.telemetry import LogLine, Window
from relay.incident.telemetry import read_logs
from relay.incident.telemetry.entries import entries
from relay.incident.telemetry.logs import Sample, reduce_lines
from relay.platforms.loki import Loki
from relay.policy.redaction import Redactor
from relay.sandbox.telemetry import LokiStandIn

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
HOUR = Window(START, START + timedelta(hours=1))
ONSET = START + timedelta(minutes=40)
SECRET = "correct-horse-battery-staple"

PYTHON = """ERROR could not charge
Traceback (most recent call last):
  File "app/views.py", line 10, in pay
    charge(order)
  File "app/billing.py", line 42, in charge
    order["tax"]
KeyError: 'tax'"""
JAVA = """2026-03-02 09:00:00.123 ERROR could not charge
java.lang.IllegalStateException: failed
\tat shop.Views.pay(Views.java:10)
Caused by: java.lang.NullPointerException: tax
\tat shop.Billing.charge(Billing.java:42)
\t... 12 more"""
GO = """panic: assignment to entry in nil map

goroutine 7 [running]:
shop/billing.(*Till).Charge(0xc000010000)
\t/src/billing.go:42 +0x1d
main.main()
\t/src/main.go:10 +0x25"""
NODE = "TypeError: tax is undefined\n    at charge (/app/billing.js:42:7)\n    at pay (/app/views.js:10:3)"


def line(minute, text, service="api"):
    return LogLine(START + timedelta(minutes=minute), {"service": service}, text)


def read(lines, onset=ONSET):
    return reduce_lines(
        "q", [Sample(sorted(lines, key=lambda each: each.at))], HOUR, onset, redact=Redactor([SECRET]).text
    )


@pytest.mark.parametrize(
    "text",
    [
        '{"level": "ERROR", "msg": "pool is empty", "trace_id": "ab12"}',
        '{"level": 50, "message": "pool is empty"}',
        '{"log": {"level": "error"}, "message": "pool is empty"}',
        'ts=2026-03-02T09:00:00Z level=error msg="pool is empty"\r\n',
        "2026-03-02 09:00:00,123 ERROR pool is empty",
        "\x1b[31mERROR\x1b[0m pool is empty",
        "2026-03-02 09:00:00 UTC [206] ERROR:  pool is empty",
        "E0302 09:00:00.123456  1 pool.go:13] pool is empty",
        "2026/03/02 09:00:00 [error] pool is empty",
    ],
)
def test_every_format_gives_its_level_and_message(text):
    (entry,) = entries([line(0, text)])
    assert (entry.level, entry.service, entry.fields) == ("error", "api", "")
    assert entry.message.endswith("pool is empty")
    assert "2026" not in entry.message


@pytest.mark.parametrize(
    ("trace", "cause"), [(PYTHON, "KeyError"), (JAVA, "NullPointer"), (GO, "nil map"), (NODE, "TypeError")]
)
@pytest.mark.parametrize("shipped", [lambda trace: [trace], str.splitlines, lambda trace: [json.dumps({"msg": trace})]])
def test_a_stack_trace_keeps_its_frames_innermost_first(trace, cause, shipped):
    found = entries([*(line(0, text) for text in shipped(trace)), line(0, "INFO served")])
    assert len(found) == 2
    assert cause in found[0].message
    assert "billing" in found[0].frames[0].lower()
    assert found[0].level in ("error", "fatal")


def test_new_and_growing_patterns_come_first_with_counts_on_both_sides():
    lines = [line(minute, f"INFO served /orders/{minute} in {minute * 7}ms") for minute in range(60)]
    lines += [line(minute, f"WARN retrying 10.0.0.{minute}") for minute in (1, 15, 30, *range(40, 60))]
    lines += [line(minute, f"ERROR no connection for req-{minute}af3c9", "db") for minute in range(41, 60)]
    lines += [line(minute, "INFO flushed", "db") for minute in range(40)]
    lines += [line(39, "INFO starting v2")]
    assert read(lines).text.splitlines() == [
        "143 lines in 5 patterns, 2026-03-02 09:00 to 10:00 UTC.",
        "Counts are before → after 09:40.",
        "- new ERROR db, 0 → 19, first 09:41, last 09:59: e.g. ERROR no connection for req-41af3c9",
        "- growing WARN api, 3 → 20, first 09:01, last 09:59: e.g. WARN retrying 10.0.0.1",
        "- rare INFO api, 1 → 0, first 09:39: INFO starting v2",
        "- stopped INFO db, 40 → 0, first 09:00, last 09:39: INFO flushed",
        "- INFO api, 40 → 20, first 09:00: e.g. INFO served /orders/0 in 0ms",
    ]


def test_names_fold_into_a_pattern_but_statuses_do_not():
    lines = [line(1, f"login failed for {name} today") for name in ("ann", "bo", "cy", "di", "ed")]
    lines += [line(2, f'"GET /cart HTTP/1.1" {status} 512') for status in (200, 200, 502)]
    assert sorted(pattern.before for pattern in read(lines).patterns) == [1, 2, 5]


def test_an_access_log_groups_by_request_and_a_5xx_is_an_error():
    records = [
        {"method": "GET", "path": f"/u/{n + 503}", "user": name, "city": name, "status": 503}
        for n, name in enumerate("abc")
    ]
    (pattern,) = read([line(50, json.dumps(record)) for record in records]).patterns
    assert (pattern.example.level, pattern.example.message) == ("error", "GET /u/503 | status=503")


def test_the_onset_is_found_in_the_errors_when_none_is_given():
    steady = [line(minute, "ERROR cache miss") for minute in range(0, 60, 2)]
    assert read(steady, None).onset is None
    assert read(steady + [line(40 + part / 2, "ERROR no pool") for part in range(9)], None).onset == ONSET
    assert read(steady + [line(40 + part / 9, "ERROR cache miss") for part in range(180)], None).onset == ONSET


def test_an_alert_that_fired_late_does_not_hide_that_a_pattern_is_new():
    (pattern,) = read([line(minute, "ERROR no pool") for minute in range(30, 60)]).patterns
    assert (pattern.trend, pattern.before, pattern.after) == ("new", 10, 20)


@pytest.mark.parametrize("form", ["{}", '{{"msg": "{}"}}', 'level=info msg="{}"'])
def test_a_secret_is_redacted_before_its_line_is_cut(form):
    text = read([line(1, form.format("word " * 77 + SECRET))]).text
    assert "word word" in text
    assert "correct" not in text


def test_long_odd_and_unlike_lines_make_a_bounded_text():
    words = [a + b + c for a in "ghijklm" for b in "nopqrst" for c in "uvwxyz"]
    lines = [line(50, f"ERROR {word} " + f"{word}- " * 2000) for word in words]
    lines += [line(51, text) for text in ("{", "{}", "[1]", '{"msg": null}', 'a="', "a" * 100_000, "a=1 " * 9000)]
    text = read(lines).text
    assert len(text) < 6500
    assert "more patterns" in text


async def test_past_the_line_limit_the_whole_range_is_sampled_and_the_text_says_so():
    async with LokiStandIn() as server:
        for second in range(3600):
            server.add(START + timedelta(seconds=second), {"service": "api"}, "INFO served")
            if second >= 2400:
                server.add(START + timedelta(seconds=second), {"service": "api"}, "ERROR no pool")
        loki = Loki(server.url)
        reading = await read_logs(loki, '{service="api"}', HOUR, ONSET, redact=str)
        await loki.close()
    assert reading.sampled
    assert "this is a sample" in reading.text
    assert "- new ERROR api, 0 → ~1,200" in reading.text
    assert "- INFO api, ~2,400 → ~1,200" in reading.text
