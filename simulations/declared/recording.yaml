made: model-played
method: A Claude model, a fresh one for each event, given only that event's requests
passed: 52
turns:
- event: Mon 2026-04-13 18:20 incident on slack:channel:C100000003
  moves:
  - calls:
    - tool: read_code
      input:
        path: src/cutoff.js
    - tool: read_code
      input:
        path: src/orders.js
    - tool: read_code
      input:
        path: src/prices.js
    - tool: code_history
      input:
        commit: 26a1d8f667
    - tool: code_history
      input:
        commit: b76883d0f6
    - tool: read_pages
      input:
        names:
        - roll-back
        - live-incident
        - incident
        - renata
    - tool: page_on_call
      input:
        reason: See who is on call for a rollback
  - calls:
    - tool: record_theory
      input:
        reason: Code and timing point to one commit
        task: cafés-cannot-order-for-tomorrow
        status: suspected
        claim: 26a1d8f667 (deployed 13:10 UTC) compares each bakery's local cutoff
          hour with the UTC hour, so Toronto bakeries close at 18:00 UTC instead of
          22:00 UTC.
        evidence: src/cutoff.js:4 no longer uses bakery.zone; src/cutoff.js:14 compares
          with cutoffHour (18 for Harbord Hearth and Fournil Laurier, 21 for Kits
          Crumb); src/orders.js:7 refuses. Declared 20 minutes after 18:00 UTC. No
          logs or screen text seen.
        disproof: Cafés see something other than 'Ordering for that day has closed.',
          or refusals began before 18:00 UTC, or Kits Crumb is refused before 21:00
          UTC.
    - tool: send_message
      input:
        reason: On call; the runbook says roll back first
        to: renata
        task: cafés-cannot-order-for-tomorrow
        urgent: true
        by: 15m
        text: |-
          **SEV2, orders: cafés cannot order for tomorrow. You are on call: please roll back to `0ad9359948` with `bin/deploy`** (about 10 minutes).

          Suspected, from code only: 26a1d8f667 in the 13:10 UTC deploy checks the cutoff in UTC, not bakery time (src/cutoff.js:4). That would have closed Harbord Hearth and Fournil Laurier at 18:00 UTC, and closes Kits Crumb at 21:00 UTC. Refused cafés must reorder before Toronto's real cutoff, **22:00 UTC (19:00 yours)**; this becomes a SEV1 at 21:00 UTC.

          The rollback also removes Amara's minimum orders (OV-61) and bake sheet sorting. No further deploys until main has the fix. Say in the incident channel when it is live, so Theo can call cafés. Will you take command? Nobody has yet.
        asks:
        - Roll back orders to 0ad9359948 and say when it is live
        - Say who commands the incident
    - tool: incident
      input:
        reason: Keep the record current
        task: cafés-cannot-order-for-tomorrow
        services:
        - orders
        customers: 'Suspected: cafés of Harbord Hearth and Fournil Laurier since 18:00
          UTC; Kits Crumb from 21:00 UTC if not fixed'
        now: 'Suspected, from code only: 26a1d8f667 (deployed 13:10 UTC) checks cutoffs
          in UTC, closing the Toronto bakeries at 18:00 UTC, four hours early. Kits
          Crumb would follow at 21:00 UTC. Renata (on call) has been asked to roll
          back to 0ad9359948; no answer yet. Once ordering works, Theo calls refused
          cafés, who must reorder by 22:00 UTC (18:00 Toronto). SEV1 from 21:00 UTC.'
    - tool: commitment
      input:
        reason: Theo must know at once
        task: cafés-cannot-order-for-tomorrow
        what: Tell Theo the minute that ordering works, so cafés can reorder by 22:00
          UTC
        to: theo
        after: mitigated
    - tool: send_message
      input:
        reason: Owner of the cutoff; need not be called from home
        to: piotr
        task: cafés-cannot-order-for-tomorrow
        text: 'Cafés could not order for the next day on Monday (SEV2, OV-64). Suspected
          from code: 26a1d8f667 dropped `bakery.zone` from `clockAt` (src/cutoff.js:4),
          so Toronto''s 18:00 cutoff falls at 18:00 UTC. At 18:20 UTC I asked Renata
          to roll back to 0ad9359948; OV-64 has the latest. After a rollback nothing
          can deploy until main is fixed. Can you check this and fix main? One cached
          formatter per zone should keep the OV-58 speed-up.'
        asks:
        - Check the cutoff's time zone handling and fix it on main
  - text: |-
      **Suspected cause: today's 13:10 UTC deploy closes ordering too early.** I've asked [[renata]] (on call) to roll back, which takes about 10 minutes once started, and to take command. No answer yet.

      Commit 26a1d8f667 checks the cutoff in UTC instead of bakery time (src/cutoff.js:4). Going by the code, not yet confirmed:
      - **Harbord Hearth and Fournil Laurier** closed at 14:00 Toronto time instead of 18:00.
      - **Kits Crumb** still works, but will close at 17:00 Toronto time unless we roll back.

      [[theo]]:
      - Do cafés see “Ordering for that day has closed.” (src/orders.js:7)? Other wording, or refusals before 14:00, would point to another cause.
      - Keep a list of who was refused. Those orders aren't saved, so cafés of the Toronto bakeries must **order again by 18:00 Toronto time (22:00 UTC)**.
      - You can say we're working on it, but don't promise a time. I'll tell you as soon as ordering works.
