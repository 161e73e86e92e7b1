import pytest

from relay.code.locate import index
from relay.code.locate.report import Report
from relay.code.locate.terms import marked_terms
from relay.core.errors import RelayError

FILLER = "".join(f"pad{number}\n" for number in range(60))

# The report, the file of its innermost frame in our code (always at line 42), and the file that called it.
TRACES = {
    "python in a container": (
        """Traceback (most recent call last):
  File "/app/shop/views.py", line 7, in post
  File "/app/shop/cart.py", line 42, in add
  File "/usr/local/lib/python3.12/json/decoder.py", line 9, in decode
  File "/venv/lib/python3.12/site-packages/requests/utils.py", line 9, in get""",
        "src/shop/cart.py",
        "src/shop/views.py",
    ),
    "python in site-packages on Windows": (
        'File "C:\\Program Files\\Py\\Lib\\site-packages\\shop\\views.py", line 7, in post\r\n'
        'File "C:\\Program Files\\Py\\Lib\\site-packages\\Shop\\cart.py", line 42, in add',
        "src/shop/cart.py",
        "src/shop/views.py",
    ),
    "python inside a JSON log line": (
        r'{"exc": "Traceback:\n  File \"/app/shop/views.py\", line 7, in a\n  File \"/app/shop/cart.py\", line 42"}',
        "src/shop/cart.py",
        "src/shop/views.py",
    ),
    "javascript": (
        """TypeError: x is undefined
    at handle (/usr/src/app/node_modules/express/lib/utils.js:9:5)
    at Object.add (webpack:///./web/[id]/cart.js:42:13)
    at async file:///usr/src/app/web/views.mjs:7:1""",
        "web/[id]/cart.js",
        "web/views.mjs",
    ),
    "go": (
        """goroutine 1 [running]:
net/http.(*conn).serve()
	/usr/local/go/src/net/http/server.go:9 +0x1
example.com/shop/internal/cart.(*Cart).Add(0x0)
	/go/pkg/mod/example.com/shop@v1.2.3/internal/cart/cart.go:42 +0x1d
main.main()
	/build/cmd/main.go:7 +0x2""",
        "internal/cart/cart.go",
        "cmd/main.go",
    ),
    "java": (
        """java.lang.IllegalStateException
	at com.acme.web.Views.post(Views.java:7)
Caused by: java.lang.NullPointerException
	at java.base/java.util.Objects.requireNonNull(Objects.java:9)
	at app//com.acme.cart.Cart$Line.<init>(Cart.java:42)""",
        "src/main/java/com/acme/cart/Cart.java",
        "src/main/java/com/acme/web/Views.java",
    ),
    "ruby": (
        """/usr/local/bundle/gems/rack-3.0.1/lib/rack/utils.rb:9:in `call': boom (NoMethodError)
	from /rails/app/models/cart.rb:42:in 'Cart#add'
	from /rails/app/controllers/views.rb:7:in `post'""",
        "app/models/cart.rb",
        "app/controllers/views.rb",
    ),
    "rust": (
        """thread 'main' panicked at crates\\cart\\src\\lib.rs:42:9:
   0: core::panicking::panic
             at /rustc/90b35a623/library/core/src/lib.rs:9:5
   1: shop::main
             at ./src/main.rs:7:5""",
        "crates/cart/src/lib.rs",
        "src/main.rs",
    ),
}
LOOKALIKES = [
    *("src/shop/utils.py", "src/shop/decoder.py", "legacy/cart.py", "lib/utils.js", "lib/utils.rb", "http/server.go"),
    *("src/main/java/com/acme/old/Cart.java", "src/main/java/com/acme/Objects.java", "crates/pay/src/lib.rs"),
]


def paths(candidates):
    return [candidate.path for candidate in candidates]


@pytest.mark.parametrize("kind", TRACES)
async def test_a_stack_trace_leads_to_our_innermost_frame(repo, snapshot_of, kind):
    report, innermost, caller = TRACES[kind]
    repo.commit(dict.fromkeys([innermost, caller, *LOOKALIKES], FILLER))
    found = await (await snapshot_of(repo)).locate(report)
    assert paths(found)[:2] == [innermost, caller]
    assert found[0].why[0] == "is in the stack trace at line 42, as the innermost frame of this code"
    assert found[0].ranges[0] == (37, 52)
    assert not [each.path for each in found[2:] if "stack trace" in str(each.why)]


