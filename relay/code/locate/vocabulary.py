"""People describe what they see, and code names how it works. This bridges the two, for everyday ideas."""

import re
from collections import defaultdict
from functools import cache

from relay.code.locate.terms import words, words_of

# These are rare in code, so they would pass for telling words and favour whichever file has the most comments.
SMALL_TALK = words("""
    a about after again all also am an and any are as at be because been before being bug but by can cannot could did
    do does doing for from get got had has have he hello here hi how however if in into is issue it its just like may
    me might more much must my need no not now of on once one only or other our out please problem really same see
    seems she should since so some still such than thanks that the their them then there these they thing think this
    those though to too try us use very want was way we well were what when where whether which while who why will
    with without work would yet you your actual behavior behaviour describe expected reproduce steps
    anymore nobody anybody somebody someone everyone everybody anyone nothing anything everything something hey
    yesterday today ago urgent fine ok okay getting goes going went came comes away every each several lots few many
    most even ever never always instead won don doesn isn aren didn wasn
""")
# Any report may have these, whatever it is about. Now and then one is the point.
COMMONPLACE = words("""
    people customer morning night deploy rollout release upgrade broken fails error minor keeps started back whole right
    over off up down around under old new big small time make take give says tell look
    alert firing critical warning high above below rising rate ratio threshold observed ms returned found during
""")

_TOKEN = re.compile(r"\d+|[A-Za-z]+")

# What people say, then what code calls it.
_RELATED = """
login, signin, sign in, log in, sso, 401: auth login session cookie token oauth
logout, log out, sign out, kicked out: auth logout session cookie token
password, 2fa, mfa: auth credential password
signup, sign up, register, registration: signup register account
403, forbidden, denied, unauthorized, not allowed, someone else: permission authorize policy access role owner
anonymous, guest, visitor, public: anonymous guest public auth share
400, 422, rejected, invalid, bad request: validate schema param request parse
404, not found, broken link: route url path
429, throttled, rate limit, rate limited, rate limiting: limit throttle rate quota
502, 503, 504, times out, timed out, timing out, unreachable: timeout client http connection proxy
304, stale, outdated, out of date: cache etag expire invalidate
301, 302, bounced, redirect: redirect location url
hang, stuck, frozen, freeze, spinner, deadlock: lock wait timeout loading
slow, latency, sluggish, lag, takes longer, cpu: cache query batch loop timeout
memory, oom, leak: cache buffer memory pool
disk: log file storage
boot, startup, start up, comes up, come up, crash loop, crash looping: config main init startup server
install, upgrade, fresh install: migration setup config
yaml, toml, env, environment, settings, preferences, option: config setting option
database, db, sql, column, postgres, mysql, sqlite: sql query migration storage
docker, container, pod: docker dockerfile
background, job, queue, worker, cron, scheduled, nightly: job queue worker task scheduler
api, endpoint, integration, script: api route handler
picture, photo, screenshot, thumbnail, avatar, logo, icon: image img media
video, audio, podcast: media player embed
upload, attach, attachment, drag, drop: upload file attachment
download, export, backup, archive: export download zip
paste, copy: clipboard paste
popup, pop up, dialog, modal, overlay: modal dialog popover menu
dropdown, drop down, menu: menu dropdown select
nav, navigation, sidebar: nav sidebar menu
button, click, tap: button click
keyboard, shortcut, hotkey, pressing, keypress: keyboard key shortcut
swipe, gesture: touch swipe
phone, mobile, tablet, small screen, iphone, android, ios: mobile touch responsive
color, colour, grey, gray, white, black, dark, contrast, font, unreadable: css color theme style
cut off, clipped, truncated, overlap, misaligned, off screen, layout: css overflow width position style
styling, stylesheet, css: css style
scroll, jump: scroll position
headline, heading, caption, subject: title heading
link, address, url: url href link
hostname, domain, subdomain: host domain url
firewall, vpn, proxy: proxy transport
https, certificate, ssl, tls: tls ssl cert
garbled, mangled, gibberish, accents, emoji, unicode, characters: encoding charset utf escape decode
language, translation, translated, untranslated: locale translation lang
date, timezone, time zone, hours, clock, daylight: time date timezone
email, mail, inbox: email mail smtp
notification, notified, badge, alert, mention, unread: notification push unread
offline, online, realtime, real time, live: presence websocket connection
search, find, lookup: search query index
sort, sorted, order: sort order
paging, pagination, next page, load more: pagination offset cursor limit
duplicate, twice, double, repeated: duplicate unique retry idempotent
delete, remove, removal, vanish, disappear, cleanup, cleaned up, purge: delete remove
create, add, making: create add insert
save, edit, change, lost: save update
history, version, undo: history revision version
graph, chart, dashboard, metrics: metric chart
audit, webhook: event webhook audit
pay, payment, charge, billing, invoice, checkout: payment charge invoice billing
price, total, amount, currency, rounding: price amount currency
people, person, member, customer, account, contact: user account
team, organization, organisation, workspace, tenant: team org workspace tenant
doc, document, page, article, post: document page post entry
folder, directory: folder directory dir
plugin, extension, addon, module: plugin extension module
encryption, encrypted, decrypt: encrypt crypto key
admin, administrator, moderator, staff: admin role permission
invite, invitation: invite member
block, ban, mute, suspend, spam: block ban mute suspend
reply, comment, thread, chat, dm: comment reply message thread
favorite, favourite, star, bookmark, pin: favorite star bookmark pin
tag, label, category, hashtag: tag label category
filter, facet: filter query
count, counter, number, badge: count total
import, restore, csv, spreadsheet, excel: import parse csv
print, pdf: pdf print render
preview, embed, markdown, formatting: render preview markdown html
form, field, input, checkbox, textbox, typing: form field input
autocomplete, suggestion, typeahead: suggest autocomplete
tooltip, hover: tooltip hover
toast, banner, confirmation: toast notice flash message
blank, white screen, flicker: render component state
back button, deep link: router history navigate
screen reader, accessibility: aria focus label
calendar, meeting, booking, appointment, reminder: calendar event schedule
map, location, gps: geo location
cart, basket, coupon, discount, refund: cart order discount payment
sync, replica, out of sync: sync replicate
expire, expiry, retention: expire ttl retention
cors, csp, csrf: origin header security
ldap, saml, oidc, okta: auth provider sso
s3, bucket: storage bucket upload
dns, resolve: dns resolve host
ip, ipv6, port: ip address listen
terminal, command line, cli, flag, argument: cli command arg flag
windows, macos, linux: platform os
too large, too big, 413, quota: size limit max
backlog, piling up, consumer: queue consumer batch
exhausted, too many connections: pool connection max
flooded, noisy, verbose: log level debug
"""


def related(text: str) -> dict[str, str]:
    """The code's words for what the text says, each with the first words of the text that bring it in."""
    said, run, table = _TOKEN.findall(text), _stems(text), _table()
    spans = (slice(start, start + length) for start in range(len(run)) for length in (1, 2, 3))
    return dict(reversed([(word, " ".join(said[span])) for span in spans for word in table.get(run[span], ())]))


@cache
def _table() -> dict[tuple[str, ...], list[str]]:
    table: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in _RELATED.strip().splitlines():
        said, _, meant = line.partition(":")
        for phrase in said.split(","):
            table[_stems(phrase)] += meant.split()
    return table


def _stems(text: str) -> tuple[str, ...]:
    return tuple((words_of(word.lower()) or (word.lower(),))[0] for word in _TOKEN.findall(text))