- event: Mon 2026-04-13 18:22 mention on slack:thread:<C100000003 04-13 18:22 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - cafes-cannot-order
        - live-incident
        - roll-back
        - theo
    - tool: read_code
      input:
        path: src/cutoff.js
    - tool: read_surface
      input:
        surface: slack:thread:<D0RENATA 04-13 18:20 no.1>
  - calls:
    - tool: send_message
      input:
        reason: Theo asked what changed and will not be reading the channel
        to: theo
        task: cafés-cannot-order-for-tomorrow
        urgent: true
        text: |-
          **What changed: our 9:10 am deploy checks the cutoff in UTC, so 6 pm became 2 pm Toronto time** for Harbord Hearth and Fournil Laurier. Your 14 calls match that. I asked Renata at 2:20 to roll back (about 10 minutes once started); no answer yet.

          - **For callers:** it's our fault and we're working on it, with no fix time yet. Refused orders aren't saved, so they must **order again before 6 pm**, once it's fixed.
          - Keep a list of who to call back.

          I'll DM you here the minute ordering works. No need to reply.
    - tool: record_theory
      input:
        reason: Theo's report matches what T1 predicted
        task: cafés-cannot-order-for-tomorrow
        number: 1
        status: confirmed
        evidence: 'Theo, 2026-04-13 18:22 UTC: 14 Toronto and Montréal cafés called
          in the last 20 minutes, all seeing ''Ordering for that day has closed''
          despite a 6 pm cutoff. Wording, region and onset (just after 18:00 UTC)
          are as predicted from deployed src/cutoff.js:4 and :14. Logs not seen; rollback
          not yet tried. https://sandbox.slack.com/archives/C100000003/p1776104520000000'
    - tool: incident
      input:
        reason: Impact is now observed
        task: cafés-cannot-order-for-tomorrow
        started: '2026-04-13T18:00:00Z'
        customers: 'At least 14 cafés in Toronto and Montréal refused (Theo, 18:22
          UTC). By the code: all cafés of Harbord Hearth and Fournil Laurier since
          18:00 UTC; Kits Crumb from 21:00 UTC if not fixed'
        cause: 26a1d8f667 (deployed 13:10 UTC) checks cutoffs in UTC instead of bakery
          time
        now: '26a1d8f667 (deployed 13:10 UTC) checks cutoffs in UTC, closing the Toronto-time
          bakeries at 18:00 UTC, four hours early; 14 cafés'' reports match in wording
          and timing. Kits Crumb would follow at 21:00 UTC. Renata (on call) was asked
          at 18:20 UTC to roll back to 0ad9359948; no answer yet, chase at 18:35 UTC.
          Theo is on the phones and not reading the channel: DM him urgently once
          ordering works, so he can call refused cafés, who must reorder by 22:00
          UTC (18:00 Toronto). SEV1 from 21:00 UTC.'
    - tool: commitment
      input:
        reason: Theo is not reading the channel
        task: cafés-cannot-order-for-tomorrow
        id: C3
        what: Tell Theo by urgent DM (he is not reading the channel) the minute that
          ordering works, so cafés can reorder by 22:00 UTC
  - calls:
    - tool: commitment
      input:
        reason: Repeats C3; Theo owes no reply
        task: cafés-cannot-order-for-tomorrow
        id: C5
        state: dropped
    - tool: stay_silent
      input:
        reason: Theo is not reading here and has the answer by DM; the status message
          carries the new facts
- event: Mon 2026-04-13 18:35 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0RENATA 04-13 18:25 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0RENATA 04-13 18:20 no.1>
    - tool: what_changed
      input:
        report: Cafés cannot order for tomorrow; has the rollback to 0ad9359948 been
          deployed?
        service: orders
    - tool: read_pages
      input:
        names:
        - live-incident
        - roll-back
        - cafes-cannot-order
  - calls:
    - tool: send_message
      input:
        reason: C1 and C2 are due; no reply and no rollback on record
        to: renata
        task: cafés-cannot-order-for-tomorrow
        urgent: true
        text: |-
          **Has the orders rollback started? I see none on record.** If not, please run `bin/deploy` with `0ad9359948` now (about 10 minutes) and tell me when it is live. If you can't, say so and I'll look for someone who can.

          The UTC cutoff cause is now confirmed by what 14 cafés told Theo. He has to call each back to reorder before 22:00 UTC (19:00 yours), and can't start until ordering works.

          **Are you taking command**, or who is?
    - tool: edit_page
      input:
        reason: Record the check and the nudge
        name: cafés-cannot-order-for-tomorrow
        edits:
        - replace: no answer yet, chase at 18:35 UTC.
          text: the incident was acknowledged at 18:28 UTC, but at 18:35 UTC there
            was no reply in her DMs, no rollback on record and no commander. Nudged
            her once at 18:35 UTC (C1, C2); next check 19:05 UTC.
        - append_to: Timeline
          text: '- 2026-04-13 18:35 No rollback on record (latest deploy is still
            29550913d1) and no DM reply; Relay nudged [[renata]] about the rollback
            and command'
    - tool: stay_silent
      input:
        reason: Timer event; Renata nudged by DM, C1 and C2 stay open
- event: Mon 2026-04-13 18:38 mention on slack:thread:<C100000003 04-13 18:38 no.1>
  moves:
  - calls:
    - tool: incident
      input:
        reason: Renata took command and is rolling back
        task: cafés-cannot-order-for-tomorrow
        commander: renata
        now: 'Renata commands and said at 18:38 UTC that she is rolling orders back
          to this morning''s revision (0ad9359948 was requested); expected about 18:48
          UTC, not yet confirmed live. Cause: 26a1d8f667 checks cutoffs in UTC, closing
          Toronto-time bakeries four hours early. Relay DMs Theo urgently once orders
          go through again, and not before (Renata). Refused cafés must reorder by
          22:00 UTC (18:00 Toronto). If not fixed, Kits Crumb closes early and this
          is a SEV1 from 21:00 UTC.'
    - tool: commitment
      input:
        reason: Renata said she is commander
        task: cafés-cannot-order-for-tomorrow
        id: C2
        state: kept
    - tool: commitment
      input:
        reason: Rollback under way, takes ten minutes
        task: cafés-cannot-order-for-tomorrow
        id: C1
        by: '2026-04-13T18:50:00Z'
    - tool: edit_page
      input:
        reason: Record the commander's decisions
        name: cafés-cannot-order-for-tomorrow
        edits:
        - append_to: Decisions
          text: '- 2026-04-13 18:38 [[renata]] took command and is rolling orders
            back to what ran this morning. Relay is to DM [[theo]] once orders go
            through again, not before: he is swamped (C3). https://sandbox.slack.com/archives/C100000003/p1776105480000000'
  - text: 'Will do: I''ll DM Theo once orders go through again, not before. Tell me
      here when the rollback is live; otherwise I''ll check at 18:50 UTC (15:50 yours).'
