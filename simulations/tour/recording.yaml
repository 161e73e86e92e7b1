made: scripted
method: The model's turns were written for the tour, from what the real tools returned.
turns:
- event: Mon 2026-04-13 18:12 alert on alert:alertmanager:9f330dd9ecc8b550
  moves:
  - calls:
    - tool: read_code
      input:
        path: src/cutoff.js
    - tool: read_code
      input:
        path: data/bakeries.json
  - calls:
    - tool: create_page
      input:
        reason: Orders are being refused
        kind: task
        name: orders-refused
        title: Cafés cannot order for tomorrow
        covers:
        - orders/CafesCannotOrder
        body: |
          ## Now
          Refused orders rose 24× just after a deploy. [[renata]] is asked to confirm it.

          ## People
          - [[renata]](on call)
          - [[piotr]](owns the cutoff; off work)
    - tool: record_theory
      input:
        reason: The diff and the graph agree
        task: orders-refused
        status: suspected
        claim: Commit 26a1d8f667 reads the cutoff in UTC, not in the bakery's time
          zone
        evidence: src/cutoff.js:4 uses UTC hours, and refusals rose 2 minutes after
          it was deployed
        disproof: Refusals go on after a revert
  - text: |
      **Refused orders are up 24×**, starting 2 minutes after the last deploy.

      Of its three commits I suspect 26a1d8f667. It makes src/cutoff.js:4 read the clock in UTC, not in the bakery's time zone, so ordering in Toronto closes four hours early.

      [[renata]], you're on call. If it's real, I'd revert that commit.
- event: Mon 2026-04-13 18:15 message on slack:thread:<C0ALERTS 04-13 18:12 no.1>
  moves:
  - calls:
    - tool: incident
      input:
        reason: Renata confirmed it and leads
        task: orders-refused
        severity: sev2
        commander: renata
        services:
        - orders
        customers: Cafés whose bakery is on Toronto time
        started: 2026-04-13T18:06Z
        detected: 2026-04-13T18:12Z
        now: A deploy closes ordering four hours early. [[renata]] is reverting the
          suspect commit.
    - tool: commitment
      input:
        reason: She promised it
        task: orders-refused
        owner: renata
        what: Open the revert
        by: 15m
  - calls:
    - tool: stay_silent
      input:
        reason: Code announces the channel in this thread
- event: Mon 2026-04-13 18:20 mention on slack:thread:<C100000009 04-13 18:20 no.1>
  moves:
  - calls:
    - tool: commitment
      input:
        reason: Theo asked
        task: orders-refused
        to: theo
        what: Tell Theo that cafés can order again
        after: mitigated
  - text: Will do. You'll hear nothing from me until then.
- event: Mon 2026-04-13 18:30 follow_up on timer:task:orders-refused
  moves:
  - calls:
    - tool: send_message
      input:
        reason: The revert is due
        to: renata
        task: orders-refused
        text: The revert was due now, and I see no pull request for OV-64. The alert
          is still firing. Are you stuck?
  - calls:
    - tool: stay_silent
      input:
        reason: She has been nudged
- event: Mon 2026-04-13 18:31 dm on slack:thread:<D0RENATA 04-13 18:30 no.1>
  moves:
  - calls:
    - tool: stay_silent
      input:
        reason: She is on it
- event: Mon 2026-04-13 18:33 change on github:pr:ovenlark/orders#1
  moves:
  - calls:
    - tool: commitment
      input:
        reason: The pull request is open
        task: orders-refused
        id: C1
        state: kept
    - tool: stay_silent
      input:
        reason: Nothing to add
- event: Mon 2026-04-13 18:36 change on github:pr:ovenlark/orders#1
  moves:
  - calls:
    - tool: incident
      input:
        reason: The revert is merged
        task: orders-refused
        now: The revert is merged, and not yet deployed.
    - tool: stay_silent
      input:
        reason: Merged is not live
- event: Mon 2026-04-13 18:40 report on timer:task:orders-refused
  moves:
  - calls:
    - tool: metrics
      input:
        query: orders_refused_per_minute
  - calls:
    - tool: commitment
      input:
        reason: Deployed is not proven
        task: orders-refused
        what: Check that refusals have fallen
        by: 8m
    - tool: send_message
      input:
        reason: The fix is live
        to: slack:channel:C100000009
        task: orders-refused
        text: The revert is live. Refusals have not fallen yet, so I'll check again
          in 8 minutes.
    - tool: incident
      input:
        reason: The fix is live
        task: orders-refused
        now: The revert is live.
  - calls:
    - tool: stay_silent
      input:
        reason: The channel knows
- event: Mon 2026-04-13 18:48 follow_up on timer:task:orders-refused
  moves:
  - calls:
    - tool: metrics
      input:
        query: orders_refused_per_minute
  - calls:
    - tool: incident
      input:
        reason: The graph is back
        task: orders-refused
        mitigated: 2026-04-13T18:41Z
        cause: time zones
        now: Refusals are back to normal since the revert. Cafés that were refused
          must order again.
    - tool: record_theory
      input:
        reason: The revert worked
        task: orders-refused
        number: 1
        status: confirmed
        evidence: Refusals fell to their baseline once the revert was live
    - tool: send_message
      input:
        reason: He asked to be told
        to: theo
        task: orders-refused
        text: 'Cafés can order again: the fix is live and refusals are back to normal.
          Refused orders were not kept, so each café has to reorder before 6 pm Toronto
          time.'
    - tool: commitment
      input:
        reason: Theo is told
        task: orders-refused
        id: C2
        state: kept
  - calls:
    - tool: stay_silent
      input:
        reason: The status message says the rest
- event: Mon 2026-04-13 19:10 mention on slack:thread:<C100000009 04-13 19:10 no.1>
  moves:
  - calls:
    - tool: incident
      input:
        reason: Renata resolved it
        task: orders-refused
        resolved: now
        now: Over. The revert fixed it, and the refused cafés have reordered.
    - tool: commitment
      input:
        reason: She promised it
        task: orders-refused
        owner: renata
        what: Test the cutoff across time zones
        by: '2026-04-17'
        action_item: true
  - calls:
    - tool: read_pages
      input:
        names:
        - postmortem-orders-refused
        - bake-sheet-late
    - tool: read_code
      input:
        path: test/cutoff.test.js
  - calls:
    - tool: edit_page
      input:
        reason: Finish the draft
        name: postmortem-orders-refused
        edits:
        - rewrite: Impact
          text: For 35 minutes, two of three bakeries refused orders for the next
            day.
        - rewrite: Contributing factors
          text: |
            - The cutoff's tests use only a bakery on UTC, so they passed without the time zone.
            - Time zones also caused [[bake-sheet-late]](an incident in March).
  - text: Resolved. I'll file the test as an action item and chase it.