async def test_a_frame_in_compiled_or_moved_code_still_finds_the_file(repo, snapshot_of):
    repo.commit({"src/billing/charge.ts": FILLER, "services/mail/send.py": "short\n", "other.py": FILLER})
    code = await snapshot_of(repo)
    for report, path in [
        ("at f (/app/dist/billing/charge.js:900:1)", "src/billing/charge.ts"),
        ('File "/app/send.py", line 900', "services/mail/send.py"),
    ]:
        best = (await code.locate(report))[0]
        assert (best.path, best.ranges[0][0]) == (path, 1)
        assert "stack trace" in best.why[0]


@pytest.mark.parametrize(
    "line",
    [
        "    async def settle(self):",
        "export default async function settle(a) {",
        "export const settle = async (a: A): Promise<B> => {",
        "  async settle(a: A): Promise<void> {",
        "Ledger.prototype.settle = function (a) {",
        "func (l *Ledger) settle(ctx context.Context) error {",
        "    public static List<String> settle(",
        "  def self.settle!",
        "pub(crate) async fn settle<T>(a: T) {",
        "static int settle(char *a)\r\n{\r",
        "settle = 3",
    ],
)
def test_definitions_are_recognised(line):
    assert marked_terms(line) == ["=settle"]


@pytest.mark.parametrize("line", ["    settle(a)", "  if (settle(a)) {", "    settle = 3", "type settle into the box"])
def test_uses_and_prose_are_not_definitions(line):
    assert marked_terms(line) == []


@pytest.fixture
def shop(repo):
    repo.commit(
        {
            "shop/ledger.py": f"from shop.rounding import half\n{FILLER}def settle_invoice():\n    pass\n",
            "shop/views.py": "def post():\n    settle_invoice()\n",
            "shop/rounding.py": "half = 1\n",
            "shop/queue.go": f'{FILLER}return fmt.Errorf("worker %d gave up waiting for a lease on %s", id, key)\n',
            "shop/prose.go": "// A lease: the worker is waiting for it, gave it up, and goes on.\n",
            "shop/limits.ts": f"{FILLER}fail('E_QUOTA')\nconst maxRetryCount = 3\n",
            "tests/test_ledger.py": "def test_settle_invoice():\n    settle_invoice()\n",
            "docs/ledger.md": "settle_invoice settles an invoice.\n",
        }
    )
    return repo


@pytest.mark.parametrize(
    ("report", "path", "line", "why"),
    [
        ("settle_invoice() charges twice", "shop/ledger.py", 62, "defines settle_invoice"),
        (
            "worker 7 gave up waiting for a lease on a:1",
            "shop/queue.go",
            61,
            'has the text "gave up waiting for a lease on"',
        ),
        ("Clients get E_QUOTA.", "shop/limits.ts", 61, "has the string E_QUOTA"),
        ("too many retries", "shop/limits.ts", 62, 'deals with "retries"'),
        ("WARN shop.rounding.Money is off", "shop/rounding.py", 1, "is named in the report, as shop.rounding.Money"),
    ],
)
async def test_each_kind_of_clue_gives_the_file_its_lines_and_the_reason(shop, snapshot_of, report, path, line, why):
    best = (await (await snapshot_of(shop)).locate(report))[0]
    assert best.path == path
    assert best.ranges[0][0] <= line <= best.ranges[0][1]
    assert why in best.why


async def test_what_the_best_file_imports_is_offered_too(shop, snapshot_of):
    found = await (await snapshot_of(shop)).locate("settle_invoice() charges twice")
    assert {each.path: each.why for each in found}["shop/rounding.py"] == ["is imported by shop/ledger.py"]


async def test_a_recent_change_breaks_a_tie_and_later_history_counts_for_nothing(repo, new_library):
    repo.commit({"a.py": "refund = 1\n", "b.py": "refund = 2\n"})
    repo.commit({"b.py": "refund = 3\n"}, days=30)
    library = new_library(repo.source())
    await library.refresh()
    pinned = library.heads()
    before = await library.at(pinned).locate("refund")
    assert paths(before) == ["b.py", "a.py"]
    assert "was changed on 2026-02-01" in str(before[0].why)
    repo.commit({"a.py": "refund = 4\n", "c.py": "refund\n" * 9}, days=30)
    await library.refresh()
    assert paths(await library.at(library.heads()).locate("refund"))[-1] == "b.py"
    assert await library.at(pinned).locate("refund") == before


