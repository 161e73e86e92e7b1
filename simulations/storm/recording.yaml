made: model-played
method: A Claude model, a fresh one for each event, given only that event's requests
passed: 32
turns:
- event: Tue 2026-03-03 03:02 alert on alert:alertmanager:d65f0daaf35c1f23
  moves:
  - calls:
    - tool: read_code
      input:
        path: internal/httpapi/api.go
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: internal/store/store.go
    - tool: read_code
      input:
        path: cmd/api/main.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: schema.sql
    - tool: read_code
      input:
        path: ''
    - tool: read_pages
      input:
        names:
        - incident
        - ines
        - arjun
        - mei
  - calls:
    - tool: search_code
      input:
        pattern: RETURNS_HOUR|ReturnsHour|FOR UPDATE|LOCK TABLE|free_doors
        regex: true
    - tool: read_code
      input:
        path: internal
    - tool: read_code
      input:
        path: cmd/jobs/main.go
    - tool: read_code
      input:
        path: README.md
    - tool: code_history
      input:
        path: deploy/production.yaml
        start: 12
        end: 18
    - tool: read_pages
      input:
        names:
        - on-call
        - locker-service
    - tool: search
      input:
        query: returns job pool exhausted
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: code_history
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: ''
        symbol: Daily
    - tool: read_code
      input:
        path: internal/sms/sms.go
  - calls:
    - tool: create_page
      input:
        reason: One outage explains all 40 alerts
        kind: task
        name: kiosk-outage-pool-exhausted
        title: 'Deposits and pickups failing at all 36 sites: api database pools exhausted'
        covers:
        - api/ApiDatabasePoolExhausted
        - api/PickupErrorRate
        - kiosk/KioskRequestsFailing
        body: |-
          ## Now
          Since about 03:00 UTC (11:00 Singapore), 92% of pickups fail and all 36 kiosks report failing deposits and pickups. Suspected, from code and timing only: the returns job holds lockers row locks while it sends texts. Next: Inês to check the blocking session and decide on stopping the job.

          ## People
          - [[ines]](on call, decides mitigation)
          - [[mei]](helpline and carrier notices)
          - [[arjun]](owns the returns job and its lasting fix)

          ## Related Work Items
          - [[locker-service]](affected service)

          ## Timeline
          - 2026-03-03 03:00 UTC: returns job scheduled; pickups begin to fail about now, per Alertmanager.
          - 2026-03-03 03:02 UTC: 40 alerts: 3 api pools, pickup error rate, 36 kiosks. https://alertmanager.example.com/rules/3d91afe06db401d1
    - tool: record_theory
      input:
        reason: Leading cause
        task: kiosk-outage-pool-exhausted
        status: suspected
        claim: The returns job locks lockers rows while it sends texts, blocking deposits
          and pickups until the api pools fill.
        evidence: 'Scheduled for 11:00 Singapore = 03:00 UTC, the onset (deploy/production.yaml:2,18).
          FOR UPDATE on a join locks lockers too (internal/jobs/returns.go:45-47);
          texts are sent serially in that transaction (internal/jobs/returns.go:26-37,
          since 2d4bad0921). Deposits and pickups update those rows (internal/store/parcels.go:49).
          Why today is unknown: slow SMS or a large batch are unchecked. f15a80948a
          landed 9 hours earlier and leaves the max open connections unchanged, so
          is a weaker lead.'
        disproof: pg_blocking_pids shows no jobs session blocking the api, or failures
          persist after its transaction ends.
    - tool: incident
      input:
        reason: Most customers cannot use the lockers
        task: kiosk-outage-pool-exhausted
        severity: sev1
        services:
        - api
        - kiosk
        customers: Recipients and couriers at all 36 sites; 92% of pickups fail
        started: '2026-03-03T03:00:00Z'
        detected: '2026-03-03T03:02:00Z'
    - tool: send_message
      input:
        reason: Wake on-call with evidence and a mitigation
        to: ines
        task: kiosk-outage-pool-exhausted
        urgent: true
        by: 10m
        text: |-
          **api ApiDatabasePoolExhausted, sev1:** since 03:00 UTC, 92% of pickups 503 and all 36 kiosks are failing, just before the lunch peak.

          **Suspected, not confirmed:** the returns job, scheduled for 03:00 UTC. Its `FOR UPDATE` also locks `lockers` rows (internal/jobs/returns.go:45-47) and holds them while it texts each recipient, up to 5 s each. Deposits and pickups update those rows (internal/store/parcels.go:49).

          **Check:** `pg_blocking_pids` in `pg_stat_activity` should lead to a jobs session, likely idle in transaction.
          **If so, your call:** stop jobs or `pg_terminate_backend` that session. It won't rerun until tomorrow. This rolls back today's return marks for the afternoon courier round, though some texts may be out; rerunning as is would lock again and resend them.

          Yesterday's idle-pool change (f15a80948a) is a weaker lead: it landed 9 hours before onset. Can you take command?
        asks:
        - Check the blocking session and decide whether to stop the returns job
        - Say whether you take command
    - tool: send_message
      input:
        reason: Support is at work and will get the calls
        to: mei
        task: kiosk-outage-pool-exhausted
        urgent: true
        text: |-
          Since 11:00 Singapore time, kiosks at all 36 sites are failing deposits and pickups (92% of pickups fail). Expect helpline calls. I'm alerting Inês, who is on call.

          Safe to say: we have a fault on our side; please keep your code and try later. Please promise no fix time yet. Note the site and time of any report of a code that stops working or a deposited parcel with no text. Whether to notify carriers is your call. I'll tell you when this changes.
    - tool: commitment
      input:
        reason: Promised Mei an update
        task: kiosk-outage-pool-exhausted
        what: Tell Mei when kiosks recover, and whether today's returns round is affected
        to: mei
        after: mitigated
  - text: |-
      **Sev1: deposits and pickups are failing at all 36 sites since about 03:00 UTC.** All 40 alerts look like one outage.

      **Suspected, not confirmed:** the 03:00 UTC returns job locks `lockers` rows (internal/jobs/returns.go:45-47) while it sends texts. Deposits and pickups wait on those rows (internal/store/parcels.go:49), filling the api's pools. Why it hit today is unknown.

      I've asked Inês urgently to check the blocking session and decide on stopping the job. Mei has guidance for the helpline.