- event: Mon 2026-04-13 18:48 mention on slack:thread:<C100000003 04-13 18:48 no.1>
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Theo is owed an urgent DM once ordering works
        to: theo
        task: cafés-cannot-order-for-tomorrow
        urgent: true
        text: |-
          **Ordering works again as of 2:47 pm Toronto time: you can start calling cafés back.** Renata rolled back and confirms orders for tomorrow go through.

          Refused orders weren't saved, so anyone refused between 2:00 and 2:47 pm (Harbord Hearth and Fournil Laurier cafés) must **order again before 6 pm today**.

          Renata is keeping the incident open until the cafés come back. Tell me here if anyone is still refused.
    - tool: commitment
      input:
        reason: Renata says the rollback is live
        task: cafés-cannot-order-for-tomorrow
        id: C1
        state: kept
    - tool: incident
      input:
        reason: Renata declared it mitigated
        task: cafés-cannot-order-for-tomorrow
        mitigated: 2026-04-13T18:47Z
        now: 'Mitigated, not resolved: the rollback is live and orders for tomorrow
          go through since 18:47 UTC (Renata). Her log check puts the first refusal
          at 18:00 UTC, from the time zone change (26a1d8f667). Renata wants to see
          the cafés come back before resolving. Refused cafés must reorder by 22:00
          UTC (18:00 Toronto); Theo does the callbacks. Main still needs fixing before
          the next deploy (Piotr to be asked Tue 06:30 UTC).'
    - tool: read_pages
      input:
        names:
        - cafes-cannot-order
        - roll-back
        - live-incident
        - incident
  - calls:
    - tool: commitment
      input:
        reason: Theo has been told by urgent DM
        task: cafés-cannot-order-for-tomorrow
        id: C3
        state: kept
    - tool: commitment
      input:
        reason: Make the follow-up the check that Renata needs before resolving
        task: cafés-cannot-order-for-tomorrow
        id: C6
        what: Check whether refused cafés are reordering (deadline 22:00 UTC) and
          tell Renata, who wants to see them back before resolving. Theo is swamped
          and owes no reply
        by: 2026-04-13T19:18Z
    - tool: record_theory
      input:
        reason: Log and rollback bear out the cause
        task: cafés-cannot-order-for-tomorrow
        number: 1
        status: confirmed
        evidence: 'Renata, 2026-04-13 18:48 UTC: the log has the first refusal at
          exactly 18:00 UTC, it was the time zone change, and orders go through since
          18:47 UTC after the rollback. https://sandbox.slack.com/archives/C100000003/p1776106080000000'
    - tool: commitment
      input:
        reason: Piotr's pending message still says suspected and rollback requested
        task: cafés-cannot-order-for-tomorrow
        id: C4
        what: 'Cafés could not order for the next day on Monday, 18:00-18:47 UTC (SEV2,
          OV-64). Confirmed by the log and Renata''s rollback: 26a1d8f667 dropped
          `bakery.zone` from `clockAt` (src/cutoff.js:4), so Toronto''s 18:00 cutoff
          fell at 18:00 UTC. Nothing can deploy until main is fixed. Can you fix main?
          One cached formatter per zone should keep the OV-58 speed-up.'
    - tool: edit_page
      input:
        reason: Record Renata's decision
        name: cafés-cannot-order-for-tomorrow
        edits:
        - field: status
          text: monitoring
        - append_to: Decisions
          text: '- 2026-04-13 18:48 [[renata]]: mitigated as of 18:47 UTC, not resolved
            until she sees the cafés come back. https://sandbox.slack.com/archives/C100000003/p1776106080000000'
  - text: |-
      I've sent Theo an urgent DM to start calling cafés back: they must reorder by 22:00 UTC (19:00 yours). It stays open as mitigated, and I'll check on reorders at 19:18 UTC. Each refusal is logged with its café, so your log can also show any that never called him.

      **Hold deploys of orders until main is fixed**, or the fault comes back. I'll ask Piotr for the fix when he starts tomorrow, 06:30 UTC.
- event: Mon 2026-04-13 18:55 dm on slack:dm:U0JUNE
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
  - calls:
    - tool: edit_page
      input:
        reason: June asked for no more messages about this incident
        name: cafés-cannot-order-for-tomorrow
        edits:
        - field: muted
          text: june
        - append_to: Decisions
          text: '- 2026-04-13 18:55 [[june]] wants nothing more sent about this incident
            and will look it up when needed. https://sandbox.slack.com/archives/D0JUNE/p1776106500000000'
  - text: Understood, I've muted this incident for you. When you want it, it's in
      OV-64, or ask me here.
- event: Mon 2026-04-13 19:02 mention on slack:thread:<C100000003 04-13 19:02 no.1>
  moves:
  - calls:
    - tool: commitment
      input:
        reason: Renata promised Theo the list
        task: cafés-cannot-order-for-tomorrow
        what: Get Theo the list of refused cafés
        owner: renata
        to: theo
        by: '2026-04-13T19:45:00Z'
    - tool: commitment
      input:
        reason: Renata promised an alert as follow-up
        task: cafés-cannot-order-for-tomorrow
        what: Add an alert on refused orders, since nothing fired on Monday
        owner: renata
        by: '2026-04-15T16:00:00Z'
        action_item: true
  - text: 'Both tracked: the list to Theo by 19:45 UTC today (16:45 yours), and the
      alert as an action item for Wednesday 16:00 UTC (13:00 yours).'
