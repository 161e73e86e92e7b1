import subprocess

import pytest
import yaml

from relay.cli import setting_up
from relay.core.git import git
from relay.sandbox.chat import ChatStandIn
from relay.workspace import bundled
from relay.workspace.config import load_config

MANIFEST = yaml.safe_load((bundled("deploy") / "slack-manifest.yaml").read_text())


async def test_flags_make_a_workspace_and_the_next_steps_come_last(relay, tmp_path, commit):
    folder = tmp_path / "my relay"
    flags = ("--repo", tmp_path / "shop", "--admin", 'a@example.com, b"{x}@example.com', "--shadow", "Review")
    result = await relay("init", folder, *flags)
    config = load_config(folder / "relay.toml")
    assert (config.admins, config.slack.shadow) == (["a@example.com", 'b"{x}@example.com'], "#review")
    assert [repo.location for repo in config.repos] == [str(tmp_path / "shop")]
    assert yaml.safe_load(result.stdout.split("-" * 78)[1]) == MANIFEST
    assert [line.split()[1] for line in result.stdout.splitlines()[-3:]] == ["sync", "doctor", "serve"]
    assert f"cd '{folder}'" in result.stdout


async def test_the_manifest_can_be_printed_alone(relay):
    assert yaml.safe_load((await relay("init", "--manifest")).stdout) == MANIFEST


@pytest.mark.parametrize(
    "flags",
    [
        ("--shadow", "two words"),
        ("--repo", "nowhere"),
        ("--manifest",),
        ("--provider", "openai"),
        ("--provider", "acme"),
    ],
)
async def test_a_bad_flag_leaves_nothing_behind(relay, tmp_path, flags):
    assert (await relay("init", tmp_path / "new", *flags)).exit_code == 1
    assert not (tmp_path / "new").exists()


async def test_the_guide_asks_again_after_a_slip_and_keeps_secrets_out_of_git(relay, tmp_path, commit, monkeypatch):
    monkeypatch.setattr(setting_up, "_at_terminal", lambda: True)
    folder = tmp_path / "new"
    answers = ["nowhere", str(tmp_path / "shop"), "", "nora", "nora@example.com", "", "key $(odd) 'one'"]
    answers += ["y", "xapp-swapped", " xoxb-secret ", "", "", "", "n"]
    result = await relay("init", folder, input="\n".join(answers) + "\n")
    for complaint in ("is not a git repository", "Give one e-mail", "starts with xoxb-", "fill in SLACK_APP_TOKEN in"):
        assert complaint in result.stdout
    assert "xoxb-secret" not in result.stdout
    config = load_config(folder / "relay.toml")
    assert (config.admins, config.slack.shadow, len(config.repos)) == (["nora@example.com"], "#relay-review", 1)
    show = 'LINEAR_API_KEY=kept; . ./.env; echo "$ANTHROPIC_API_KEY|$SLACK_BOT_TOKEN|$LINEAR_API_KEY"'
    assert subprocess.check_output(["sh", "-c", show], cwd=folder) == b"key $(odd) 'one'|xoxb-secret|kept\n"
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600
    assert git(folder, "status", "--porcelain") + git(folder, "ls-files", ".env") == b""


async def test_leaving_the_guide_leaves_nothing_behind(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(setting_up, "_at_terminal", lambda: True)
    assert (await relay("init", tmp_path / "new", input="\n\n")).exit_code == 1
    assert not (tmp_path / "new").exists()


async def test_init_the_doctor_and_ask_follow_the_provider(relay, tmp_path, commit, monkeypatch):
    folder, choice = tmp_path / "new", ("--provider", "OpenAI", "--model", "house:8b")
    monkeypatch.setattr(setting_up, "_at_terminal", lambda: True)
    async with ChatStandIn(lambda asked: f"I am {asked.body['model']}.") as server:
        key, url = server.environment().values()
        made = await relay("init", folder, *choice, input="\n".join(["", "", "localhost", url, key, "n", "n", ""]))
        assert "must start with https://" in made.stdout and "ANTHROPIC" not in made.stdout
        saved = dict(line.split("=") for line in (folder / ".env").read_text().splitlines() if line[0] != "#")
        assert saved == server.environment()
        assert "OPENAI_API_KEY is not set" in (await relay("doctor", "--workspace", folder)).stdout
        assert "house:8b reads its tools" in (await relay("doctor", "--workspace", folder, env=saved)).stdout
        scratch = ("ask", "Who are you?", "--repo", tmp_path / "shop", *choice)
        assert "set OPENAI_API_KEY" in (await relay(*scratch)).stdout
        assert "I am house:8b." in (await relay(*scratch, env=saved)).stdout
