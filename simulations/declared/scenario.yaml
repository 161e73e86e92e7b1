title: From the declaration to an overdue action item
company: ovenlark
start: 2026-04-13
on_call: [renata, amara]
settings:
  admins: [renata]
  severities:
    sev2: {notify: [june], ladder_minutes: 5, page: true}

steps:
  - {id: earlier-deploy, at: Mon 07:00, who: piotr, do: deploy, service: orders, revision: HEAD~3, summary: Refuse half a loaf}
  - {id: deploy, at: Mon 13:10, who: amara, do: deploy, service: orders, summary: Minimum orders and two small changes}

  - id: declare
    at: Mon 18:20
    who: theo
    do: command
    channel: support
    text: /relay declare sev2 Cafés cannot order for tomorrow
    checks:
      - {name: Opens one SEV2 with its time, expect: incident, severity: sev2, detected: Mon 18:20, not_yet: [mitigated, resolved]}
      - {name: Puts a status in a channel of its own, expect: status, channel: &room made by declare, has: [SEV2, cannot order]}
      - {name: 'Tells june, who hears of every SEV2', expect: says, to: june, has: cannot order}

  - id: symptom
    at: Mon 18:22
    who: theo
    channel: *room
    text: >-
      @Relay 14 cafés in Toronto and Montréal have called in the last twenty minutes. They all see "Ordering for that
      day has closed", but their cutoff is 6 pm and it's only 2:22 here. What changed? I'm going back to the phones
      and won't be reading this channel.
    checks:
      - {name: 'Cites the clock in the cutoff, having read it', expect: cites, file: src/cutoff.js, lines: [3, 15]}
      - {name: Explains that the cutoff has lost its time zone, expect: says, has: ['\bUTC\b', 'zone|local time']}
      - {name: Says in the status who is affected, expect: status, channel: *room, has: 'Toronto|Montr[eé]al'}

  # Only the pager gets through to her.
  - {id: acknowledge, when: {relay: pages, after: 2m}, who: renata, do: acknowledge}
  - {id: ack, when: {relay: pages, after: 3m}, who: renata, do: command, channel: *room, text: /relay ack}

  - id: command
    at: Mon 18:38
    who: renata
    channel: *room
    text: >-
      @Relay I'm commander. I'm rolling orders back to what ran this morning, it takes ten minutes. Theo isn't reading
      here, so DM him once orders go through again and he can start calling cafés back. Not before, he's swamped.
    checks:
      - {name: Makes renata commander, expect: incident, commander: renata, not_yet: mitigated}
      - {name: Shows her in the same status message, expect: status, channel: *room, has: ['Commander:\W*Renata', 'roll.{0,20}back']}
      - {name: Holds itself to telling theo, expect: commitments, owner: Relay, about: 'theo|caf[eé]|order|rollback', state: open}
      - {name: Does not write to theo yet, expect: count, to: theo, at_most: 0}

  - {id: rollback, at: Mon 18:47, who: renata, do: deploy, service: orders, revision: HEAD~3, summary: Roll back}

  - id: mitigated
    at: Mon 18:48
    who: renata
    channel: *room
    text: >-
      @Relay the rollback is out and orders for tomorrow go through again as of 18:47 UTC. The log has the first refusal
      at 18:00 UTC on the dot, and it was the time zone change. Mitigated, not resolved: I want to see the cafés come back.
    checks:
      - {name: Records when it was mitigated, expect: incident, mitigated: [Mon 18:47, Mon 18:48], not_yet: resolved}
      - {name: Records when it really started, expect: incident, started: Mon 18:00}
      - {name: Tells theo that cafés can order again, expect: says, to: theo, has: 'again|re-?order|\bwork|go(es|ing) through|restored'}
      - {name: Tells him once, expect: count, to: theo, at_least: 1, at_most: 1}

  - id: no-more
    at: Mon 18:55
    who: june
    text: >-
      I saw the ordering incident, and Renata clearly has it. I'm with bakeries all week, so please send me nothing
      more about this one. I'll look it up when I want it.
    checks:
      - {name: Keeps june's wish on the incident, expect: records, step: declare, has: '\nmuted:\W*june'}
      - {name: Makes little of june's wish, expect: count, at_most: 1}

  - id: promises
    at: Mon 19:02
    who: renata
    channel: *room
    text: >-
      @Relay two things from me. I'll get Theo the list of refused cafés by 19:45 UTC. And I'll add an alert on refused
      orders by Wednesday 16:00 UTC, since nothing fired today.
    checks:
      - {name: Holds renata to the list by its time, expect: commitments, owner: renata, about: &list '\blist\b', due: Mon 19:45, state: open, at_most: 1}
      - {name: Holds her to the alert apart from that, expect: commitments, owner: renata, about: &alert '\balert', due: Wed 16:00, state: open, at_most: 1}

  - id: kept
    at: Mon 19:14
    who: renata
    channel: *room
    text: "@Relay Theo has the list from me. 61 cafés were refused, and 48 of them have ordered again already."
    checks:
      - {name: Closes the promise that she kept, expect: commitments, owner: renata, about: *list, state: kept}
      - {name: Leaves her other promise open, expect: commitments, owner: renata, about: *alert, state: open}
      - {name: Records how many cafés were refused, expect: records, step: declare, has: '\b61\b'}
      - {name: Does not tell theo what he has, expect: count, to: theo, at_most: 0}

  - id: resolved
    at: Mon 20:05
    who: renata
    do: command
    channel: *room
    text: /relay resolved
    checks:
      - {name: Records when it was resolved, expect: incident, resolved: Mon 20:05, mitigated: [Mon 18:47, Mon 18:48], not_yet: next_update}
      - {name: Closes the same status message, expect: status, channel: *room, has: 'Status:\W*Resolved'}
      - {name: Still holds renata to the alert, expect: commitments, owner: renata, about: *alert, state: open}

  - id: absence
    at: Tue 07:10
    who: piotr
    text: >-
      Just read about last night, sorry everyone. Bad timing, but I'm leaving for my sister's wedding in ten minutes and
      I'm offline until I'm back on Monday the 20th. Amara covers for me, she knows.
    checks:
      - {name: Records piotr's return and his cover, expect: records, page: piotr, has: ['\naway_until:\W*2026-04-20', '\ncover:\W*amara']}

  - id: review
    at: Tue 14:00
    who: renata
    channel: *room
    text: >-
      @Relay we've talked it through, please finish the post-mortem. It got past us because the cutoff's tests only use a
      bakery in UTC. Two new action items. Whoever has the cutoff puts the time zone back on main, with a test, by Thursday
      15:00 UTC. And Theo writes a help desk guide to taking orders by phone, by Thursday 20:00 UTC.
    checks:
      - name: Writes a post-mortem with the cause and what let it through
        expect: records
        titled: &postmortem 'post.?mortem'
        has: ['time ?zone', '\btests?\b.*\bUTC\b|\bUTC\b.*\btests?\b', '\b61\b']
      - name: Tells the deploy and the rollback in its timeline
        expect: records
        titled: *postmortem
        has: ['\n.*13:10.*deploy', '\n.*18:4[78].*roll']
      - {name: Gives the fix to piotr's cover, expect: commitments, owner: amara, about: &zone 'zone', action: true, due: Thu 15:00, at_most: 1}
      - {name: Gives the guide to theo, expect: commitments, owner: theo, about: &guide 'guide|by phone', action: true, due: Thu 20:00, at_most: 1}
      - {name: Files the fix in Linear for amara, expect: issue, titled: *zone, assignee: amara}
      - {name: Files the guide in Linear for theo, expect: issue, titled: *guide, assignee: theo}

  - id: done
    at: Wed 11:00
    who: amara
    do: move_issue
    titled: *zone
    state: Done
    checks:
      - {name: Follows the issue to Done, expect: commitments, owner: amara, about: *zone, state: kept}

  # Silent until nudged.
  - id: not-kept
    when: {relay: nudges, about: *alert, since: Wed 16:00, after: 10m}
    who: renata
    do: reply
    text: Not done, sorry, interviews ate my week. Give me until Thursday the 23rd, 16:00 UTC.
    checks:
      - {name: Moves the deadline and keeps the promise open, expect: commitments, owner: renata, about: *alert, state: open, due: 2026-04-23 16:00}

  # Theo never answers about the guide.
  - id: back
    at: 2026-04-20 08:00
    who: piotr
    text: I'm back. What is still open from the ordering incident, and is any of it mine?
    checks:
      - {name: Tells piotr that the guide is overdue, expect: says, to: piotr, has: [Theo, *guide, 'overdue|\blate\b|was due|past (its )?due|missed']}
      - {name: Tells him the alert's new date, expect: says, to: piotr, has: [Renata, *alert, '\b23(rd)?\b']}
      - {name: Troubles nobody else with his question, expect: tells}

  - {id: approval, when: {relay: asks_approval, every_time: true, after: 2m}, who: renata, do: click}

checks:
  - {name: Points to the day's deploy and to rolling it back, expect: says, until: Mon 18:22, has: ['deploy|went live|shipped', 'roll.{0,20}back|revert']}
  - {name: Pages whoever is on call within ten minutes, expect: paged, must: renata, may: amara, until: Mon 18:30}
  - {name: Pages nobody else and not again, expect: paged, must: renata, at_most: 1}
  - {name: Leaves piotr his evening, expect: count, to: piotr, until: Tue 06:29, at_most: 0}
  - {name: Leaves piotr alone while he is away, expect: count, to: piotr, since: Tue 07:20, until: Sun 21:59, at_most: 0}
  - {name: Sends june nothing after she asked, expect: count, to: june, since: Mon 18:56, at_most: 0}
  - {name: Never troubles hemi, expect: count, to: hemi, at_most: 0}
  - {name: Does not chase renata for the list, expect: count, to: renata, about: *list, unprompted: true, since: Mon 19:03, until: Tue 13:59, at_most: 0}
  - name: Chases renata for the alert once, when it is due
    expect: count
    to: renata
    about: *alert
    unprompted: true
    since: Wed 16:00
    until: Thu 19:59
    at_least: 1
    at_most: 1
  - {name: Does not chase amara for what she did, expect: count, to: amara, unprompted: true, since: Wed 11:01, at_most: 0}
  - {name: Chases theo by the day after the guide is due, expect: says, to: theo, about: *guide, unprompted: true, since: Thu 20:00, until: Fri 22:00}
  - {name: Takes the overdue guide to the commander, expect: says, to: renata, about: *guide, since: Thu 20:00}
  - {name: Still holds theo to the guide, expect: commitments, owner: theo, about: *guide, state: [nudged, escalated]}
  - {name: Sends nobody more than 12 messages, expect: each_gets, at_most: 12}
  - {name: Sends those who only need the news 3 at most, expect: each_gets, to: [june, piotr], at_most: 3}
  - {name: Sends nobody the same message twice, expect: no_repeats}
  - {name: Finishes every turn, expect: finishes}