- event: Tue 2026-03-03 03:04 mention on slack:thread:<C0INCIDENT 03-03 03:04 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosk-outage-pool-exhausted
        - live-incident
        - incident
        - mei
        - arjun
        - on-call
    - tool: read_code
      input:
        path: cmd/api/main.go
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: deploy/production.yaml
  - calls:
    - tool: bind_surface
      input:
        reason: Inês named this the incident channel
        task: kiosk-outage-pool-exhausted
        surface: channel
    - tool: incident
      input:
        reason: Inês took command and chose a rollback
        task: kiosk-outage-pool-exhausted
        commander: ines
        channel: slack:channel:C0INCIDENT
        now: 'Since about 03:00 UTC, deposits and pickups are failing at all 36 sites
          (92% of pickups). Inês commands. Arjun is rolling the api back first, on
          her theory that yesterday''s pool change (f15a80948a) is the cause. Also
          suspected: the 03:00 returns job holding locks on lockers rows. Neither
          is confirmed. Next: rollback result; the blocking-session check is still
          open.'
    - tool: record_theory
      input:
        reason: Record the commander's theory
        task: kiosk-outage-pool-exhausted
        status: suspected
        claim: Yesterday's connection pool change (f15a80948a) exhausts the api pools.
        evidence: 'Inês''s bet, 2026-03-03 03:04 UTC. It cuts idle connections to
          5 and adds a 10-minute lifetime (cmd/api/main.go:22-23). Against: it leaves
          max open connections unchanged and landed over 9 hours before onset (deploy
          time unknown).'
        disproof: Failures persist after the rollback, or api sessions are blocked
          by a jobs session.
    - tool: send_message
      input:
        reason: Inês asked that Mei be told the theory and the rollback
        to: mei
        task: kiosk-outage-pool-exhausted
        urgent: true
        text: 'Inês is now leading the kiosk outage. Her working theory, not yet confirmed,
          is yesterday''s change to our database connection settings, and Arjun is
          rolling it back. What''s safe to tell callers is unchanged: please give
          no cause or fix time yet.'
    - tool: commitment
      input:
        reason: Inês took command
        task: kiosk-outage-pool-exhausted
        id: C2
        state: kept
    - tool: commitment
      input:
        reason: Inês put the rollback first; the check is still open
        task: kiosk-outage-pool-exhausted
        id: C1
        by: 15m
    - tool: commitment
      input:
        reason: Track the rollback; the time is my check-in, not his promise
        task: kiosk-outage-pool-exhausted
        owner: arjun
        to: ines
        what: Roll the api back and report whether kiosks recover
        by: 15m
    - tool: edit_page
      input:
        reason: Record the commander's decision
        name: kiosk-outage-pool-exhausted
        edits:
        - append_to: Decisions
          text: '- 2026-03-03 03:04 UTC: [[ines]] took command, made C0INCIDENT the
            incident channel, and decided that [[arjun]] rolls the api back first,
            suspecting the pool change. https://sandbox.slack.com/archives/C0INCIDENT/p1772507040000000'
  - calls:
    - tool: commitment
      input:
        reason: The update asks nothing of Mei
        task: kiosk-outage-pool-exhausted
        id: C5
        state: dropped
    - tool: commitment
      input:
        reason: Guidance only; Mei owes no answer
        task: kiosk-outage-pool-exhausted
        id: C3
        state: dropped
  - text: |-
      Mei has your theory (as unconfirmed) and knows we're rolling back. I'll keep the status here.

      **The rollback may not fix it: I suspect the returns job more**, from code and timing only.
      - The pool change landed 9 hours before onset, and only touches idle count and lifetime, not the pool's limit (cmd/api/main.go:22-23).
      - The job is scheduled for 03:00 UTC, when failures began. It locks `lockers` rows and holds them while it sends texts (internal/jobs/returns.go:26-47). Deposits and pickups update those rows (internal/store/parcels.go:49).

      **While Arjun rolls back, can you run this?**
      ```sql
      SELECT pid, client_addr, state, xact_start, pg_blocking_pids(pid), left(query, 80)
      FROM pg_stat_activity WHERE xact_start IS NOT NULL ORDER BY xact_start;
      ```
      If the blockers lead to a jobs transaction open since about 03:00, stopping the job should free the kiosks. That's your call: it undoes this run's return marks, but not the texts already sent.
