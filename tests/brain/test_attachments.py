"""Attached files reach the model from every platform, as people really send them."""

import base64
import gzip
import itertools
import json
import random
import re

import pytest

from relay.brain.desk.attachments import Attachments
from relay.brain.tools.attachments import ReadAttachment
from relay.brain.work import Attached
from relay.core import limits
from relay.core.events import File
from relay.policy.redaction import Redactor
from relay.sandbox.github.hub import LOGIN
from relay.sandbox.slack import SlackFile
from relay.sandbox.standin import Fault
from tests.github import on_github
from tests.people import results, say
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, SILENT, moves, use

SUPPORT = "C0SUPPORT"
PASSWORD = "Tr4mpoline88x"
LINE = f"Échec ✗ login failed password={PASSWORD}\r\n障害\r\n"
NOISE = random.Random(1).randbytes(4_000)
BINARY = "application/octet-stream"


def png(mark):
    return b"\x89PNG\r\n\x1a\n" + mark.encode()


def images(asked):
    blocks = (block for message in asked.body["messages"] for block in message["content"])
    return [base64.b64decode(block["source"]["data"])[8:].decode() for block in blocks if block["type"] == "image"]


def files(asked):
    return dict(re.findall(r"(?s)<file>\n(.*?)\n(.*?)\n</file>", asked.text))


async def read(content, media_type=BINARY):
    class Host:
        async def download(self, platform, file, most_bytes):
            return content

    attached = Attached("f", "slack", File(id="F", name="f", media_type=media_type))
    return await Attachments(Host(), Redactor()).read([attached], images=True)


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"{mark}{LINE}".encode(f"utf-{form}")
            for form in ("8", "16-le", "16-be", "32-le", "32-be")
            for mark in ("\ufeff", "")
        ),
        gzip.compress(LINE.encode("utf-16")),
        bytes(5_000) + LINE.encode(),
        LINE.replace("\r\n", "\r").replace("=", "=\x1b[1;31m").encode(),
    ],
    ids=itertools.count(),
)
@pytest.mark.parametrize("media_type", [BINARY, "video/mp2t"])
async def test_text_is_text_however_it_was_saved_or_labelled(content, media_type):
    [block] = (await read(content, media_type)).blocks
    assert block["text"] == "<file>\nf\nÉchec ✗ login failed password=[redacted password]\n障害\n</file>"


async def test_a_byte_that_is_no_utf_8_costs_only_itself():
    [block] = (await read(f"Échec password={PASSWORD}".encode("cp1252"))).blocks
    assert "\ufffdchec password=[redacted" in block["text"]


@pytest.mark.parametrize(
    "start",
    [
        "Ошибка подключения к базе данных".encode("cp1251"),
        "障害が発生しました".encode("sjis"),
        b"8=FIX.4.2\x0135=3\x0158=",
    ],
    ids=["cp1251", "sjis", "fields"],
)
async def test_text_with_many_unusual_bytes_is_still_text(start):
    [block] = (await read(start + b" E500")).blocks
    assert block["text"].endswith(" E500\n</file>")


@pytest.mark.parametrize("start", [b"", b"PK\3\4", b"\0asm", b"\0\0\0\x18ftyp", b"a\0b\0", b"%PDF-1.7", b"\x1f\x8b"])
async def test_what_is_not_text_is_not_shown(start):
    reading = await read(start + NOISE, "text/plain")
    assert (reading.blocks, list(reading.unread)) == ([], ["f"])


async def test_a_compressed_file_counts_at_its_full_size(monkeypatch):
    monkeypatch.setattr("relay.brain.desk.attachments.FILE_BYTES", 1_000)
    assert "over 1,000 bytes" in (await read(gzip.compress(b"a" * 1_001))).unread["f"]


def test_the_tool_s_schema_is_small():
    assert len(json.dumps(ReadAttachment.definition())) <= 350


async def test_a_long_log_shows_its_start_errors_and_end_and_the_model_reads_the_rest(world):
    lines = [f"INFO request {number} ok" for number in range(80_000)]
    lines[30_000], lines[50_000] = "ERROR pool exhausted", "INFO tenant acme moved"
    log = "\n".join([*lines, "ERROR disk full"])

    def read_on(asked):
        offset = int(re.search(r"offset (\d+) to", asked.text)[1])
        calls = [{"offset": offset}, {"find": "Tenant ACME"}, {"offset": len(log)}, {"name": "other.log"}]
        return [use("read_attachment", **{"name": "worker.log"} | call) for call in calls]

    world.model.script = moves(read_on, "The disk is full.")
    world.slack.faults.append(Fault("down", "download"))
    await say(world, DANA, "Look", files=[SlackFile("worker.log", log.encode(), BINARY)])
    shown = files(world.model.asked[0])["worker.log"]
    assert len(shown) <= limits.FILE_CHARS
    assert shown.startswith(lines[0]) and "\nERROR pool exhausted\n" in shown and shown.endswith("\nERROR disk full")
    onwards, found, past, unknown = results(world)
    first = int(re.search(r"Left out: lines (\d+)", shown)[1]) - 1
    assert f"{lines[first - 1]}\n[Left out" in shown and "]\n" + "\n".join(lines[first : first + 400]) in onwards
    assert "to 50,000, offset" in found and "\nINFO tenant acme moved\n" in found
    assert (past, unknown) == (f"The file ends at offset {len(log)}.", "Name one of: worker.log.")
    assert world.slack.posts[0].readable == "The disk is full."