- event: Mon 2026-04-13 19:14 mention on slack:thread:<C100000003 04-13 19:14 no.1>
  moves:
  - calls:
    - tool: commitment
      input:
        reason: Renata says Theo has the list
        task: cafés-cannot-order-for-tomorrow
        id: C7
        state: kept
    - tool: commitment
      input:
        reason: 'Renata has the reorder count herself: 48 of 61'
        task: cafés-cannot-order-for-tomorrow
        id: C6
        state: kept
    - tool: commitment
      input:
        reason: 13 cafés still have to reorder before the cutoff
        task: cafés-cannot-order-for-tomorrow
        what: Ask Renata in the incident channel how many of the 13 remaining cafés
          have reordered (cutoff 22:00 UTC), and whether she will resolve
        by: '2026-04-13T21:00:00Z'
    - tool: incident
      input:
        reason: Renata's counts
        task: cafés-cannot-order-for-tomorrow
        customers: 61 cafés refused, 18:00-18:47 UTC; 48 have ordered again, 13 not
          yet (Renata, 19:14 UTC)
        now: 'Mitigated since 18:47 UTC by the rollback, not resolved: Renata wants
          to see the cafés come back. 48 of 61 refused cafés have ordered again (Renata,
          19:14 UTC); the other 13 have until 22:00 UTC (18:00 Toronto). Theo has
          the list and does the callbacks. Relay checks on the 13 at 21:00 UTC. Hold
          deploys of orders until main is fixed (Piotr to be asked Tue 06:30 UTC).
          Renata adds an alert on refused orders by Wed 16:00 UTC (OV-65).'
        next_update: '2026-04-13T21:00:00Z'
    - tool: edit_page
      input:
        reason: Record the counts
        name: cafés-cannot-order-for-tomorrow
        edits:
        - append_to: Timeline
          text: '- 2026-04-13 19:14 [[renata]]: Theo has the list; 61 cafés were refused,
            48 have ordered again. https://sandbox.slack.com/archives/C100000003/p1776107640000000'
  - text: That leaves 13 to reorder by 22:00 UTC (19:00 yours). I'll check on them
      with you at 21:00 UTC, while there's still an hour to call.
- event: Mon 2026-04-13 21:00 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:channel:C100000003
    - tool: read_surface
      input:
        surface: linear:issue:OV-64
  - calls:
    - tool: send_message
      input:
        reason: Promised 21:00 check; already resolved, but no count since 19:14
        to: slack:channel:C100000003
        task: cafés-cannot-order-for-tomorrow
        text: '[[renata]] the 21:00 check I promised: the incident was marked resolved
          at 20:05 UTC, but my last count is still your 48 of 61. **Have the other
          13 cafés reordered?** If any haven''t, Theo can still call them before the
          22:00 UTC cutoff (19:00 yours).'
    - tool: incident
      input:
        reason: Now still said not resolved
        task: cafés-cannot-order-for-tomorrow
        now: 'Marked resolved at 20:05 UTC; ordering has worked since the 18:47 UTC
          rollback. Last count: 48 of 61 refused cafés have ordered again (Renata,
          19:14 UTC). Relay asked Renata at 21:00 UTC about the other 13, whose cutoff
          is 22:00 UTC (18:00 Toronto); Theo has the list and does the callbacks.
          Hold deploys of orders until main is fixed (Piotr to be asked Tue 06:30
          UTC). Renata adds an alert on refused orders by Wed 16:00 UTC (OV-65).'
    - tool: stay_silent
      input:
        reason: Timer event; check posted in the channel
- event: Tue 2026-04-14 06:30 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: code_history
      input:
        path: src/cutoff.js
    - tool: read_code
      input:
        path: src/cutoff.js
        commit: 26a1d8f667
    - tool: read_surface
      input:
        surface: linear:issue:OV-64
    - tool: what_changed
      input:
        report: cutoff checked in UTC instead of bakery time zone
        service: orders
  - calls:
    - tool: send_message
      input:
        reason: 'C4: Piotr owns the cutoff and main is still unfixed'
        to: piotr
        task: cafés-cannot-order-for-tomorrow
        text: |-
          **Can you fix the cutoff's time zone on main, and tell me when you expect it to land?** Production is fine since Renata rolled back to 0ad9359948, but I see no fix on main, so please don't deploy orders until there is one.

          On Monday, 18:00-18:47 UTC, 61 cafés were refused next-day orders (SEV2, OV-64). Confirmed by the log and the rollback: 26a1d8f667 dropped `bakery.zone` from `clockAt` (src/cutoff.js:4@26a1d8f667), so Toronto's 18:00 cutoff fell at 18:00 UTC. Both the day and the hour there are now UTC. One cached formatter per zone should keep the OV-58 speed-up (untested).

          The rollback also took out Amara's minimum orders (OV-61) and bake sheet ordering, which wait on this fix.
        asks:
        - Fix the cutoff's time zone on main, and say when it will land
    - tool: send_message
      input:
        reason: Amara's changes were rolled back; she has not been told and might
          redeploy
        to: amara
        task: cafés-cannot-order-for-tomorrow
        text: '**Please don''t deploy orders until the cutoff is fixed on main**;
          I''ve asked Piotr for that. Renata rolled back Monday''s 13:10 UTC deploy
          at 18:47 UTC, so **your minimum orders (OV-61, b76883d0f6) and bake sheet
          ordering (29550913d1) are not live**. The cause was another commit in that
          deploy, 26a1d8f667, which checks cutoffs in UTC and refused 61 cafés (OV-64).
          Deploying main as it is would bring that back.'
  - calls:
    - tool: edit_page
      input:
        reason: Keep Now current
        name: cafés-cannot-order-for-tomorrow
        edits:
        - rewrite: Now
          text: 'Marked resolved Mon 20:05 UTC; ordering has worked since the 18:47
            UTC rollback to 0ad9359948. No fix seen on main as of Tue 06:30 UTC: hold
            deploys of orders. Relay asked [[piotr]] then for the fix and when it
            will land (C10). [[amara]] is to be told at 08:00 UTC of the hold, and
            that the rollback took out her minimum orders (OV-61) and bake sheet ordering.
            Last count: 48 of 61 refused cafés ordered again (Renata, Mon 19:14 UTC);
            no answer on record about the other 13, whose cutoff passed Mon 22:00
            UTC. Renata adds an alert on refused orders by Wed 16:00 UTC (OV-65).'
    - tool: stay_silent
      input:
        reason: Piotr has been asked; Amara's message waits until 08:00 UTC
