"""The report as one HTML page, with no script and nothing to fetch."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

from relay.sandbox.scenario.report import Rate, Report, Run, Spoken, dollars, percent
from relay.sandbox.scenario.screen import INLINE
from relay.sandbox.scenario.transcript import RELAY

_TAGS = {"code": "code", "bold": "b", "italic": "i"}
_STYLE = """
:root { color-scheme: light dark; --dim: light-dark(#5b6470, #9aa4b0); --line: light-dark(#dde1e6, #363c44);
  --good: light-dark(#176c3a, #62d08e); --bad: light-dark(#b3261e, #ff8f87); --relay: light-dark(#6b3fc4, #bda4ff) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 54rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } .dim, th { color: var(--dim) }
.good { color: var(--good) } .bad { color: var(--bad) }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: .6rem }
.figures div { border: 1px solid var(--line); border-radius: 8px; padding: .6rem .9rem }
.figures b { display: block; font-size: 1.4rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid var(--line); vertical-align: top }
.numbers :is(th, td):nth-child(n + 4) { text-align: right; font-variant-numeric: tabular-nums }
td:first-child { white-space: nowrap } td:last-child { overflow-wrap: anywhere }
details { border-bottom: 1px solid var(--line); padding: .4rem 0 } summary { cursor: pointer }
ul { list-style: none; margin: .3rem 0; padding-left: 1.1rem }
.said { border-left: 3px solid var(--line); padding-left: .8rem; margin: .9rem 0 }
.said.relay { border-color: var(--relay); margin-left: 1.5rem } p.work { margin-left: 2.5rem; font-size: .9em }
.said p { white-space: pre-wrap; overflow-wrap: anywhere; margin: .1rem 0 }
"""


def as_html(report: Report) -> str:
    figures = (f"<div>{escape(label)}<b>{escape(value)}</b></div>" for label, value in report.figures().items())
    failed = [(percent(c.pass_rate), c.step, c.name, c.problem) for c in report.checks if c.pass_rate < 1]
    changes = [(percent(c.before), percent(c.after), c.step, c.name) for c in report.changes or ()]
    models = ", ".join(sorted({model for run in report.runs for model in run.models}))
    origin = f"{report.made.capitalize()}. {report.method}" + ("" if report.tokens_estimated else f" ({models})")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(report.scenario)}</title><style>{_STYLE}</style>",
        f'<h1>{escape(report.scenario)}</h1><p class="dim">{escape(origin)}</p>',
        f'<div class="figures">{"".join(figures)}</div>',
    ]
    if report.changes is not None:
        parts += ["<h2>Since the earlier report</h2>", _table(("Before", "Now", "Step", "Check"), changes)]
    if failed:
        parts += ["<h2>What failed</h2>", _table(("Passed", "Step", "Check", "What happened"), failed)]
    parts += [
        "<h2>Checks</h2>",
        *(_step(step, list(rates)) for step, rates in groupby(report.checks, lambda c: c.step)),
        "<h2>Messages that each person got</h2>",
        _table(("Person", "Messages"), report.received().items()),
    ]
    for number, run in enumerate(report.runs, 1):
        parts += _run(run, f", run {number}" if len(report.runs) > 1 else "", estimated=report.tokens_estimated)
    return "\n".join(parts) + "\n"


def _step(step: str, rates: list[Rate]) -> str:
    passed = sum(rate.pass_rate == 1 for rate in rates)
    rows = (
        f'<li class="bad">✗ {escape(rate.name)}'
        if rate.problem
        else f'<li><span class="good">✓</span> {escape(rate.name)}'
        for rate in rates
    )
    score = f'<span class="{"good" if passed == len(rates) else "bad"}">{passed} of {len(rates)}</span>'
    return f"<details><summary><b>{escape(step)}</b> {score}</summary><ul>{''.join(rows)}</ul></details>"


def _run(run: Run, which: str, *, estimated: bool) -> list[str]:
    rows = [
        (
            *(event.at, event.step or event.intent, event.outcome),
            *(f"{count:,}" for count in (event.model_calls, event.input_tokens, event.output_tokens)),
            *(dollars(event.cost), f"{event.seconds:.1f}"),
        )
        for event in run.events
    ]
    return [
        f"<h2>Events{which}</h2>",
        '<p class="dim">Tokens and cost are estimates: no provider counted them.</p>' * estimated,
        _table(("Time", "Event", "Outcome", "Calls", "Tokens in", "Tokens out", "Cost", "Seconds"), rows, "numbers"),
        f"<h2>Conversation{which}</h2>",
        *map(_spoken, run.transcript),
    ]


def _spoken(entry: Spoken) -> str:
    if not entry.who:
        return f'<p class="dim work">{escape(entry.text)}</p>'
    heading = f'<b>{escape(entry.who)}</b> <span class="dim">{escape(entry.at)} · {escape(entry.where)}</span>'
    return f'<div class="said{" relay" * (entry.who == RELAY)}">{heading}<p>{_inline(escape(entry.text))}</p></div>'


def _inline(escaped: str) -> str:
    def tagged(found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        return f"<{_TAGS[kind]}>{found[kind]}</{_TAGS[kind]}>"

    return INLINE.sub(tagged, escaped)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> str:
    head = "".join(f"<th>{header}</th>" for header in headers)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return (
        f'<div class="scroll"><table class="{style}"><tr>{head}</tr>{body}</table></div>' if body else "<p>Nothing.</p>"
    )
