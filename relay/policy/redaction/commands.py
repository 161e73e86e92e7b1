"""Passwords after a short flag. What `-p` means depends on the program, so each has its own row."""

import re
from collections.abc import Iterator

from relay.policy.redaction.values import Bar, Span, Value, clears, read

# `-p` takes the next word or a glued one, `-p+` only a glued one, and `-u:` a user and a password joined by that sign.
_FLAGS = {
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlbinlog mysqlpump mysqlsh mysqlslap mariadb": "-p+",
    "mariadb-dump mariadb-admin mycli 7z 7za rar unrar": "-p+",
    "redis-cli valkey-cli keydb-cli redis-benchmark": "-a",
    "sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop cqlsh": "-p",
    "cypher-shell twine rabbitmqadmin beeline mydumper useradd usermod unlock-keychain create-keychain": "-p",
    "login": "-p",  # The subcommand of docker, helm, az, oc, cf and many more.
    "psql": "-W+",
    "nodetool plink pscp": "-pw",
    "sqlcmd bcp osql isql tsql ipmitool mosquitto_pub mosquitto_sub zip unzip": "-P",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd vsql": "-w",
    "snmpwalk snmpget snmpset snmpbulkwalk": "-c -A -X",
    "ssh-keygen": "-N -P",
    "nuget openssl": "-k",
    "curl": "-u: --user: -U: --proxy-user:",
    "skopeo podman buildah": "--creds: --src-creds: --dest-creds:",
    "doctl": "-t",
    "gem": "-k --key",
    "keyvault": "--value",
    "http https xh": "-a: --auth:",
    "etcdctl": "--user:",
    "ab": "-A:",
    "smbclient rpcclient": "-U%",
    "lftp": "-u,",
    "gh": "--body -b",
    "ssh scp find grep ps mkdir cp tar git": "",  # They end the reach of a program named earlier on the line.
}
_PROGRAMS = {program: flags.split() for programs, flags in _FLAGS.items() for program in programs.split()}
_ONLY_WITH = {"gh": "secret", "openssl": "enc"}
_FLAG = re.compile(r"""-(?<=[\s"']-)-?[A-Za-z]""")
_WORD = r"""(?:[^\s"'`|;\\]|"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\\(?!\r?\n)|["'])++|\\\r?\n|[\n`|;]"""
_QUOTED = r"""'[^']*+'|"[^"]*+["]"""
_PORTS = r"[\d.]+:\d+(?::\d+)?(?:/\w+)?"


def in_commands(text: str, lower: str) -> Iterator[Span]:
    done = 0
    while flag := _FLAG.search(text, done):
        start = max(done, text.rfind("\n", done, flag.start()) + 1)
        while start > done and text.endswith(("\\\n", "\\\r\n"), done, start):
            start = max(done, text.rfind("\n", done, start - 1) + 1)
        end = re.compile(r"(?<!\\)(?<!\\\r)\n|\Z").search(text, flag.end())
        done = end.end() if end else len(text)
        yield from _in_line(text, start, done)


def _in_line(text: str, start: int, end: int) -> Iterator[Span]:
    flags: list[str] = []
    has_user, done = False, start
    line = text[start:end]
    needed = {program for program, word in _ONLY_WITH.items() if word not in line}
    for word in re.compile(_WORD).finditer(text, start, end):
        spelled = word[0].strip("\"'[],")
        program = spelled.rpartition("/")[2].rpartition("=")[2].lstrip("$(\"'").removesuffix(".exe")
        if word[0] in ("`", "|", ";", "&&", "&amp;&amp;"):
            flags, has_user = [], False
        elif " " in word[0] and re.fullmatch(_QUOTED, word[0]):  # As in `sh -c "mysql -p…"`.
            yield from _in_line(text, word.start() + 1, word.end() - 1)
        elif program in _PROGRAMS and program not in needed and not text.endswith(("-u ", "-h "), 0, word.start()):
            flags = list(_PROGRAMS[program])
        elif spelled.startswith("-") and word.start() >= done:
            has_user = has_user or spelled in ("-u", "-U", "--user", "--username")
            for value, bar in _values(text, word, flags, has_user):
                done = value.after
                if clears(value.text, bar) and not re.fullmatch(_PORTS, value.text):
                    yield value.span("password")


def _values(text: str, word: re.Match[str], flags: list[str], has_user: bool) -> Iterator[tuple[Value, Bar]]:
    spelled = word[0].lstrip("\"'[")
    if "-u:" in flags and re.fullmatch("-[fsSLkvi]+u", spelled):
        spelled = "-u"
    for flag in flags:
        name, mode = (flag[:-1], flag[-1]) if flag[-1] in "+:%," else (flag, "")
        glued = spelled.removeprefix(name).strip("\"',") != ""
        if not spelled.startswith(name) or (glued and name.startswith("--") and spelled[len(name)] != "="):
            continue
        if not (value := _argument(text, word.end() - len(spelled) + len(name) if glued else word.end())):
            return
        if mode in ("", "+"):
            yield value, Bar.CHOSEN if mode and not glued else Bar.LITERAL
        else:
            yield from _after_user(text, value, mode)
        return
    # Any other program that is given a user.
    if has_user and spelled in ("-p", "-P", "-w") and (value := _argument(text, word.end())):
        yield value, Bar.CHOSEN


def _argument(text: str, at: int) -> Value | None:
    gap = re.compile(r"=|(?:[ \t,]|\\\r?\n){0,80}+").match(text, at)
    value = read(text, gap.end()) if gap else None
    return value if value and (value.quoted or not value.text.startswith("-")) else None


def _after_user(text: str, value: Value, sign: str) -> Iterator[tuple[Value, Bar]]:
    user, signed, password = value.text.partition(sign)
    if password:
        yield value._replace(text=password, start=value.start + len(user) + 1), Bar.LITERAL
    elif signed and (quoted := read(text, value.after)):
        yield quoted, Bar.LITERAL
    else:
        yield value._replace(text=user), Bar.RANDOM  # A key in place of the user.