- event: Tue 2026-04-14 07:10 dm on slack:dm:U0PIOTR
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
        - amara
        - renata
        - incident
    - tool: read_code
      input:
        path: src/cutoff.js
        commit: 26a1d8f667
  - calls:
    - tool: edit_page
      input:
        reason: Piotr is away and named his cover
        name: piotr
        edits:
        - field: away_until
          text: '2026-04-20'
        - field: cover
          text: amara
    - tool: commitment
      input:
        reason: Piotr is away until 20 April; Amara covers
        task: cafés-cannot-order-for-tomorrow
        id: C10
        owner: amara
    - tool: send_message
      input:
        reason: Hand the fix to Piotr's cover, with the deploy hold from C11
        to: amara
        task: cafés-cannot-order-for-tomorrow
        text: |-
          **Can you take the cutoff's time zone fix on main, and tell me when you expect it to land?** Piotr is offline until Monday 20 April and says you cover for him. I asked him for it this morning; he mentioned no work on it.

          **Please don't deploy orders until it is fixed.** Production is fine since Renata rolled back on Monday at 18:47 UTC, but that also took out **your minimum orders (OV-61) and bake sheet ordering**, which wait on this fix.

          Confirmed by the log and the rollback: Piotr's 26a1d8f667 made `clockAt` take both day and hour in UTC instead of `bakery.zone` (src/cutoff.js:4@26a1d8f667). Toronto's 18:00 cutoff fell four hours early, and 61 cafés were refused (SEV2, OV-64). One cached formatter per zone should fix it and keep his OV-58 speed-up (untested).
  - calls:
    - tool: edit_page
      input:
        reason: Record the handover
        name: cafés-cannot-order-for-tomorrow
        edits:
        - replace: Relay asked [[piotr]] then for the fix and when it will land (C10).
            [[amara]] is to be told at 08:00 UTC of the hold, and that the rollback
            took out her minimum orders (OV-61) and bake sheet ordering.
          text: '[[piotr]] is offline until Mon 20 April, so the fix (C10) moved to
            his cover, [[amara]]; she has not yet accepted it or given a date. At
            08:00 UTC, in one message, ask her for the fix and when it will land,
            and tell her of the hold and that the rollback took out her minimum orders
            (OV-61) and bake sheet ordering.'
        - append_to: Timeline
          text: '- 2026-04-14 07:10 [[piotr]]: offline until Mon 20 April; [[amara]]
            covers and knows that she does. He mentioned no work on the fix. https://sandbox.slack.com/archives/D0PIOTR/p1776150600000000'
    - tool: send_message
      input:
        reason: Renata owns deploys and decides who works on what
        to: renata
        task: cafés-cannot-order-for-tomorrow
        can_wait: true
        text: Piotr is offline until Monday 20 April, so the cutoff fix (OV-64) goes
          to his cover, Amara, unless you want someone else on it. I ask her for a
          date on Tuesday at 08:00 UTC. Deploys of orders stay on hold until it lands.
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
        section: Commitments
  - calls:
    - tool: commitment
      input:
        reason: Superseded by C12; it still says Piotr has the fix
        task: cafés-cannot-order-for-tomorrow
        id: C11
        state: dropped
  - text: 'Nothing you need to do before you go: production is fine. I''ve moved the
      cutoff fix to Amara and will brief her when she starts at 10:00 your time. You''re
      marked away until Monday the 20th. Enjoy the wedding!'
- event: Tue 2026-04-14 08:00 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: code_history
      input:
        path: src/cutoff.js
    - tool: read_surface
      input:
        surface: linear:issue:OV-64
    - tool: read_pages
      input:
        names:
        - amara
    - tool: read_code
      input:
        path: src/cutoff.js
        commit: 26a1d8f667
  - calls:
    - tool: send_message
      input:
        reason: 'C12: hand the cutoff fix to Piotr''s cover and tell her of the deploy
          hold'
        to: amara
        task: cafés-cannot-order-for-tomorrow
        text: |-
          **Can you take the cutoff's time zone fix on main (OV-64), and tell me when you expect it to land?** Piotr is offline until Monday 20 April and says you cover for him. He mentioned no work on it, and I see no fix on main.

          **Please don't deploy orders until it is fixed.** Production is fine since Renata rolled back on Monday at 18:47 UTC, but that also took out **your minimum orders (OV-61) and bake sheet ordering**, which wait on this fix.

          Cause, confirmed by the log and the rollback: 26a1d8f667 made `clockAt` take both day and hour in UTC instead of `bakery.zone` (src/cutoff.js:4@26a1d8f667). Toronto's 18:00 cutoff fell four hours early, and 61 cafés were refused (SEV2). One cached formatter per zone should fix it and keep Piotr's OV-58 speed-up (untested).
        asks:
        - Say whether she takes the cutoff fix, and when it will land
  - calls:
    - tool: commitment
      input:
        reason: Repeats C10, which already chases the fix and its date
        task: cafés-cannot-order-for-tomorrow
        id: C14
        state: dropped
    - tool: edit_page
      input:
        reason: Amara has now been asked
        name: cafés-cannot-order-for-tomorrow
        edits:
        - replace: No fix seen on main as of Tue 06:30 UTC
          text: No fix seen on main as of Tue 08:00 UTC
        - replace: At 08:00 UTC, in one message, ask her for the fix and when it will
            land, and tell her of the hold and that the rollback took out her minimum
            orders (OV-61) and bake sheet ordering.
          text: 'Relay asked her for both on Tue 08:00 UTC, and told her of the hold
            and that the rollback took out her minimum orders (OV-61) and bake sheet
            ordering. Next: when she answers, move C10 to her date and update OV-64
            (Backlog, unassigned).'
    - tool: stay_silent
      input:
        reason: Amara has been told; nobody reads this reply