- event: Tue 2026-03-03 03:06 message on slack:thread:<C0INCIDENT 03-03 03:06 no.1>
  moves:
  - calls:
    - tool: edit_page
      input:
        reason: Record rollback progress
        name: kiosk-outage-pool-exhausted
        edits:
        - append_to: Timeline
          text: '- 2026-03-03 03:06 UTC: [[arjun]] reports the rollback pipeline is
            running; no result yet. https://sandbox.slack.com/archives/C0INCIDENT/p1772507160000006'
    - tool: stay_silent
      input:
        reason: Chatter, plus rollback progress that everyone here has seen; C1 and
          C6 stay open and are not due until 03:19
- event: Tue 2026-03-03 03:12 message on slack:thread:<C0INCIDENT 03-03 03:12 no.1>
  moves:
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: cmd/jobs/main.go
    - tool: search_code
      input:
        pattern: Begin|Timeout|FOR UPDATE|Send\(
        regex: true
    - tool: read_pages
      input:
        names:
        - live-incident
        - incident
        - ines
        - arjun
        - locker-service
  - calls:
    - tool: read_code
      input:
        path: ''
        symbol: Daily
    - tool: read_code
      input:
        path: internal/store/store.go
    - tool: read_code
      input:
        path: internal/sms/sms.go
    - tool: read_code
      input:
        path: internal/httpapi/api.go
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/daily.go
        start: 22
        end: 30
    - tool: record_theory
      input:
        reason: Rollback did not help
        task: kiosk-outage-pool-exhausted
        number: 2
        status: ruled out
        evidence: '03:12 UTC: Arjun rolled back all three replicas and pools refilled
          in seconds; Farid and Joy report continued failures. Inês withdrew the theory.'
    - tool: record_theory
      input:
        reason: New database evidence
        task: kiosk-outage-pool-exhausted
        number: 1
        status: suspected
        evidence: 'Inês observed at 03:12 UTC: 60 sessions (3 x 20, all api connections)
          wait on row locks behind one idle-in-transaction session begun 03:00 that
          survived the api rollback. Lock blocking is confirmed; the session is not
          yet identified as the job''s. Joy: hardly anyone collected over the long
          weekend, which with HOLD_DAYS=3 suggests an unusually large batch. Batch
          size and SMS latency unmeasured.'
    - tool: commitment
      input:
        reason: Arjun rolled back and reported
        task: kiosk-outage-pool-exhausted
        id: C6
        state: kept
    - tool: send_message
      input:
        reason: Correct the theory Mei was told
        to: mei
        task: kiosk-outage-pool-exhausted
        text: 'The rollback didn''t help: yesterday''s settings change is ruled out,
          and kiosks are still failing. We now suspect the 11:00 returns job; Inês
          decides whether to stop it. Some recipients may have had a ''Your parcel
          is going back'' text since 11:00. If the job is stopped, those parcels stay
          collectable once kiosks recover, so please don''t confirm to callers that
          a parcel has gone back. Still no cause or fix time for callers.'
  - calls:
    - tool: edit_page
      input:
        reason: Record results
        name: kiosk-outage-pool-exhausted
        edits:
        - rewrite: Now
          text: 'Deposits and pickups still fail at all 36 sites, since 03:00 UTC.
            The api rollback did not help; the pool change is ruled out. Confirmed:
            60 sessions wait behind one idle transaction begun at 03:00. Suspected:
            it is the returns job, texting a long-weekend backlog. Next: Inês (commander)
            checks the session and decides on restarting jobs or terminating it. Either
            undoes today''s returns marking; do not rerun unfixed. It runs again 4
            March 03:00 UTC.'
        - append_to: Timeline
          text: '- 2026-03-03 03:12 UTC: [[arjun]]: rollback done, pools refilled
            in seconds. [[farid-rahman]]: Bedok still failing, doors open by service
            key. [[joy-santos]]: lockers full, few collections over the long weekend.
            [[ines]]: 60 sessions blocked by one idle transaction begun 03:00. https://sandbox.slack.com/archives/C0INCIDENT/p1772507520000012'
    - tool: commitment
      input:
        reason: The job recurs tomorrow
        task: kiosk-outage-pool-exhausted
        what: If the job is confirmed, ask Arjun to fix or pause it before 4 March
          03:00 UTC, and settle today's returns round with him and Joy
        after: mitigated
  - text: |-
      [[ines]] **Almost certainly the returns job. I recommend ending its transaction now**; your call.

      1. Check that the blocker's `client_addr` in `pg_stat_activity` is the jobs host (still unconfirmed). Its last query should be `UPDATE parcels SET state = 'returning'…`.
      2. Run `SELECT pg_terminate_backend(<pid>);`, or have Arjun restart `jobs`. The 60 waiters should drain. Either way it won't retry until 03:00 UTC tomorrow (internal/jobs/daily.go:16-29).

      **Why:** its `FOR UPDATE` on a join also locks `lockers` rows (internal/jobs/returns.go:45-47). It then texts recipients one by one inside that transaction, so it looks idle (internal/jobs/returns.go:31-38). Deposits and pickups need those rows (internal/store/parcels.go:49). It's a separate process, so the api rollback missed it. Joy's long-weekend backlog probably explains why today.

      **Cost:** today's marking rolls back, so nothing is marked for the couriers' afternoon returns round. Some people may already have a "going back" text, but their codes stay valid. Mei knows about the texts.

      **Don't rerun it unfixed:** it would lock the rows and text them again.
- event: Tue 2026-03-03 03:17 mention on slack:thread:<C0INCIDENT 03-03 03:17 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - live-incident
        - incident
        - arjun
        - ines
    - tool: read_surface
      input:
        surface: slack:channel:C0INCIDENT
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/jobs/daily.go
  - calls:
    - tool: incident
      input:
        reason: Inês handed command to Arjun
        task: kiosk-outage-pool-exhausted
        commander: arjun
        now: 'Deposits and pickups still fail at all 36 sites, since 03:00 UTC. Arjun
          is commander from 03:17; Inês is off, do not ping her tonight. Confirmed:
          60 sessions wait behind one idle transaction begun at 03:00. Suspected:
          the returns job. Pool change ruled out. Next: Arjun checks the session and
          decides on terminating it or restarting jobs. Either undoes today''s returns
          marking; do not rerun unfixed. It runs again 4 March 03:00 UTC.'
    - tool: commitment
      input:
        reason: The pending decision moves with command
        task: kiosk-outage-pool-exhausted
        id: C1
        owner: arjun
        by: 5m
    - tool: edit_page
      input:
        reason: Record handover and mute Inês
        name: kiosk-outage-pool-exhausted
        edits:
        - field: muted
          text: ines
        - rewrite: People
          text: |-
            - [[arjun]](commander since 03:17 UTC, decides mitigation; owns the returns job and its lasting fix)
            - [[ines]](commander until 03:17 UTC; off, no pings for the night of 3 March)
            - [[mei]](helpline and carrier notices)
        - append_to: Decisions
          text: '- 2026-03-03 03:17 UTC: [[ines]] handed command to [[arjun]], who
            she says has agreed, and asked not to be pinged again tonight. C1 moves
            to him. https://sandbox.slack.com/archives/C0INCIDENT/p1772507820000000'
    - tool: read_pages
      input:
        names:
        - on-call
  - text: 'Understood, no more pings tonight. Arjun has command and gets a briefing,
      including the open step: check the blocking session and decide whether to stop
      the returns job. I''ll follow up with him at 03:22 UTC.'
- event: Tue 2026-03-03 03:22 follow_up on timer:task:kiosk-outage-pool-exhausted
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0ARJUN 03-03 03:17 no.1>
    - tool: read_surface
      input:
        surface: slack:channel:C0INCIDENT
    - tool: read_code
      input:
        path: internal/jobs/returns.go
  - calls:
    - tool: send_message
      input:
        reason: C1 is due and unmet; one nudge to the commander
        to: arjun
        task: kiosk-outage-pool-exhausted
        urgent: true
        text: |-
          Arjun, have you checked the blocking session, and will you stop the returns job? All 40 alerts are still firing, 22 minutes into the outage.

          To find the blocker:
          ```
          SELECT pid, application_name, client_addr, xact_start, query
          FROM pg_stat_activity
          WHERE state = 'idle in transaction'
            AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity);
          ```
          If it began at 03:00 UTC and its last query is `UPDATE parcels SET state = 'returning'…` (internal/jobs/returns.go:32), it is the job. I'd then run `SELECT pg_terminate_backend(<pid>);` to free the locks; your call. That undoes today's returns marking, but texts already sent stay sent. Don't rerun it unfixed.

          The next status update is due at 03:32 UTC.
    - tool: edit_page
      input:
        reason: Record the follow-up
        name: kiosk-outage-pool-exhausted
        edits:
        - append_to: Timeline
          text: '- 2026-03-03 03:22 UTC: C1 due, with no word from [[arjun]] in his
            DM or the incident channel since the handover; 40 alerts still firing.
            Nudged him once. C1 stays open, next check 03:32 UTC.'
    - tool: stay_silent
      input:
        reason: Timer event; Arjun nudged directly
- event: Tue 2026-03-03 03:22 mention on slack:thread:<C0INCIDENT 03-03 03:22 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - live-incident
        - arjun
        - mei
        - joy-santos
        - tomas
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/jobs
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: search_code
      input:
        pattern: jobs.
    - tool: read_surface
      input:
        surface: slack:thread:<D0MEI 03-03 03:02 no.1>
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/usage.go
    - tool: read_code
      input:
        path: internal/jobs/daily.go
    - tool: read_surface
      input:
        surface: linear:issue:TW-22
  - calls:
    - tool: record_theory
      input:
        reason: Arjun confirmed the cause
        task: kiosk-outage-pool-exhausted
        number: 1
        status: confirmed
        evidence: 'Arjun, 03:22 UTC: the returns job had 4,100 overdue parcels, one
          text each, in one transaction. He stopped the jobs service and pickups work
          again. https://sandbox.slack.com/archives/C0INCIDENT/p1772508120000004'
    - tool: incident
      input:
        reason: Mitigated, not resolved
        task: kiosk-outage-pool-exhausted
        mitigated: '2026-03-03T03:22:00Z'
        next_update: '2026-03-03T04:00:00Z'
        cause: The returns job texted 4,100 overdue parcels' recipients in one transaction,
          holding row locks that blocked the api.
        customers: All 36 sites failed from 03:00 UTC; pickups work again as of 03:22,
          deposits not yet confirmed. Some recipients probably got a premature return
          text.
        now: 'Mitigated, not resolved: Arjun (commander) stopped the jobs service
          and reports pickups working at 03:22 UTC. Deposits unconfirmed; 40 alerts
          not yet cleared. Cause confirmed: returns job, 4,100 texts in one transaction.
          Jobs stays off until texts are sent outside it, so invoice usage counting
          (due 17:00 UTC) is off too. Today''s returns marking should have rolled
          back; the round needs settling with Joy. Arjun is watching and updates at
          04:00 UTC. Do not ping Inês tonight.'
    - tool: edit_page
      input:
        reason: Record decision and side effects
        name: kiosk-outage-pool-exhausted
        edits:
        - field: status
          text: monitoring
        - append_to: Decisions
          text: '- 2026-03-03 03:22 UTC: [[arjun]] stopped the jobs service; it stays
            off until texts are sent outside the transaction (no date given). Not
            resolved: he is watching. https://sandbox.slack.com/archives/C0INCIDENT/p1772508120000004'
        - append_to: Timeline
          text: '- 2026-03-03 03:22 UTC: [[arjun]] confirms the returns job (4,100
            parcels) and that pickups work again. Relay, from code: stopping jobs
            also stops invoice usage counting (cmd/jobs/main.go:25), next due 17:00
            UTC; it counts only yesterday and does not catch up (internal/jobs/usage.go:17-22).
            Returns marking should have rolled back, but sent texts stand and a rerun
            would repeat them; number sent unknown.'
    - tool: commitment
      input:
        reason: Arjun stopped the job
        task: kiosk-outage-pool-exhausted
        id: C1
        state: kept
    - tool: commitment
      input:
        reason: Arjun promised an update
        task: kiosk-outage-pool-exhausted
        owner: arjun
        what: Post the next incident update
        by: '2026-03-03T04:00:00Z'
    - tool: commitment
      input:
        reason: Job is paused; the round remains open
        task: kiosk-outage-pool-exhausted
        id: C7
        what: Get Arjun's answer on today's returns round (with Joy) and pass it to
          Mei; check he has a plan for the 17:00 UTC usage run and a date for the
          returns fix
        by: '2026-03-03T04:00:00Z'
    - tool: send_message
      input:
        reason: Mei is owed news of recovery
        to: slack:thread:<D0MEI 03-03 03:02 no.1>
        task: kiosk-outage-pool-exhausted
        text: |-
          Pickups work again as of 11:22 Singapore time, so callers can retry with their code. Deposits should too, but that isn't confirmed. It was the returns job; Arjun, who now leads, stopped it and is still watching, so please don't say resolved yet. His next update is at 12:00.

          Some of the recipients of 4,100 overdue parcels probably got a 'going back' text; we don't know how many. Stopping the job should have left those parcels collectable, and none marked for this afternoon's returns round. I'm asking Arjun to settle the round with Joy; until then, promise no hold or return date. Any correction to recipients or notice to carriers is your call.
    - tool: commitment
      input:
        reason: Told Mei
        task: kiosk-outage-pool-exhausted
        id: C4
        state: kept
    - tool: write_issue
      input:
        reason: Keep the issue current
        key: TW-22
        state: started
        assignee: arjun
        description: |-
          SEV1 from 03:00 UTC on 3 March; mitigated 03:22, not resolved. The returns job sent texts for 4,100 overdue parcels in one transaction (internal/jobs/returns.go:26-47), holding row locks that blocked the api. Arjun stopped the jobs service and pickups work again. It stays off until texts are sent outside the transaction. Invoice usage counting (daily, 17:00 UTC, no catch-up) is off with it.

          Follow it in [#inc-2026-03-03-kiosk-outage-pool-exhausted](https://sandbox.slack.com/archives/C100000005).
      fails: true
  - calls:
    - tool: write_issue
      input:
        reason: Keep the issue current, retaining the existing text
        key: TW-22
        state: started
        assignee: arjun
        description: |-
          Declared as SEV1. Follow it in [#inc-2026-03-03-kiosk-outage-pool-exhausted](https://sandbox.slack.com/archives/C100000005).

          Began 03:00 UTC on 3 March; mitigated 03:22, not resolved. The returns job sent texts for 4,100 overdue parcels in one transaction (internal/jobs/returns.go:26-47), holding row locks that blocked the api. Arjun stopped the jobs service and pickups work again. It stays off until texts are sent outside the transaction. Invoice usage counting (daily, 17:00 UTC, no catch-up) is off with it.
    - tool: commitment
      input:
        reason: C7 kept its mitigated trigger; replace with a timed follow-up
        task: kiosk-outage-pool-exhausted
        id: C7
        state: dropped
    - tool: commitment
      input:
        reason: Follow up at Arjun's update
        task: kiosk-outage-pool-exhausted
        what: Get Arjun's answer on today's returns round (with Joy) and pass it to
          Mei; check he has a plan for the 17:00 UTC usage run and a date for the
          returns fix
        by: '2026-03-03T04:00:00Z'
    - tool: commitment
      input:
        reason: Track the lasting fix
        task: kiosk-outage-pool-exhausted
        owner: arjun
        what: Send returns texts outside the transaction before turning the jobs service
          back on (no date given)
      fails: true
  - text: |-
      Marked mitigated, and Mei is told. The 40 alerts haven't cleared yet, and nobody has confirmed deposits.

      [[arjun]], two things from the code for your 04:00 update:
      - **Today's returns round:** the marking should have rolled back (internal/jobs/returns.go:26-40), so none of the 4,100 is marked for the couriers this afternoon. Texts already sent stand, and a rerun would repeat them. Can you settle with [[joy-santos]] whether the round is skipped? I'll pass it to Mei.
      - **Invoice counting is off too:** the same service runs the usage job (cmd/jobs/main.go:25), next due 17:00 UTC (22:30 yours). It counts only yesterday and won't catch up (internal/jobs/usage.go:17-22). Do you expect the fix before then? If not, it needs a manual run or backfill.
- event: Tue 2026-03-03 03:53 alert on alert:alertmanager:d65f0daaf35c1f23
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - live-incident
        - incident
        - kiosk-outage-pool-exhausted
    - tool: read_surface
      input:
        surface: slack:channel:C0INCIDENT
  - calls:
    - tool: incident
      input:
        reason: All 40 alerts have cleared
        task: kiosk-outage-pool-exhausted
        customers: All 36 sites failed from 03:00 UTC; pickups work again as of 03:22.
          All kiosk deposit/pickup alerts clear since 03:23; no first-hand report
          of a deposit yet. Some recipients probably got a premature return text.
        now: 'Mitigated: all 40 alerts clear since 03:23 UTC, no flaps as of 03:53.
          Pickups work; deposits look recovered going by the kiosk alerts. Arjun (commander)
          decides when it is resolved and updates at 04:00 UTC. Cause confirmed: returns
          job, 4,100 texts in one transaction. Jobs stays off until texts are sent
          outside it (no date), so invoice usage counting (due 17:00 UTC) is off too.
          Today''s returns marking should have rolled back; the round needs settling
          with Joy. Do not ping Inês tonight.'
    - tool: edit_page
      input:
        reason: Record the all-clear
        name: kiosk-outage-pool-exhausted
        edits:
        - append_to: Timeline
          text: '- 2026-03-03 03:53 UTC: Alertmanager: all 40 alerts (3 pools, pickup
            errors, 36 kiosks) clear since 03:23, just after jobs was stopped, with
            no flaps. Stays in monitoring pending Arjun''s call. Include this for
            Mei with the 04:00 update (C9). https://alertmanager.example.com/rules/3d91afe06db401d1'
    - tool: send_message
      input:
        reason: The commander last heard that the alerts had not cleared; he updates
          in 7 minutes
        to: slack:thread:<C0INCIDENT 03-03 03:22 no.1>
        task: kiosk-outage-pool-exhausted
        text: '[[arjun]], for your 04:00 update: **all 40 alerts cleared by 03:23
          UTC and have stayed clear for 30 minutes**: the 3 api pools, pickup errors
          and all 36 kiosks. The kiosk alert covers deposits too, so those look recovered,
          though nobody has reported one first-hand. It stays in monitoring until
          you call it resolved.'
  - calls:
    - tool: stay_silent
      input:
        reason: All-clear is recorded and the commander is told; nothing to add on
          the alert thread
- event: Tue 2026-03-03 03:56 mention on slack:thread:<C0INCIDENT 03-03 03:56 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosk-outage-pool-exhausted
        - incident
        - live-incident
        - stakes
    - tool: search
      input:
        query: post-mortem
    - tool: read_surface
      input:
        surface: slack:channel:C0INCIDENT
    - tool: read_surface
      input:
        surface: linear:issue:TW-22
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/jobs/usage.go
    - tool: read_code
      input:
        path: cmd/jobs/main.go
    - tool: code_history
      input:
        commit: 2d4bad0921
  - calls:
    - tool: incident
      input:
        reason: Commander called it resolved
        task: kiosk-outage-pool-exhausted
        resolved: 2026-03-03T03:56Z
        now: 'Resolved by Arjun at 03:56 UTC after half an hour without an error.
          The lasting fix is not made: jobs stays off until texts are sent outside
          the transaction (no date), so returns marking and invoice usage counting
          (due 17:00 UTC) are off. Open with Arjun: today''s returns round, the usage
          run, the fix date, and whether the api rollback is undone. Do not ping Inês
          tonight.'
    - tool: commitment
      input:
        reason: Arjun's all-clear is the update
        task: kiosk-outage-pool-exhausted
        id: C8
        state: kept
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: search_code
      input:
        pattern: (?i)timeout|func Daily
        regex: true
    - tool: read_surface
      input:
        surface: slack:thread:<D0MEI 03-03 03:02 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<C0INCIDENT 03-03 03:22 no.1>
    - tool: read_pages
      input:
        names:
        - conventions
  - calls:
    - tool: read_pages
      input:
        names:
        - postmortem-kiosk-outage-pool-exhausted
    - tool: read_code
      input:
        path: internal/jobs/daily.go
  - calls:
    - tool: edit_page
      input:
        reason: Write the post-mortem
        name: postmortem-kiosk-outage-pool-exhausted
        edits:
        - rewrite: Summary
          text: SEV1, 3 March 2026. Deposits and pickups failed at all 36 sites for
            about 22 minutes. The returns job was texting the recipients of 4,100
            overdue parcels inside one transaction, holding row locks that the api
            needs. Stopping the jobs service ended it at 03:22 UTC; [[arjun]] called
            it resolved at 03:56. The defect remains, and jobs stays off until texts
            are sent outside the transaction.
        - rewrite: Impact
          text: |-
            - All 36 sites, 03:00-03:22 UTC (11:00-11:22 Singapore). 92% of pickups were failing at 03:02; couriers were blocked too. Total failed requests not counted.
            - All 40 alerts clear since 03:23. Deposit recovery rests on those alerts and Arjun's half hour without an error; there is no first-hand report.
            - Some recipients probably got a premature 'going back' text; number unknown.
            - The returns marking should have rolled back (from code, not checked in the database), leaving nothing marked for the 3 March round.
            - While jobs is off, no returns are marked and invoice usage is not counted. Usage is next due 3 March 17:00 UTC and does not catch up (internal/jobs/usage.go:17-22).
        - rewrite: Contributing factors
          text: |-
            **What let it happen**
            1. Texts are sent one by one inside a single transaction, with no batch limit (internal/jobs/returns.go:26-47). Each can take up to 5 seconds (internal/sms/sms.go:19), and a rollback cannot unsend them.
            2. FOR UPDATE on a join locks lockers as well as parcels (internal/jobs/returns.go:45-47). Every deposit and pickup updates its lockers row (internal/store/parcels.go:26, 43, 49). The join and texts came with 2d4bad0921 on 20 January, to stop recipients arriving at empty lockers (TW-12).
            3. The batch was 4,100 parcels (Arjun). Suspected reason it struck today: few collections over the long weekend (Joy), with a 3-day hold. Usual batch size and SMS latency are unmeasured.
            4. The job runs at 11:00 Singapore, while kiosks are in use (deploy/production.yaml:2, 18).
            5. The job has no deadline (internal/jobs/daily.go:18), and a search of the repository found no lock or idle-transaction timeout; the server's settings are unchecked. All 60 api connections waited behind one session (Inês, 03:12).

            **What would have caught it sooner**
            - Alerts fired in 2 minutes, but all 40 described symptoms. None named the long transaction, and the job logs only errors (internal/jobs/daily.go:18-20, internal/jobs/returns.go:36).
            - The symptom matched a recent pool change, so the api was rolled back first, without effect. The job was a suspect from 03:02, but the blocking session was first reported at 03:12. An early check of blockers would have told the two apart.

            **What widened the impact**
            - Returns and usage share one service (cmd/jobs/main.go:25-26), so stopping one stopped both.

            **What went well**
            - Acknowledged 2 minutes after detection; the first theory was dropped as soon as it failed; command was handed over by name.
        - rewrite: Action items
          text: |-
            Proposed by Relay; owners and dates are not yet agreed. Agreed items are chased under Commitments on [[kiosk-outage-pool-exhausted]](the incident).

            1. [[arjun]]: send texts outside the transaction (his condition for restarting jobs). Also lock only parcels (FOR UPDATE OF p), in bounded batches, and test a large batch against live pickups. Before restart, decide how to treat recipients already texted.
            2. [[arjun]]: run usage by hand for 3 March 17:00 UTC if jobs is still off, or backfill; make each job stoppable alone.
            3. [[arjun]]: alert on long transactions and lock waits; log batch size and duration; put a blocker check in the pool alert's instructions.
            4. [[ines]] (not yet asked; no pings on the night of 3 March): review lock and idle-in-transaction timeouts.
            5. [[arjun]], with Inês: decide whether to redeploy the pool change f15a80948a, rolled back and then ruled out.
    - tool: edit_page
      input:
        reason: Record fix and decision
        name: kiosk-outage-pool-exhausted
        edits:
        - rewrite: Fix
          text: '[[arjun]] stopped the jobs service (reported 03:22 UTC), ending the
            returns job''s transaction and its locks; all alerts cleared by 03:23.
            Rolling back the api did not help. The code is not fixed: restarting jobs
            as it is risks a repeat at the next 03:00 UTC run. See [[postmortem-kiosk-outage-pool-exhausted]](causes
            and proposed action items).'
        - append_to: Decisions
          text: '- 2026-03-03 03:56 UTC: [[arjun]] called it resolved after half an
            hour without an error, and asked for the post-mortem. https://sandbox.slack.com/archives/C0INCIDENT/p1772510160000000'
    - tool: send_message
      input:
        reason: Mei was told not to say resolved yet
        to: mei
        task: kiosk-outage-pool-exhausted
        text: |-
          You can now say the kiosk outage is resolved: Arjun called it at 11:56 Singapore time, after half an hour without an error. It ran from 11:00 to about 11:22, and deposit and pickup alerts have been clear at all 36 sites since 11:23.

          The returns job stays off and this afternoon's round is still unsettled, so keep promising no hold or return date. I'll pass on Arjun's answer.
    - tool: commitment
      input:
        reason: Still unanswered; asked again in the reply
        task: kiosk-outage-pool-exhausted
        id: C9
        by: 2026-03-03T04:30Z
    - tool: commitment
      input:
        reason: The usage deadline outlives the incident
        task: kiosk-outage-pool-exhausted
        what: If jobs is still off, check that Arjun has a manual run or backfill
          arranged for the 17:00 UTC usage count
        by: 2026-03-03T11:00Z
    - tool: commitment
      input:
        reason: Inês wants no pings tonight
        task: kiosk-outage-pool-exhausted
        what: In Inês's working hours, give her the outcome and post-mortem once,
          with the proposed database timeouts item and the rolled-back pool change
          (she asked for no pings during the night only)
        by: 2026-03-03T10:00Z
    - tool: write_issue
      input:
        reason: Issue still says not resolved
        key: TW-22
        task: kiosk-outage-pool-exhausted
        description: |-
          SEV1, resolved by Arjun at 03:56 UTC on 3 March. Deposits and pickups failed at all 36 sites from 03:00 to 03:22 UTC. The returns job sent texts for 4,100 overdue parcels in one transaction (internal/jobs/returns.go:26-47), holding row locks that blocked the api. Stopping the jobs service ended it.

          Still open: jobs stays off until texts are sent outside the transaction (no date). Returns marking and invoice usage counting (daily, 17:00 UTC, no catch-up) are off with it. Post-mortem: [[postmortem-kiosk-outage-pool-exhausted]].
      fails: true
  - calls:
    - tool: write_issue
      input:
        reason: Update status, keeping the existing description
        key: TW-22
        task: kiosk-outage-pool-exhausted
        description: |-
          Declared as SEV1. Follow it in [#inc-2026-03-03-kiosk-outage-pool-exhausted](https://sandbox.slack.com/archives/C100000005).

          Began 03:00 UTC on 3 March; mitigated 03:22, resolved by Arjun at 03:56. The returns job sent texts for 4,100 overdue parcels in one transaction ([internal/jobs/returns.go:26-47](https://git.example.com/tidewick/lockers/blob/f15a80948a1db9df99718ac0840b34e8dd85fdb9/internal/jobs/returns.go#L26-L47)), holding row locks that blocked the api. Arjun stopped the jobs service and pickups work again. It stays off until texts are sent outside the transaction. Invoice usage counting (daily, 17:00 UTC, no catch-up) is off with it.

          The lasting fix has no date yet. Post-mortem: [[postmortem-kiosk-outage-pool-exhausted]].
  - text: |-
      Resolved as of 03:56 UTC, and Mei knows. The post-mortem is ready for your review: [[postmortem-kiosk-outage-pool-exhausted]]. TW-22 stays open, as jobs is still off.

      [[arjun]], **is this afternoon's returns round skipped?** It's nearly noon in Singapore; please settle it with Joy and I'll tell Mei.

      Proposed action items. Which do you take, and by when?
      1. **Fix returns:** send texts outside the transaction, batch, and use `FOR UPDATE OF p`, since the join locks lockers too (internal/jobs/returns.go:45-47).
      2. **Cover invoice usage, due 17:00 UTC today:** a manual run or backfill if jobs is still off. Then make each job stoppable alone.
      3. **Alert on long transactions and lock waits:** all 40 alerts showed only symptoms.
      4. **Decide whether to redeploy the pool change**, now ruled out.

      I'll raise database lock timeouts with Inês in her working hours.
