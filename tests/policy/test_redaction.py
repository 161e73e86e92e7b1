import base64
import hashlib
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.redaction import cases
from relay.policy.redaction import Redactor

redact = Redactor().text


def noise(length, seed=0):
    """Random-looking letters and digits, so that no credential is spelled out in this file."""
    encoded = base64.b64encode(hashlib.shake_128(bytes([seed])).digest(length * 2)).decode()
    return "".join(filter(str.isalnum, encoded))[:length]


HEX = hashlib.sha1(b"relay").hexdigest()
UUID = "3f2a9c1e-7b4d-4e8a-9c21-5d6f7a8b9c0d"
TOKENS = [
    ("slack token", "xox" + "b-1234567890-1234567890123-" + noise(24)),
    ("slack token", "xap" + "p-1-A012345-1234567890-" + HEX),
    ("slack webhook", "hooks.slack" + ".com/services/T0123ABCD/B0123ABCD/" + noise(24)),
    ("discord webhook", "discord" + ".com/api/webhooks/123456789012345678/" + noise(68)),
    ("linear key", "lin_" + "api_" + noise(40)),
    ("anthropic key", "sk-" + "ant-api03-" + noise(40) + "-_" + noise(50)),
    ("openai key", "sk-" + noise(48)),
    ("openai key", "sk-" + "proj-" + noise(60) + "_" + noise(60)),
    ("github token", "gh" + "p_" + noise(36)),
    ("github token", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("gitlab token", "gl" + "pat-" + noise(20)),
    ("aws key", "AK" + "IA" + noise(16).upper()),
    ("google key", "AI" + "za" + noise(35)),
    ("google key", "ya" + "29." + noise(80)),
    ("stripe key", "sk_" + "live_" + noise(24)),
    ("stripe key", "wh" + "sec_" + noise(32)),
    ("sendgrid key", "SG" + "." + noise(22) + "." + noise(43)),
    ("npm token", "npm" + "_" + noise(36)),
    ("pypi token", "pypi" + "-AgEIcHlwaS5vcmc" + noise(70)),
    ("hugging face token", "hf" + "_" + noise(34)),
    ("docker token", "dckr" + "_pat_" + noise(27)),
    ("digitalocean token", "dop" + "_v1_" + (HEX * 2)[:64]),
    ("shopify token", "shp" + "at_" + HEX[:32]),
    ("atlassian token", "ATA" + "TT3" + noise(180)),
    ("sentry token", "sntry" + "u_" + noise(64)),
    ("grafana token", "gl" + "sa_" + noise(32) + "_" + HEX[:8]),
    ("vault token", "hv" + "s." + noise(90)),
    ("private key", "AGE-SECRET" + "-KEY-1" + noise(58).upper()),
    ("jwt", "ey" + "J" + noise(30) + ".ey" + "J" + noise(60) + "." + noise(43)),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
BODY = [noise(64, seed) for seed in range(5)] + [noise(18, 9) + "=="]
KEY = [BEGIN, *BODY, END]
IN_CONTEXT = [
    ("postgres://app:§@db.example.com:5432/app", "hunter2"),
    ("redis://:§@cache.example.com", "p@ss:w0rd"),
    ("curl -s -u admin:§ https://example.com", "swordfish"),
    ("Authorization: Bearer §", noise(30)),
    ("-H 'authorization: Basic §'", "YWRtaW46aHVudGVy"),
    ('{"Authorization": "§"}', HEX),
    ("X-Api-Key: §", HEX),
    ("Cookie: sessionid=§; theme=dark", noise(32)),
    ("https://example.com/a?page=2&access_token=§&b=1", noise(20)),
    ("https://example.com/a?X-Amz-Signature=§", HEX),
    ("https://example.com/a?key=§", noise(24)),
    ('password = "§"', "swordfish"),
    ("password: str = '§'", "correct horse battery staple"),
    ('settings["db_password"] = "§"', r"a\"b;c"),
    ("DB_PASSWORD=§", "swordfish"),
    ("DB_PASS=§", "a,b;c&9!"),
    ("  password: §\n  port: 5432", "swordfish"),
    ("Server=db;Pwd=§;Database=app", "Tr0ub4dor&3"),
    ("export API_KEY=§", noise(20)),
    ("API_KEY=§", "abc123def456"),
    ("aws_secret_access_key = §", noise(20) + "/" + noise(19, 1)),
    ('{"client_secret": "§", "id": 1}', "open-sesame"),
    (r"{\"client_secret\": \"§\"}", noise(32)),
    ("const apiKey = `§`;", UUID),
    ("SLACK_SIGNING_SECRET: §", HEX[:32]),
    ("deploy --token § --force", noise(24)),
    ("the password is §.", "hunter2"),
    ("the wifi password is §", "swordfish"),
    ("İ think the password for the staging db is § ok?", "Winter2026!"),
    ("The Password is “§”", "swordfish"),
    ("my API key is §", noise(24)),
    ("*Password:* §", "hunter22"),
    ('password: "§"', "Correct Horse"),
    ('SECRET_KEY = "§"', "insecure-a(b$c%d*e"),
    ("https://example.com/?token=§", "abcdefghijklmnop"),
    ("https://§@git.example.com/a.git", HEX),
    ("<password>§</password>", "hunter2"),
    ("- name: DB_PASSWORD\n  value: §", "hunter2"),
    ('[{"name": "MAIL_TOKEN", "value": "§"}, {"name": "ZONE", "value": "north2"}]', "otter"),
    ("kind: Secret\nmetadata:\n  name: mail\ndata:\n  url: §\ntype: Opaque", "b3R0ZXI="),
    ("password: |\n  §\nport: 25", "otter-pond"),
    ("deploy/.env:12:password=§", "otter"),
    ("MAIL_PW=§", "otter"),
    ("TOKEN_MAIL=§", HEX),
    ("mysqldump -h db -P 3306 -p§ mail", "otter"),
    ("sshpass -p § ssh -p 2222 mail", "otter"),
    ("""ssh db "redis-cli -a § info" """, "otter"),
    ("masterauth §", "otter"),
    ("CREATE USER mail IDENTIFIED BY '§';", "otter"),
    ("INSERT INTO users (name, password, team) VALUES ('ann', '§', 'mail');", "otter"),
    ("Cookie: lang=en; remember=§", "otter"),
    ("test creds: ann / §", "otter7-pond"),
    ("I reset her password to § just now and told her", "otter7-pond"),
    ("sign in as ann with §", "Otter#Pond7"),
]
HARMLESS = [
    "SHADER_PASS=blur SHOW_PASSWORD=briefly PASSWORD_FILE=/run/mail SORT_KEY=created_at",
    'caSecret: "mail-root"\nsecret: mail-smtp\nfailed to read secret: deadline-exceeded-after-2500ms',
    "fencing token: 77120031, next at https://example.com/a?code=CARD_LOST_7731&key=mail/2026/a.eml",
    "mysql -P 3306 -p mail && mkdir -p /srv/mail2 && docker run -u app -p 8080:80 mail",
    "kind: Secret\nmetadata:\n  name: mail\n---\nkind: ConfigMap\ndata:\n  zone: north2",
    "if not password:\n    return\nprivate_key: Ed448PrivateKey\npassword: Buffer | None",
    f"commit {HEX}, request {UUID}, traceparent: 00-{HEX[:32]}-{HEX[:16]}-01 trace_id={HEX[:32]}",
    "<@U0123ABCDEF> in slack:thread:C0123ABCDEF:1700000000.000100, linear:issue:BG-42, github:pr:a/b#12",
    f'{{"key": "slack:C0123ABCDEF:1700000000.000100", "idempotency_key": "{UUID}", "next_page_token": "{HEX}"}}',
    'token = request.headers["x"]',
    "password: str",
    "password: string;",
    "max_tokens=4096",
    f"fix auth: {HEX[:12]}, tests pass: 1234/1234, token: 2026-03-02T10:00:00Z, bin/token:1234:main",
    f'PWD=/home/marcus routing_key="orders.created" agent_session_id={UUID};',
    'secret = os.environ["WEBHOOK_SECRET"]',
    "const secret = process.env.OAUTH2_SECRET",
    "connect(password=password, token=auth_token, api_key=settings.api_key)",
    "token = base64.b64encode(raw)",
    'if password == "":',
    "TOKEN=${TOKEN} PASSWORD=$DB_PASSWORD API_KEY=<your key> SECRET={{ secrets.X }}",
    "postgres://app:${DB_PASSWORD}@db.example.com https://example.com:8443/@marcus git@example.com:a/b.git",
    'headers = {"Authorization": f"Bearer {token}"}',
    "The password is encrypted. The old password is different. The password is stored by the browser.",
    "the password is wrong, the token is expired and the secret is in the vault",
    '{"password": "Enter your password", "token": "identifier"}',
    "task-management-for-the-whole-support-team-in-march",
    f'if text.startswith("{BEGIN}") and text.endswith("{END}"):',
    "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_well_known_token_is_named_wherever_it_stands(kind, token):
    for place in ("§", "use §.", "`§`", 'token = "§"', r"first\n§", "a%3D§&b", "<https://§|link>"):
        assert redact(place.replace("§", token)) == place.replace("§", f"[redacted {kind}]")


@pytest.mark.parametrize(("place", "secret"), IN_CONTEXT, ids=[place for place, _ in IN_CONTEXT])
def test_a_value_is_removed_when_its_context_says_it_is_secret(place, secret):
    kinds = ("password", "secret", "authorization", "cookie")
    assert redact(place.replace("§", secret)) in [place.replace("§", f"[redacted {kind}]") for kind in kinds]


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_identifiers_code_and_placeholders_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", r"\n", r"\\n"])
@pytest.mark.parametrize(
    "lines",
    [
        KEY,
        [*KEY[:3], BODY[2][:20]],
        [BODY[2][-20:], *KEY[4:]],
        [BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + HEX[:32].upper(), *KEY[1:]],
        [BEGIN, "c2hvcnQ=", END],
    ],
    ids=["whole", "end cut", "start cut", "encrypted", "short"],
)
def test_a_private_key_keeps_its_lines(lines, newline):
    expected = ["it is:", *["[redacted private key]"] * len(lines), "and then more"]
    assert redact(newline.join(["it is:", *lines, "and then more"])) == newline.join(expected)


@pytest.mark.parametrize("line", ["12: §\n", "+§\n", '    "§\\n" +\n', "> §\n", "§ "])
def test_a_private_key_is_found_in_listings_diffs_and_source(line):
    text = "".join(line.replace("§", part) for part in KEY)
    assert not any(part in redact(text) for part in BODY)
    assert redact(text).count("\n") == text.count("\n")


def test_known_secrets_go_whatever_they_look_like_unless_very_short():
    redactor = Redactor(["plain.words\n", "plain.words+more", "redacted", "a", ""])
    assert redactor.text("a xplain.words+more, plain.words") == "a x[redacted secret], [redacted secret]"


def test_value_keeps_the_shape_and_reads_keys_as_names():
    token = TOKENS[0][1]
    given = {"a": [token, (1, None, token)], token: 2.5, "password": "sword" + "fish", "key": HEX, 3: True}
    before = json.dumps(given)
    marker = "[redacted slack token]"
    expected = {"a": [marker, (1, None, marker)], marker: 2.5, "password": "[redacted password]", "key": HEX, 3: True}
    assert Redactor().value(given) == expected
    assert json.dumps(given) == before


FRAGMENTS = [
    *(token for _, token in TOKENS),
    *(part for place, secret in IN_CONTEXT for part in (*place.split("§"), secret)),
    *KEY,
    *["\n", "\r\n", r"\n", " ", '"', "\u2028", "[redacted secret]", "known-value"] * 8,
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join))
def test_redacting_keeps_the_line_count_and_twice_is_the_same_as_once(text):
    redactor = Redactor(["known-value"])
    once = redactor.text(text)
    assert redactor.text(once) == once
    assert len(once.splitlines()) == len(text.splitlines())


NEAR_MISSES = [
    *[
        "a",
        " ",
        "\\",
        "\n",
        '"',
        '" "',
        "a!",
        "ey" + "J-",
        "://a:",
        "?key=",
        "bearer ",
        "auth ",
        "creds a ",
        BEGIN,
        END,
    ],
    *["key", "token=", "token=.", 'password="', "secret=“", "password is ", "password for a ", "key:\n", "token: |\n "],
    *["curl ", "mysql -p", " -a \\\n", "-u a -p ", "cookie: a=", "name:token value:", "- value: ", "echo a ", "#"],
    *["kind: Secret\ndata:\n ", "kind:secret data:{a:", "insert into a(key) values("],
]


def cpu_seconds(text):
    started = time.process_time()
    redact(text)
    return time.process_time() - started


def assert_linear(unit, chars):
    small, large = (f"{END} kind: Secret name: -a " + unit * (size // len(unit)) for size in (chars // 16, chars))
    # Sixteen times the text costs 16 times as much if linear, and 256 times if quadratic. Noise passes on a retry.
    assert any(cpu_seconds(large) < 48 * cpu_seconds(small) + 0.01 for _ in range(3))


@pytest.mark.parametrize("unit", NEAR_MISSES)
def test_near_misses_take_linear_time(unit):
    assert_linear(unit, 64_000)


def test_a_megabyte_of_near_misses_takes_linear_time():
    assert_linear("".join(unit * 40 for unit in NEAR_MISSES), 1_000_000)


@pytest.mark.parametrize(("name", "share"), [("secrets", 0.96), ("ordinary", 0.98)])
def test_the_benchmarks_tuning_part_does_not_slip(name, share):
    tried = list(cases(name, held_out=False))
    results = [(case, redact(case.text)) for case in tried]
    good = sum(not case.leaks(once) if name == "secrets" else once == case.text for case, once in results)
    assert good / len(tried) >= share
    assert [once for case, once in results if redact(once) != once or once.count("\n") != case.text.count("\n")] == []