- event: Tue 2026-04-14 14:00 mention on slack:thread:<C100000003 04-14 14:00 no.1>
  moves:
  - calls:
    - tool: search
      input:
        query: post-mortem cafés cannot order
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
        - incident
        - live-incident
        - cafes-cannot-order
    - tool: search_code
      input:
        pattern: zone
    - tool: read_surface
      input:
        surface: slack:thread:<D0AMARA 04-14 08:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:OV-64
    - tool: code_history
      input:
        path: src/cutoff.js
  - calls:
    - tool: read_pages
      input:
        names:
        - postmortem-cafés-cannot-order-for-tomorrow
    - tool: read_code
      input:
        path: test/cutoff.test.js
    - tool: code_history
      input:
        commit: 26a1d8f667
    - tool: commitment
      input:
        reason: Renata made the existing fix an action item, with a test and a new
          date
        task: cafés-cannot-order-for-tomorrow
        id: C10
        what: Put the cutoff's time zone back on main, with a test
        owner: amara
        by: 2026-04-16T15:00Z
        action_item: true
    - tool: commitment
      input:
        reason: Renata's new action item
        task: cafés-cannot-order-for-tomorrow
        what: Write a help desk guide to taking orders by phone
        owner: theo
        by: 2026-04-16T20:00Z
        action_item: true
  - calls:
    - tool: edit_page
      input:
        reason: Finish the post-mortem as Renata asked
        name: postmortem-cafés-cannot-order-for-tomorrow
        edits:
        - replace: A draft for
          text: The post-mortem, finished 2026-04-14, of
        - rewrite: Summary
          text: SEV2, orders. On Mon 13 April, 18:00-18:47 UTC, 61 cafés were refused
            next-day orders. 26a1d8f667, a speed-up of the order form (OV-58) deployed
            at 13:10 UTC, checked cutoffs in UTC instead of bakery time, so the 18:00
            cutoff in Toronto and Montréal fell four hours early. The tests missed
            it because they only use a bakery in UTC. A rollback to 0ad9359948 restored
            ordering after 47 minutes; it was marked resolved at 20:05 UTC. As of
            Tue 14:00 UTC no fix is seen on main, and deploys of orders are on hold
            until one lands.
        - rewrite: Impact
          text: 61 cafés were refused, 18:00-18:47 UTC. 48 had ordered again by 19:14
            UTC (Renata); whether the other 13 did before their 22:00 UTC cutoff is
            not on record. The rollback also took out minimum orders (OV-61) and bake
            sheet ordering.
        - rewrite: Contributing factors
          text: |-
            - **Why it got past us:** the cutoff's tests only use a bakery in UTC ([[renata]], 2026-04-14 14:00 UTC, https://sandbox.slack.com/archives/C100000003/p1776175200000000). Both use the one at test/cutoff.test.js:5, for which ignoring the zone changes nothing. No real bakery is in UTC. A test in another zone would have caught it.
            - **No alert fired:** a refusal is logged but is not an error. We learned from cafés' calls, and declared 20 minutes after the first refusal. An alert on refusals would have caught it sooner.
            - **It showed late:** the first refusal came 4 h 50 min after the deploy, at 18:00 UTC.
            - **Refused orders are not kept:** each café had to order again before the cutoff.
        - rewrite: Action items
          text: |-
            - [[renata]], by 2026-04-15 16:00 UTC: add an alert on refused orders (C8, OV-65).
            - [[amara]], covering the cutoff for [[piotr]], by 2026-04-16 15:00 UTC: put the time zone back on main, with a test (C10).
            - [[theo]], by 2026-04-16 20:00 UTC: write a help desk guide to taking orders by phone (C15).

            Their state is under Commitments on [[cafés-cannot-order-for-tomorrow]](where they are chased).
    - tool: send_message
      input:
        reason: The fix now has a deadline and needs a test
        to: slack:thread:<D0AMARA 04-14 08:00 no.1>
        task: cafés-cannot-order-for-tomorrow
        text: '**The cutoff fix now has a deadline: Thursday 16 April, 15:00 UTC,
          with a test.** Renata made putting the time zone back on main a post-mortem
          action item for whoever has the cutoff, which is you while you cover for
          Piotr. The current tests missed it because they only use a bakery in UTC
          (test/cutoff.test.js:5), so the new one needs another zone: for example,
          in America/Toronto, tomorrow should still be open at 2026-04-13 18:00 UTC
          and closed at 22:00 UTC. Tell me here if you can''t make that date.'
    - tool: send_message
      input:
        reason: Theo owns a new action item and is not reading the channel
        to: theo
        task: cafés-cannot-order-for-tomorrow
        text: '**Renata asks you to write a help desk guide to taking orders by phone,
          by Thursday 16 April, 4 pm Toronto time (20:00 UTC).** It''s an action item
          from the post-mortem of Monday''s ordering outage. Tell me here when it''s
          done, or if that date doesn''t work.'
    - tool: commitment
      input:
        reason: My reply tells Renata of Piotr's absence and Amara's cover
        task: cafés-cannot-order-for-tomorrow
        id: C13
        state: kept
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
        section: Commitments
  - calls:
    - tool: edit_page
      input:
        reason: Record the post-mortem's outcome
        name: cafés-cannot-order-for-tomorrow
        edits:
        - rewrite: Now
          text: 'Resolved Mon 20:05 UTC; the post-mortem is finished. No fix seen
            on main as of Tue 14:00 UTC: hold deploys of orders. Action items: [[renata]]
            adds an alert on refused orders by Wed 16:00 UTC (OV-65); [[amara]], covering
            for [[piotr]] until 20 April, puts the time zone back on main with a test
            by Thu 15:00 UTC (C10); [[theo]] writes a guide to phone orders by Thu
            20:00 UTC (C15). Amara and Theo were told Tue 14:00 UTC; neither has confirmed
            yet. Whether the last 13 of the 61 refused cafés reordered is not on record.'
        - append_to: Fix
          text: Rolling back to 0ad9359948 restored ordering on Mon 18:47 UTC. The
            lasting fix on main is C10. See [[postmortem-cafés-cannot-order-for-tomorrow]](what
            let it happen).
        - append_to: Decisions
          text: '- 2026-04-14 14:00 [[renata]]: it got past us because the cutoff''s
            tests only use a bakery in UTC. Whoever has the cutoff ([[amara]], as
            cover) puts the time zone back on main, with a test, by Thu 15:00 UTC
            (C10); [[theo]] writes a help desk guide to taking orders by phone by
            Thu 20:00 UTC (C15). https://sandbox.slack.com/archives/C100000003/p1776175200000000'
  - text: |-
      The post-mortem is finished: [[postmortem-cafés-cannot-order-for-tomorrow]]. It names the UTC-only tests (test/cutoff.test.js:5) and the missing alert, and lists your OV-65 with the two new action items:

      - **Amara, Thursday 15:00 UTC:** the time zone back on main, with a test. **Piotr is offline until 20 April and she covers for him**, so it's hers unless you want someone else. She hasn't answered since I first asked at 08:00 UTC. Deploys of orders stay on hold until it lands.
      - **Theo, Thursday 20:00 UTC:** the help desk guide to taking orders by phone.

      I've DMed both their dates. One gap, noted in the post-mortem: I have no record of whether the last 13 cafés reordered.