async def test_binary_vendored_minified_and_huge_files_stay_out(repo, snapshot_of):
    files = dict.fromkeys(["ours.js", "node_modules/x/a.js", "vendor/a.go", "a.min.js", "yarn.lock"], "refund\n")
    repo.commit(files | {"a.bin": b"\0 refund", "bundle.js": "refund;" * 2000, "huge.sql": "refund\n" * 200_000})
    assert paths(await (await snapshot_of(repo)).locate("refund")) == ["ours.js"]


async def test_files_are_ranked_across_repositories(shop, new_repo, snapshot_of):
    mail = new_repo("mail")
    mail.commit({"send.rb": "def send_receipt\n  invoice\nend\n"})
    code = await snapshot_of(shop, mail)
    found = await code.locate("send_receipt fails for an invoice")
    assert code.label(found[0].tree, found[0].path) == "mail/send.rb"
    assert found[1].tree.name == "shop"


async def test_only_new_content_is_indexed_even_after_a_restart(shop, new_library, tmp_path, monkeypatch):
    indexed, extract = [], index._extract
    monkeypatch.setattr(index, "_extract", lambda *batch: indexed.append(len(batch[1])) or extract(*batch))
    for change in ({}, {"shop/new.py": "chargeback = 1\n", "shop/copy.py": "half = 1\n"}):
        shop.commit(change)
        library = new_library(shop.source(), cache=tmp_path / "cache")
        await library.refresh()
        await library.warm()
    assert paths(await library.at(library.heads()).locate("chargeback"))[0] == "shop/new.py"
    assert indexed == [8, 1]


async def test_a_pruned_commit_can_still_be_searched(repo, new_library):
    library, pinned = new_library(repo.source()), []
    for word in ("alpha", "beta", "gamma"):
        repo.commit({"a.py": word})
        await library.refresh()
        await library.warm()
        pinned.append(library.heads())
    found = [await library.at(heads).locate("alpha") for heads in pinned]
    assert ['deals with "alpha"' in files[0].why for files in found] == [True, False, False]


async def test_odd_reports_get_an_answer_or_a_clear_refusal(shop, new_repo, snapshot_of):
    code = await snapshot_of(shop)
    for report in (
        "???",
        "the",
        "\0\ud800 日本語",
        "zq/" * 60_000,
        "zq." * 60_000,
        "at " + "z" * 190_000,
        "<!--" * 40_000,
    ):
        assert await code.locate(report) == []
    for report, advice in [(" \n", "is empty"), ("x" * 200_001, "is over 200,000")]:
        with pytest.raises(RelayError, match=advice):
            await code.locate(report)
    bare = new_repo("nothing")
    bare.commit({})
    assert await (await snapshot_of(bare)).locate("refund") == []


def test_a_part_of_a_name_is_not_reported_as_the_whole_name():
    spellings = Report.parse("DATABASE_URL is unset").spellings
    assert (spellings["url"], spellings["databaseurl"]) == ("URL", "DATABASE_URL")


async def test_small_talk_in_a_string_is_no_quotation(repo, snapshot_of):
    repo.commit({"a.py": 'say("this is a cart")\n', "b.py": 'say("connection pool exhausted")\n'})
    found = await (await snapshot_of(repo)).locate("This is a mess: connection pool exhausted")
    assert (paths(found)[0], found[0].why[0]) == ("b.py", 'has the text "connection pool exhausted"')
    assert "this is a" not in str([file.why for file in found])


async def test_an_exception_leads_to_where_it_is_raised_before_where_it_is_defined(repo, snapshot_of):
    errors = "".join(f"class {name}Error(Exception):\n    pass\n" for name in ("Stock", "Tax", "Card"))
    repo.commit({"shop/errors.py": errors, "shop/orders.py": "def reserve_items():\n    raise StockError\n"})
    found = await (await snapshot_of(repo)).locate("shop.errors.StockError from reserve_items")
    assert paths(found)[:2] == ["shop/orders.py", "shop/errors.py"]
