import pytest

from relay.app.serving import serving
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.statuspage import StatuspageStandIn
from relay.sandbox.telemetry import LokiStandIn, PrometheusStandIn, SentryStandIn
from relay.workspace.environment import Environment

SETTINGS = """
admins = ["nora@example.com"]
[slack]
watch = ["#alerts"]
shadow = "C0REVIEW"
team_channels = ["#Leads"]
[linear]
team = "backend"
[[repos]]
location = "../shop"
"""


@pytest.fixture
def doctor(relay, team):
    team.workspace.config.write_text(SETTINGS)
    (team.pages / "nora.md").write_text("---\nemail: nora@example.com\n---\n")
    team.slack.add_channel("C0ALERTS", "alerts")
    team.slack.add_channel("C0REVIEW", "review")
    team.slack.add_channel("C0LEADS", "leads", private=True)
    return lambda *flags, **changes: relay(
        "doctor", "--workspace", team.workspace.root, *flags, env=team.variables | changes
    )


def assert_failures(result, *expected):
    failures = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert (result.exit_code, len(failures)) == (1, len(expected)), result.stdout
    for line, words in zip(failures, expected, strict=True):
        assert words in line


async def test_all_is_well_beside_a_running_server_for_one_token(team, doctor, clock):
    async with serving(team.workspace, Environment(team.variables), clock, "127.0.0.1", 0):
        result = await doctor()
    assert result.exit_code == 0, result.stdout
    assert {line.split()[0] for line in result.stdout.splitlines()[:-2]} == {"ok"}
    assert "journal is sound" in result.stdout
    assert [asked.body["max_tokens"] for asked in team.model.asked] == [1]
    assert team.slack.posts == team.linear.posts == []


async def test_each_failure_is_found_in_one_run_with_its_fix(team, doctor):
    settings = SETTINGS.replace("nora@example.com", "norra").replace("backend", "OPS").replace("shop", "gone")
    team.workspace.config.write_text(settings)
    team.workspace.state.mkdir(exist_ok=True)
    team.workspace.journal.write_text("Not a database. " * 20)
    (team.pages / "owner.md").write_text("---\nemail: relay@example.com\n---\n[[nobody]]")
    team.slack.scopes -= {"files:read", "im:write"}
    team.slack.add_channel("C0ALERTS", "alerts", with_relay=False)
    team.slack.workspace.channels["C0REVIEW"].archived = True
    team.slack.add_channel("C0LEADS", "leads", private=True, with_relay=False)
    assert_failures(
        await doctor(ANTHROPIC_API_KEY="wrong", SLACK_APP_TOKEN="xapp-wrong"),
        "`relay repair`",
        "`relay check`",
        "Did you mean nora?",
        "check ANTHROPIC_API_KEY",
        "lacks the scopes files:read, im:write",
        "rejected SLACK_APP_TOKEN",
        "not in #alerts (slack.watch)",
        "not in C0REVIEW (slack.shadow), or it is archived",
        "invite Relay if it is private",
        "Give Relay its own",
        "Set `linear.team` to one of BG",
        "gone: Could not fetch",
    )


async def test_missing_and_half_set_secrets_are_named(doctor):
    result = await doctor(ANTHROPIC_API_KEY=None, SLACK_APP_TOKEN=None, LINEAR_API_KEY="lin_api_wrong")
    assert_failures(result, "ANTHROPIC_API_KEY is not set", "half set up", "refused LINEAR_API_KEY")


async def test_a_misspelt_setting_is_named_with_the_nearest(team, doctor):
    team.workspace.config.write_text("[slack]\nwtach = []")
    assert_failures(await doctor(), "did you mean `watch`?")


async def test_a_report_has_no_secret_and_no_page_text(team, doctor):
    (team.pages / "owner.md").write_text("[[acme-lawsuit]]")
    team.workspace.config.write_text(f'admins = ["{team.variables["SLACK_BOT_TOKEN"]}"]')
    plain, report = (await doctor()).stdout, (await doctor("--report")).stdout
    assert "acme-lawsuit" in plain and "acme-lawsuit" not in report
    assert "relay-teammate" in report and "Set: ANTHROPIC_API_KEY, SLACK_BOT_TOKEN" in report
    assert [secret for secret in Environment(team.variables).secrets if secret in plain + report] == []


async def test_the_optional_services_are_checked_when_they_are_set_up(team, doctor):
    dead = '[[mcp]]\nname = "logs"\ncommand = ["false"]\ntools = ["search"]\n'
    team.workspace.config.write_text(f'{SETTINGS}[github]\nrepositories = "acme/shop"\n{dead}')
    async with PagerDutyStandIn() as pagerduty:
        result = await doctor(RELAY_ALERT_TOKEN="a-token", PAGERDUTY_API_KEY="wrong", PAGERDUTY_API_URL=pagerduty.url)
    assert_failures(result, "GITHUB_WEBHOOK_SECRET", "alerts.channel", "PAGERDUTY_API_KEY", "logs")


async def test_an_app_without_the_scopes_for_declaring_is_told_what_it_misses(team, doctor):
    team.slack.scopes -= {"commands", "channels:manage", "groups:write", "pins:write"}
    result = await doctor()
    shown = " ".join(result.stdout.split())
    assert result.exit_code == 0
    assert "Without commands, there is no /relay" in shown and "a thread in place of a channel" in shown


async def test_each_monitoring_system_is_called_and_charts_need_no_scope(team, doctor):
    team.slack.scopes.remove("files:write")
    async with PrometheusStandIn() as prometheus, LokiStandIn(tenant="shop") as loki, SentryStandIn() as sentry:
        variables = prometheus.environment() | loki.environment() | sentry.environment()
        result = await doctor(**variables)
        assert result.exit_code == 0, result.stdout
        assert all(f"{name} answers." in result.stdout for name in ("Prometheus", "Loki", "Sentry"))
        assert_failures(await doctor(**variables | {"LOKI_TENANT": "", "SENTRY_ORG": "x"}), "LOKI_TENANT", "SENTRY_ORG")
    assert_failures(await doctor(LOKI_TOKEN="a-token"), "also set LOKI_URL")


async def test_the_status_page_is_named_and_a_wrong_key_is_found(doctor, clock):
    async with StatuspageStandIn(clock) as page:
        assert f"can read the page “{page.name}”" in (await doctor(**page.environment())).stdout
        assert_failures(await doctor(**page.environment() | {"STATUSPAGE_API_KEY": "wrong"}), "STATUSPAGE_API_KEY")
        assert not page.incidents