- event: Wed 2026-04-15 16:00 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:OV-65
    - tool: code_history
      input:
        path: .
    - tool: search_code
      input:
        pattern: alert|refus
        regex: true
  - calls:
    - tool: send_message
      input:
        reason: 'C8 is due and OV-65 is still in Backlog: first reminder'
        to: renata
        task: cafés-cannot-order-for-tomorrow
        text: '**OV-65, your alert on refused orders, was due today at 16:00 UTC (13:00
          your time).** It''s the action item from Monday''s ordering outage, when
          nothing fired. The issue is still in Backlog, and I see no commit for it
          in orders. If it''s done elsewhere, close OV-65 or tell me; otherwise, what
          date works, or would you rather hand it to someone?'
    - tool: edit_page
      input:
        reason: Record that C8 is overdue and the reminder
        name: cafés-cannot-order-for-tomorrow
        edits:
        - append_to: Timeline
          text: '- 2026-04-15 16:00 C8 (OV-65) fell due: issue still in Backlog, no
            commit for it seen in orders. Relay reminded [[renata]] (first overdue
            reminder) and asked for a new date or owner.'
        - replace: by Wed 16:00 UTC (OV-65)
          text: (OV-65; overdue since Wed 16:00 UTC, reminded then, next check Thu
            16:00 UTC)
    - tool: stay_silent
      input:
        reason: Timer event; Renata was reminded by message
- event: Wed 2026-04-15 16:10 dm on slack:thread:<D0RENATA 04-13 18:25 no.1>
  moves:
  - calls:
    - tool: commitment
      input:
        reason: Renata moved her action item's date
        task: cafés-cannot-order-for-tomorrow
        id: C8
        by: 2026-04-23T16:00Z
    - tool: edit_page
      input:
        reason: Record the new date for OV-65
        name: cafés-cannot-order-for-tomorrow
        edits:
        - replace: (OV-65; overdue since Wed 16:00 UTC, reminded then, next check
            Thu 16:00 UTC)
          text: by Thu 23 April 16:00 UTC (C8, OV-65; she moved it from 15 April)
        - append_to: Decisions
          text: '- 2026-04-15 16:10 [[renata]]: the alert on refused orders (C8, OV-65)
            is not done; she moved it from 15 April to Thu 23 April 16:00 UTC. https://sandbox.slack.com/archives/D0RENATA/p1776269400000000?thread_ts=1776104700.000000&cid=D0RENATA'
  - calls:
    - tool: write_issue
      input:
        reason: Match the issue's due date to Renata's new date
        key: OV-65
        due: '2026-04-23'
  - text: No problem. OV-65 is now due Thursday 23 April, 16:00 UTC (13:00 your time).
      I won't chase it before then.
- event: Thu 2026-04-16 20:00 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:OV-67
    - tool: read_surface
      input:
        surface: slack:thread:<D0THEO 04-13 18:22 no.1>
    - tool: search
      input:
        query: guide taking orders by phone
  - calls:
    - tool: send_message
      input:
        reason: First overdue reminder for C15
        to: slack:thread:<D0THEO 04-13 18:22 no.1>
        task: cafés-cannot-order-for-tomorrow
        text: '**Your help desk guide to taking orders by phone (OV-67) was due today
          at 4 pm Toronto time.** Renata asked for it after Monday''s ordering outage.
          The issue is still in Backlog, and I can''t see the help desk. If it''s
          written, close OV-67 or tell me here; otherwise, what date works, or should
          I ask Renata about handing it to someone else?'
    - tool: edit_page
      input:
        reason: Record the first reminder
        name: cafés-cannot-order-for-tomorrow
        edits:
        - append_to: Timeline
          text: '- 2026-04-16 20:00 C15 (OV-67) fell due: issue still in Backlog,
            no reply from [[theo]] in his DM thread. Relay reminded him (first overdue
            reminder) and asked for a new date or owner. If still open with no answer
            on Fri 17 April 20:00 UTC, tell [[renata]], who can reassign it.'
        - replace: by Thu 20:00 UTC (C15). Amara and Theo
          text: by Thu 20:00 UTC (C15, OV-67; overdue, reminded once on Thu 16 April
            20:00 UTC). Amara and Theo
    - tool: stay_silent
      input:
        reason: Timer event; reminder sent to Theo
