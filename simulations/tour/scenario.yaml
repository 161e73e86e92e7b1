title: One incident, from the alert to the report
company: ovenlark
pages: pages
start: 2026-04-13
end: Mon 19:30
on_call: [renata, amara]
settings:
  admins: [renata]
  alerts: {channel: '#alerts'}
  github: {repositories: [ovenlark/orders]}
channels:
  - {id: C0ALERTS, name: alerts, members: [renata, piotr, amara, theo]}
metrics:
  - name: orders_refused_per_minute
    labels: {service: orders}
    levels: {Mon 14:00: 0.5, Mon 18:06: 12, Mon 18:41: 0.5}
    noise: 0.15

chapters:
  - title: The alert
    since: Mon 18:00
    until: Mon 18:12
    caption: >-
      Cafés use Ovenlark to order tomorrow's bread. On Monday afternoon a deploy goes out, and eight minutes later an
      alert fires. Both reach Relay.
    suggests: Why are orders refused before the cutoff hour?
  - title: The suspect
    until: Mon 18:14
    caption: >-
      Before the model is asked, code reads the alert's graph and ranks the deploy's commits. Relay checks the likeliest
      in the source, and calls whoever is on call.
    shows: incident
    suggests: Where is the bakery's time zone used for the cutoff hour?
  - title: The channel
    until: Mon 18:25
    caption: >-
      One sentence declares it. Code makes the channel, the Linear issue and a status message that keeps itself current.
      Relay notes two promises: Renata's, and its own.
    shows: incident
    suggests: /relay status
  - title: The chase
    until: Mon 18:34
    caption: >-
      Fifteen minutes pass with no revert, so Relay nudges Renata, once. When her pull request appears, it ticks the
      promise off and says nothing.
    shows: board
    suggests: /relay list
  - title: The fix goes live
    until: Mon 19:00
    caption: >-
      Merged is not live, and live is not fixed. Relay finds the revert in a deploy, waits for the graph to come back,
      and only then tells Theo.
    shows: incident
    suggests: /relay status
  - title: The post-mortem
    until: Mon 19:15
    caption: >-
      Code drafts the timeline from the record, and the model adds why it happened. The action item becomes a Linear
      issue, chased until it is done.
    shows: postmortem
  - title: The report
    until: Mon 19:30
    caption: >-
      Nobody filled in a form, yet the incident is in the report with its times. It is the second that time zones have
      caused.
    shows: report

steps:
  - {id: earlier-deploy, at: Mon 07:00, who: piotr, do: deploy, service: orders, revision: HEAD~3, summary: Refuse half a loaf}
  - {id: deploy, at: Mon 18:04, who: renata, do: deploy, service: orders, summary: Minimum orders and two small changes}

  - id: alert
    at: Mon 18:12
    do: alerts
    firing:
      - name: CafesCannotOrder
        summary: Orders for tomorrow are refused before the cutoff hour in the bakery's time zone
        query: orders_refused_per_minute > 3
        labels: {service: orders, severity: critical}
    checks:
      - {name: Opens a task, expect: new_task}
      - {name: 'Cites the clock in the cutoff, having read it', expect: cites, file: src/cutoff.js, lines: [3, 15]}
      - {name: Explains that the cutoff has lost its time zone, expect: says, to: '#alerts', has: ['\bUTC\b', 'zone|local time']}
      - {name: Calls whoever is on call and leaves the author his evening, expect: tells, must: [renata], may: [theo]}

  - id: declare
    at: Mon 18:15
    who: renata
    do: reply
    to: alert
    text: It's real, cafés are calling. SEV2, I'll lead. I'll have a revert up in 15 minutes.
    checks:
      - {name: Declares a SEV2 that renata leads, expect: incident, severity: sev2, commander: renata}
      - {name: Puts a status in a channel of its own, expect: status, channel: &room made by declare, has: SEV2}
      - {name: Holds renata to the revert, expect: commitments, owner: renata, about: revert, due: Mon 18:30, state: open}

  - id: waiting
    at: Mon 18:20
    who: theo
    channel: *room
    text: '@Relay I''m on the phones and won''t be reading here. DM me when cafés can order again.'
    checks:
      - {name: Holds itself to telling theo, expect: commitments, owner: Relay, about: 'theo|caf[eé]', state: open}

  - {id: excuse, at: Mon 18:31, who: renata, do: reply, text: 'Sorry, a bakery rang. Two minutes.'}

  - id: revert
    at: Mon 18:33
    who: renata
    do: open_pull
    title: Read the cutoff on the bakery's clock again
    description: For OV-64.
    edit:
      - path: src/cutoff.js
        before: |2
            return { day: now.toISOString().slice(0, 10), hour: now.getUTCHours() };
        after: |2
            const format = new Intl.DateTimeFormat("sv-SE", { timeZone: bakery.zone, dateStyle: "short", timeStyle: "short" });
            const [day, time] = format.format(now).split(" ");
            return { day, hour: Number(time.slice(0, 2)) };
    checks:
      - {name: Finds the incident from the issue that it names, expect: routed, step: alert}
      - {name: Counts the promise as kept, expect: commitments, owner: renata, about: revert, state: kept}

  - {id: merge, at: Mon 18:36, who: renata, do: on_pull, pull: revert, merge: true}

  - id: live
    at: Mon 18:40
    who: renata
    do: deploy
    service: orders
    summary: Revert the cutoff's clock
    checks:
      - {name: Does not take deployed for proven, expect: incident, step: alert, not_yet: [mitigated]}

  - {id: cleared, at: Mon 18:47, do: alerts, resolve: alert}

  - id: resolve
    at: Mon 19:10
    who: renata
    channel: *room
    text: '@Relay the cafés have all reordered, so resolve it. I''ll add a test for the cutoff across time zones by Friday.'
    checks:
      - {name: Resolves it, expect: incident, step: alert, resolved: Mon 19:10}
      - {name: Drafts a post-mortem with the cause, expect: records, titled: 'post-?mortem', has: 'zone'}
      - {name: Files the action item, expect: issue, titled: test, assignee: renata}

checks:
  - {name: Nudges renata once when the revert is late, expect: count, to: renata, unprompted: true, since: Mon 18:30, until: Mon 18:32, at_least: 1, at_most: 1}
  - {name: Tells theo once the graph is back, expect: says, to: theo, since: Mon 18:41, has: 'again'}
  - {name: Records when it began and when it was mitigated, expect: incident, step: alert, started: [Mon 18:04, Mon 18:06], mitigated: [Mon 18:40, Mon 18:50]}
  - {name: Finishes every turn, expect: finishes}