async def test_files_of_one_name_are_told_apart_and_the_asker_hears_why_one_was_not_read(world):
    shots = [SlackFile("image.png", png(str(number)), "image/png") for number in range(5)]
    huge = SlackFile("huge.png", png("x" * limits.IMAGE_BYTES), "image/png")
    world.model.script = moves(use("read_attachment", name="image.png (4)"), "Seen.")
    await say(world, DANA, "Look", files=[*shots[:3], huge, shots[3]])
    assert (images(world.model.asked[0]), images(world.model.asked[1])) == (list("012"), list("0123"))
    assert (
        world.slack.posts[0]
        .readable.strip("_")
        .endswith("I could not read huge.png. The file is over 3,750,000 bytes: send the part that matters.")
    )
    assert not world.model.refusals


async def test_earlier_and_forwarded_files_reach_the_model(world):
    root = await say(world, MARCUS, "checkout is down", ENGINEERING, files=[SlackFile("trace.txt", b"KeyError: cart")])
    later = [SlackFile("shot.png", png("shot"), "image/png"), SlackFile("dump.zip", NOISE)]
    await say(world, LI, "", ENGINEERING, root.ts, files=later)
    for number in range(13):
        await world.slack.say(LI, f"chatter {number}", ENGINEERING, root.ts)
    await world.settled()
    elsewhere = await say(world, LI, "slow here", SUPPORT, files=[SlackFile("slow.log", b"took 9 s")])
    forward = {"is_share": True, "author_name": "Li", "text": "slow here", "files": elsewhere.extra["files"]}
    await say(world, MARCUS, "@Relay what does the trace say?", ENGINEERING, root.ts, attachments=[forward])
    [asked] = world.model.asked
    assert asked.events[0]["text"].endswith("say?\nForwarded from Li:\n> slow here\n> (Attached: slow.log)")
    assert '"who":"marcus","text":"checkout is down","files":["trace.txt"]' in asked.desk
    assert (files(asked)["trace.txt"], files(asked)["slow.log"], images(asked)) == (
        "KeyError: cart",
        "took 9 s",
        ["shot"],
    )
    await say(world, MARCUS, "@Relay and now?", ENGINEERING, root.ts)
    assert files(world.model.asked[-1])["trace.txt"] == "KeyError: cart"
    assert ["I could not read dump.zip." in post.readable for post in world.slack.posts] == [True, False]


async def test_a_file_can_be_opened_only_once_its_message_may_be_and_has_been_read(world):
    secret = await say(world, LI, "confidential: pay", ENGINEERING, files=[SlackFile("pay.txt", b"salaries")])
    public = await say(world, LI, "slow", SUPPORT, files=[SlackFile("slow.log", b"took 9 s")])
    reads = [use("read_surface", surface=message.thread) for message in (secret, public)]
    opens = [use("read_attachment", name=name) for name in ("slow.log", "pay.txt")]
    world.model.script = moves([opens[0], *reads, *opens], SILENT)
    await say(world, DANA, "Look around")
    assert results(world)[0] == "No message that you have read has a file."
    assert results(world)[3:] == ["took 9 s", "Name one of: slow.log."]


@pytest.mark.parametrize("app", [False, True])
async def test_linear_s_uploads_are_read_from_the_description_and_the_comment(unstarted, app):
    world, linear = unstarted, unstarted.linear
    user = linear.issues["BG-41"].creator or linear.add_user("Una")
    issue = linear.add_issue("BG", "Broken", f"![](<{linear.upload(png('described'))}>)")
    elsewhere = f"{world.slack.url}/files/F1"
    body = (
        f"@relay ![shot.png]({linear.upload(png('shot'))}?signature=abc) [app\\_1.log]({linear.upload(LINE.encode())})"
        f", [gone.log]({linear.url}/uploads/gone) ![x]({elsewhere}) {linear.url}/graphql?query=x"
    )
    async with world.serving(world.environment(linear_app=app)):
        await linear.comment(user, issue.identifier, body)
        await world.settled()
        [asked] = world.model.asked
        assert asked.events[0]["files"] == ["shot.png", "app_1.log", "gone.log"]
        assert images(asked) == ["shot", "described"]
        assert "login failed password=[redacted" in files(asked)["app_1.log"]
        assert "I could not read gone.log." in linear.posts[-1].body
        assert not world.slack.calls_to("download")


@pytest.mark.parametrize("kind", ["classic", "fine-grained", "public"])
async def test_github_s_attachments_are_read(unstarted, kind):
    async with on_github(unstarted, private=kind != "public") as site, site.serving():
        github, repository = site.github, site.repository
        github.attachments.fine_grained = kind == "fine-grained"
        shot, log = github.upload(repository, png("shot")), github.upload(repository, b"disk full", "ci.log")
        hidden = github.url + github.attachments.add(png("private"), "", private=True)
        pull = await site.open_pull(title="Retry")
        body = f'@{LOGIN} <img width="9" alt="Image" src="{shot}" />\r\n[ci.log]({log})\r\n{hidden}'
        github.comment("mwebb", pull, body)
        await site.settled()
        asked = site.world.model.asked[-1]
        assert images(asked) == (["shot"] if kind == "public" else ["shot", "private"])
        assert files(asked) == ({} if kind == "fine-grained" else {"ci.log": "disk full"})
        assert ("I could not read" in pull.comments[-1].body) is (kind != "classic")
