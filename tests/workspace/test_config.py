import pytest

from relay.core.errors import RelayError
from relay.workspace.config import ActKind, load_config


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "relay.toml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "relay.toml")


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = load(tmp_path, 'admins = ["nora"]\n[approvals.rules]\nclose_issue = "deny"\n')
    assert load(tmp_path, '\ufeff\r\nadmins = "nora"\r\n\r\n[approvals.rules]\r\nclose_issue = "Deny"') == clean
    assert clean.approvals.rule(ActKind.CLOSE_ISSUE) == "deny"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("admin = []", "`admin` is not a setting; did you mean `admins`?"),
        ("[Model]\nname = 'x'", "did you mean `model`?"),
        ("[budget]\ndya = 3", "budget: `dya` is not a setting; did you mean `day`?"),
        ("[[repos]]\nlocaton = '.'", "did you mean `location`?"),
        ("[approvals.rules]\nclose_isue = 'ask'", "did you mean `close_issue`?"),
        ("[model.intents.followup]\nname = 'x'", "did you mean `follow_up`?"),
        ("[slack]\nadmins = ['nora']", "`admins` belongs at the top"),
        ("[log]\ntext_days = 30\nworkspace = 'acme'", "`workspace` belongs at the top"),
        ("[model]\nname = ''", "model.name"),
        ("[budget]\nday = -1", "budget.day"),
        ("[approvals.rules]\nmessage_outsider = 'allow'", "no outsider without approval"),
        ("admins = [", "not valid TOML"),
        ("\nadmins =\xa0[]", "Line 2 has a no-break"),
        ("admins = [\u201cada\u201d]", "Line 1 has curly quotes"),
        ("```toml\nadmins = []\n```", "Line 1 is a Markdown fence"),
        ('[[repos]]\nlocation = "C:\\Users\\ada"', "Line 2 has a Windows path"),
        ('[[repos]]\nlocation = "..\\src\\shop"', "Line 2 has a Windows path"),
        ("[slack]\nwatch = #ops\n", "Line 2 has a # outside quotes"),
        ("[slack]\nwatch = [#ops]\n\n", "Line 2 has a # outside quotes"),
        ("format = 2\nnovelty = true", "Upgrade Relay"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, complaint):
    with pytest.raises(RelayError) as refusal:
        load(tmp_path, text)
    assert complaint in str(refusal.value)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(RelayError, match="Save it as UTF-8"):
        load(tmp_path, "admins = []", "utf-16")