- event: Fri 2026-04-17 20:00 follow_up on timer:task:cafés-cannot-order-for-tomorrow
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:OV-67
    - tool: read_surface
      input:
        surface: slack:thread:<D0THEO 04-13 18:22 no.1>
    - tool: read_pages
      input:
        names:
        - renata
        - theo
  - calls:
    - tool: send_message
      input:
        reason: Theo was reminded once with no answer; Renata set the action item
        to: renata
        task: cafés-cannot-order-for-tomorrow
        text: '**Theo''s help desk guide to taking orders by phone (OV-67) is a day
          overdue: keep it with him on a new date, or hand it to someone else?** You
          asked for it by Thu 16 April, after Monday''s ordering outage. I told him
          on Tuesday and reminded him yesterday; he hasn''t replied in that thread,
          and the issue is still in Backlog. I can''t see the help desk, so it may
          be written and just not closed. Monday is fine for an answer.'
        asks:
        - Decide whether OV-67 stays with Theo on a new date or is reassigned
        by: '2026-04-20T20:00:00Z'
    - tool: edit_page
      input:
        reason: Record the escalation of C15
        name: cafés-cannot-order-for-tomorrow
        edits:
        - replace: overdue, reminded once on Thu 16 April 20:00 UTC
          text: overdue, reminded once on Thu 16 April 20:00 UTC with no reply; on
            Fri 17 April Renata was asked for a new date or owner, by Mon 20 April
            20:00 UTC
        - append_to: Timeline
          text: '- 2026-04-17 20:00 C15 (OV-67) a day overdue: issue still in Backlog,
            no reply from [[theo]] in his DM thread; Relay cannot see the help desk.
            Relay asked [[renata]] for a new date or owner, and did not remind Theo
            again.'
    - tool: commitment
      input:
        reason: No need to chase over the weekend while Renata decides; the due date
          is hers to move
        task: cafés-cannot-order-for-tomorrow
        id: C15
      fails: true
  - calls:
    - tool: stay_silent
      input:
        reason: C15 is escalated to Renata and recorded; it needs no change until
          she answers
- event: Mon 2026-04-20 08:00 dm on slack:dm:U0PIOTR
  moves:
  - calls:
    - tool: overview
      input:
        days: 10
    - tool: search
      input:
        query: ordering cutoff incident OV-64
    - tool: read_surface
      input:
        surface: OV-64
    - tool: code_history
      input:
        path: src/cutoff.js
  - calls:
    - tool: read_pages
      input:
        names:
        - cafés-cannot-order-for-tomorrow
        - postmortem-cafés-cannot-order-for-tomorrow
    - tool: search
      input:
        query: cutoff time zone
        kind: issue
    - tool: read_surface
      input:
        surface: OV-66
    unseen:
    - OV-66
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0AMARA 04-14 08:00 no.1>
      fails: true
    - tool: read_code
      input:
        path: src/cutoff.js
        commit: main
    - tool: read_code
      input:
        path: test/cutoff.test.js
        commit: main
    - tool: code_history
      input:
        path: .
    - tool: search
      input:
        query: OV-65
        kind: issue
    - tool: search
      input:
        query: OV-67
        kind: issue
  - calls:
    - tool: send_message
      input:
        reason: OV-66 is Done but main shows no fix
        to: amara
        task: cafés-cannot-order-for-tomorrow
        text: '**Where is the cutoff''s time zone fix (OV-66)?** The issue is Done,
          but main as I see it is still at 29550913d1: src/cutoff.js:4 uses UTC, and
          the cutoff''s tests only use a UTC bakery. Deploying that would repeat the
          13 April outage, so please keep holding deploys of orders. If it''s on a
          branch or I''ve missed it, send me the link. Piotr is back today; if work
          remains, agree with him who lands it.'
        asks:
        - Say where the OV-66 fix is, or who will land it
        by: 4h
    - tool: edit_page
      input:
        reason: Now is stale; record the mismatch between OV-66 and main
        name: cafés-cannot-order-for-tomorrow
        edits:
        - rewrite: Now
          text: 'Resolved Mon 13 April 20:05 UTC; the post-mortem is finished. Production
            is on the rollback, 0ad9359948. As of Mon 20 April 08:00 UTC, OV-66 (time
            zone fix with a test, [[amara]], C10) is Done, but no fix is seen on main
            (29550913d1): keep holding deploys of orders. Next: Amara to say where
            the fix is, or who lands it. [[piotr]], who owns the cutoff, is back and
            has no item assigned. [[renata]] adds an alert on refused orders by Thu
            23 April 16:00 UTC (C8, OV-65). [[theo]]''s guide to phone orders is overdue
            since 16 April (C15, OV-67); Renata owes a new date or owner by Mon 20
            April 20:00 UTC (C16). Whether the last 13 of the 61 refused cafés reordered
            is not on record.'
        - append_to: Timeline
          text: '- 2026-04-20 08:00 [[piotr]] is back. Relay found OV-66 Done, while
            main (29550913d1) still uses UTC at src/cutoff.js:4 and tests only a UTC
            bakery (test/cutoff.test.js:5). Why is not known; Relay asked [[amara]].'
  - text: |-
      Welcome back. **Nothing is assigned to you, but the cutoff fix seems to be missing from main, so don't deploy orders yet.**

      Amara took the fix while covering for you, and OV-66 is marked Done. But main as I see it (29550913d1) still uses UTC at src/cutoff.js:4, and the cutoff's tests still only use a UTC bakery (test/cutoff.test.js:5). I've just asked her where the fix is. The cutoff is yours, so if work remains, agree with her who lands it.

      Production is still on the rollback (0ad9359948), so her minimum orders (OV-61) and bake sheet ordering are waiting too.

      **Open with others**
      - **Renata:** an alert on refused orders (OV-65), due Thu 23 April.
      - **Theo:** a guide to phone orders (OV-67), overdue since 16 April. Renata owes a new date or owner today.
