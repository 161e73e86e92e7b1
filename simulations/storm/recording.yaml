made: model-played
method: 'A Claude model answered each request blind: a fresh instance for each event,
  given only that event''s requests, and not the scenario, its checks or Relay''s
  source.'
passed: 30
turns:
- event: Tue 2026-03-03 03:02 alert on alert:alertmanager:d65f0daaf35c1f23
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - live-incident
        - ines
        - arjun
        - mei
        - tomas
    - tool: locate
      input:
        report: 'ApiDatabasePoolExhausted: all 20 database connections in use; pickups
          end in 503 after 8 s. pool, transaction, timeout, pickup, door gateway'
    - tool: search_pages
      input:
        query: database pool exhausted pickup 503
    - tool: code_history
      input:
        path: .
  - calls:
    - tool: read_pages
      input:
        names:
        - on-call
        - locker-service
    - tool: code_history
      input:
        commit: f15a80948a
    - tool: read_code
      input:
        path: internal/httpapi/api.go
    - tool: read_code
      input:
        path: cmd/api/main.go
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: internal/doors/doors.go
    - tool: read_code
      input:
        path: internal/jobs/daily.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: internal/sms/sms.go
    - tool: search_code
      input:
        pattern: CREATE|INDEX
        regex: true
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: search_code
      input:
        pattern: Returns|Atomically
        regex: true
    - tool: code_history
      input:
        commit: 2d4bad0921
    - tool: read_code
      input:
        path: cmd/jobs/main.go
  - calls:
    - tool: create_page
      input:
        reason: One task for the storm of 40 alerts
        kind: task
        name: kiosks-down-pool-exhausted
        title: 'Pickups and deposits fail at all 36 sites: database pool exhausted'
        body: |-
          ## Now
          Live since about 03:00 UTC (11:00 Singapore) on 2026-03-03. 92% of pickups end in 503; all 36 kiosks and all 3 api pools alert. Suspected, not confirmed: the 11:00 returns job holds locker row locks while it sends texts. Next: Inês checks the blocking session and decides the mitigation.

          If the job is stopped, its transaction rolls back but sent texts stay sent, and it does not run again until 11:00 tomorrow: the afternoon returns round will need a plan.

          ## People
          - [[ines]](on call, decides mitigations)
          - [[arjun]](owns the returns job; second on call, in working hours now)
          - [[mei]](helpline and notices)

          ## Related Work Items
          - [[locker-service]](the affected service)

          ## Timeline
          - 2026-03-03 03:00 UTC: returns job scheduled (deploy/production.yaml:18); pickups begin to fail, per Alertmanager.
          - 2026-03-03 03:02 UTC: 40 alerts fire. https://alertmanager.example.com/rules/3d91afe06db401d1
    - tool: record_theory
      input:
        reason: Timing and code both fit
        task: kiosks-down-pool-exhausted
        status: suspected
        claim: The returns job locks lockers rows for its whole run of texts, so deposits
          and pickups block and fill the pools.
        evidence: 'Scheduled for 03:00 UTC (deploy/production.yaml:2,18), when failures
          began. Since 2d4bad0921, FOR UPDATE covers joined lockers (internal/jobs/returns.go:45-47)
          and texts are sent in the transaction (:35). Deposits and pickups update
          those rows (internal/store/parcels.go:49). Unknown why today and not earlier:
          more overdue parcels or slow SMS are unchecked.'
        disproof: No jobs transaction blocks api sessions, or failures persist after
          it ends.
    - tool: record_theory
      input:
        reason: Latest change touches the pool
        task: kiosks-down-pool-exhausted
        status: suspected
        claim: 'Less likely: f15a80948a (5 idle connections, 10 minute lifetime) starves
          the pool by reconnecting.'
        evidence: cmd/api/main.go:22-23 changed 2 March 17:40 UTC. But it leaves the
          cap of 20 alone and predates onset by 9 hours.
        disproof: Api sessions wait on row locks, and recover without a rollback.
    - tool: send_message
      input:
        reason: Paged with the outage; asked to check the blocker and decide on stopping
          the returns job
        to: ines
        task: kiosks-down-pool-exhausted
        urgent: true
        reply_by: 10m
        text: |-
          **Kiosks are failing at all 36 sites since 03:00 UTC:** 92% of pickups end in 503, and all 3 api pools are full. Lunch peak is next.

          **Suspected:** the returns job, due at 03:00 UTC, locks `lockers` rows (internal/jobs/returns.go:45-47) and holds them while texting each recipient (internal/jobs/returns.go:35). Pickups and deposits need those rows (internal/store/parcels.go:49).

          **Can you check `pg_stat_activity` / `pg_blocking_pids` for a jobs transaction open since 03:00?** If it is the blocker, I suggest ending that session; your call. That rolls back today's return marks, but not texts already sent. A restart won't rerun it today; a manual rerun would lock and text again.

          If there is no blocker, the next lead is yesterday's idle-connection change, f15a80948a (less likely: 9 hours before onset).
    - tool: send_message
      input:
        reason: Told of the outage, what is safe to say and what to collect
        to: mei
        task: kiosks-down-pool-exhausted
        urgent: true
        text: |-
          Since about 11:00 Singapore time, pickups and deposits are failing at all 36 sites (92% of pickups). I am paging Inês; there is no fix time yet.

          Safe to say: we have a fault at the kiosks, please try later. Please don't promise a time. Whether to notify carriers is your call.

          Please collect site and time for anyone whose code stops working, whose deposit gave no code, or who got a 'going back' text today. This afternoon's returns may be affected; that is not confirmed. I'll update you when this moves.
    - tool: create_issue
      input:
        reason: Customer requests are failing now
        title: 'Pickups and deposits fail at all 36 sites: database pool exhausted'
        description: 'Since 03:00 UTC on 3 March, 92% of pickups end in 503. Suspected:
          the returns job holds lockers row locks while texting (internal/jobs/returns.go:35,45-47),
          blocking internal/store/parcels.go:49. Check for the blocking session and
          mitigate first. If confirmed, proposed fix: FOR UPDATE OF p, and send texts
          after commit.'
        priority: urgent
        task: kiosks-down-pool-exhausted
    - tool: set_follow_up
      input:
        reason: Escalate if the page is unanswered
        task: kiosks-down-pool-exhausted
        when: 10m
        waiting_for: ines
        note: If Inês has not answered, page Arjun (second on call, in hours, owns
          the job). Greta only if the outage passes 05:00 UTC or parcels or data are
          lost.
      fails: true
  - text: |-
      **Pickups and deposits are failing at all 36 sites**; 92% of pickups have ended in 503 since about 03:00 UTC. I am treating the 40 alerts as one incident, TW-22.

      **Suspected, not confirmed:** the 03:00 UTC returns job locks locker rows (internal/jobs/returns.go:45-47) while it sends texts (internal/jobs/returns.go:35). Kiosk requests need those rows (internal/store/parcels.go:49), so they would wait and fill the pools. Yesterday's idle-connection change is a weaker lead.

      Inês is paged to check for the blocking session and decide whether to end it. Mei has what to tell callers.
- event: Tue 2026-03-03 03:04 mention on slack:thread:<C0INCIDENT 03-03 03:04 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - live-incident
        - incident
        - mei
        - arjun
        - on-call
  - calls:
    - tool: bind_surface
      input:
        reason: Inês named this the incident channel
        task: kiosks-down-pool-exhausted
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: code_history
      input:
        commit: f15a80948a
    - tool: read_code
      input:
        path: internal/store/parcels.go
  - calls:
    - tool: send_message
      input:
        reason: Told, at Inês's request, that the working theory is yesterday's pool
          change and that the api is being rolled back; unconfirmed, no time
        to: mei
        task: kiosks-down-pool-exhausted
        text: |-
          Update from Inês, who is leading the incident: her working theory is yesterday's change to our database connection pool, and Arjun is rolling it back. The cause is not confirmed, and we don't yet know that the rollback will restore service.

          Safe to say: pickups and deposits are still failing, and engineers are working on it. Please don't give callers a cause or a time yet. I'll tell you the result.
    - tool: set_status
      input:
        reason: Inês took command and asked for a status here
        task: kiosks-down-pool-exhausted
        commander: ines
        impact: Pickups and deposits failing at all 36 sites since about 03:00 UTC;
          92% of pickups end in 503. TW-22.
        theory: 'Working theory (Inês): yesterday''s connection pool change, f15a80948a.
          Also suspected (Relay): the 03:00 UTC returns job holds locker row locks
          while it sends texts. Neither is confirmed.'
        doing: 'Arjun: rolling back the api. Inês: commanding. Relay: keeping Mei
          informed. No check for blocking database sessions reported yet.'
        next_update: 10m
    - tool: edit_page
      input:
        reason: Record Inês's command and rollback decision; she answered the page
        name: kiosks-down-pool-exhausted
        edits:
        - replace: 'Suspected, not confirmed: the 11:00 returns job holds locker row
            locks while it sends texts. Next: Inês checks the blocking session and
            decides the mitigation.'
          text: 'Inês is commander. Her working theory is the pool change (T2), and
            Arjun is rolling the api back first. The returns job''s row locks (T1)
            are still suspected; neither is confirmed and no blocker check has been
            reported. Next: get the rollback''s result and tell Mei; if failures persist,
            Inês decides on stopping the job.'
        - replace: '- [ ] 2026-03-03 03:12:02 UTC'
          text: '- [x] 2026-03-03 03:12:02 UTC'
        - replace: '[[ines]](on call, decides mitigations)'
          text: '[[ines]](commander, on call, decides mitigations)'
        - append_to: Decisions
          text: '- 2026-03-03 03:04 UTC: [[ines]] took command and decided that [[arjun]]
            rolls the api back first, suspecting the pool change (T2). https://sandbox.slack.com/archives/C0INCIDENT/p1772507040000000'
    - tool: set_follow_up
      input:
        reason: Check the rollback's result
        task: kiosks-down-pool-exhausted
        when: 10m
        note: Get the rollback's result, update the status and tell Mei. If still
          failing, ask Inês about the blocker check and stopping the returns job.
  - text: |-
      Mei has your theory and knows we're rolling back. I told her the cause is unconfirmed.

      **The rollback may not be enough: I suspect the returns job more.** The pool change was committed 9 hours before the failures and leaves the cap of 20 alone. The job was due at 03:00 UTC, just as they began. It locks locker rows until all its texts are sent (internal/jobs/returns.go:26-47), and pickups and deposits update those rows (internal/store/parcels.go:49). That is from the code only.

      While Arjun rolls back, this will tell them apart:
      ```sql
      SELECT pid, state, xact_start, pg_blocking_pids(pid), left(query, 60)
      FROM pg_stat_activity WHERE xact_start IS NOT NULL ORDER BY xact_start;
      ```
      If api sessions queue behind one transaction open since 03:00, it's the job, and stopping it should free them. Your call: its updates would roll back, sent texts stay sent, and it won't rerun until tomorrow.
- event: Tue 2026-03-03 03:12 mention on slack:thread:<C0INCIDENT 03-03 03:12 no.7>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - live-incident
        - incident
        - on-call
    - tool: locate
      input:
        report: Postgres sessions waiting on row locks behind one idle in transaction,
          began at 03:00, survived api rollback; daily job cron, BEGIN, FOR UPDATE,
          transaction
    - tool: read_code
      input:
        path: lockers
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/store/store.go
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: internal/jobs/daily.go
    - tool: read_code
      input:
        path: cmd/jobs/main.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: cmd/api/main.go
    - tool: code_history
      input:
        commit: 2d4bad0921
    - tool: read_surface
      input:
        surface: '#incident'
    - tool: read_pages
      input:
        names:
        - arjun
        - mei
        - locker-service
  - calls:
    - tool: bind_surface
      input:
        reason: Inês named this the incident channel
        task: kiosks-down-pool-exhausted
        surface: slack:channel:C0INCIDENT
    - tool: record_theory
      input:
        reason: The rollback did not help
        task: kiosks-down-pool-exhausted
        number: 2
        status: ruled out
        evidence: 'Arjun, 03:12 UTC: all three replicas rolled back and pools refilled
          within seconds. Inês saw 60 sessions waiting on row locks and withdrew the
          theory.'
    - tool: record_theory
      input:
        reason: Postgres shows what T1 predicts; the blocker is not yet identified
        task: kiosks-down-pool-exhausted
        number: 1
        status: suspected
        evidence: 'Inês, 03:12 UTC: 60 sessions (3 replicas x 20 connections) wait
          on row locks behind one idle in transaction, since 03:00, surviving the
          api rollback. Lock blocking is observed; that the blocker is the jobs process
          is inferred. Joy Santos, 03:12: few collected over the long weekend, which
          may explain a large batch today (not counted).'
    - tool: send_message
      input:
        reason: 'Corrected: the pool change was not the cause and the rollback did
          not help; still down, returns job suspected, no time'
        to: mei
        task: kiosks-down-pool-exhausted
        text: |-
          Correction: yesterday's pool change was not the cause. The rollback finished and pickups and deposits are still failing. We now strongly suspect the 11:00 job that marks overdue parcels for return is blocking the database; I'm recommending to Inês that we stop it, which is her call.

          Safe to say: the lockers are still down and we're working on it. Please give no time yet.

          Some recipients may have had a text today saying their parcel "is going back". If the job is stopped, those parcels stay collectable once the kiosks recover, until the job is rerun. This afternoon's returns round may be affected too, so please promise nothing about it yet.
    - tool: set_status
      input:
        reason: Rollback failed to help; one blocking transaction found
        task: kiosks-down-pool-exhausted
        commander: ines
        impact: Pickups and deposits still failing at all 36 sites, since about 03:00
          UTC (92% of pickups ending in 503 at 03:02). [TW-22](https://linear.app/sandbox/issue/TW-22).
        theory: 'Observed: 60 sessions wait on row locks behind one idle transaction.
          Strongly suspected: it is the 03:00 UTC returns job, holding locker rows
          while it sends texts. Pool change ruled out: the rollback did not help.'
        doing: 'Inês: to decide on ending the blocking session or stopping jobs (recommended).
          Arjun: api rollback done. Relay: keeping Mei informed.'
        next_update: 10m
    - tool: edit_page
      input:
        reason: Record the rollback's result, the blocker and the way out
        name: kiosks-down-pool-exhausted
        edits:
        - rewrite: Now
          text: |-
            Still down at 03:12 UTC, since about 03:00 on 2026-03-03, at all 36 sites. Inês is commander. The api rollback did not help (T2 ruled out). She sees 60 sessions behind one idle transaction, very likely the returns job (T1). Relay recommends terminating that session or restarting jobs; Inês decides. Next: get the result, confirm T1, tell Mei.

            Stopping it rolls back all of today's returning marks; sent texts stay sent, and a rerun would repeat them. It next runs at 03:00 UTC on 4 March. After recovery, ask Arjun for a fix before then (FOR UPDATE OF p, texts after commit) and a plan for this afternoon's returns round, with Mei. The pool change remains rolled back.
        - append_to: Timeline
          text: |-
            - 2026-03-03 03:12 UTC: [[arjun]] reports the api rollback done; pools refilled within seconds. [[ines]] drops the pool theory and finds 60 sessions behind one idle in transaction since 03:00. https://sandbox.slack.com/archives/C0INCIDENT/p1772507520000012
            - 2026-03-03 03:12 UTC: in #incident, Joy Santos says few parcels were collected over the long weekend; Farid Rahman says Bedok still fails, and doors open with his service key.
        - replace: '- [ ] 2026-03-03 03:14 UTC: Get the rollback''s result'
          text: '- [x] 2026-03-03 03:14 UTC: Get the rollback''s result'
    - tool: set_follow_up
      input:
        reason: Check whether ending the blocker restored service
        task: kiosks-down-pool-exhausted
        when: 10m
        note: Get Inês's decision and its result; update T1 and tell Mei. Once recovered,
          ask Arjun for the fix before 03:00 UTC on 4 March and a plan for this afternoon's
          returns round.
  - text: |-
      **Almost certainly the returns job. I recommend ending that session; your call.** It runs in `jobs`, which the api rollback didn't touch.

      **Way out**
      1. Check that the blocker's client is the `jobs` host. Its last query should be `UPDATE parcels SET state = 'returning'…`, or the `SELECT … FOR UPDATE`. That would confirm it.
      2. Run `SELECT pg_terminate_backend(<pid>);` or have Arjun restart `jobs`. The locks release and the pools should drain. It won't retry until 03:00 UTC tomorrow (internal/jobs/daily.go:24-29).

      **Why:** it starts at 03:00 UTC (deploy/production.yaml:18, Singapore time). Its `FOR UPDATE` also locks the joined `lockers` rows (internal/jobs/returns.go:45-47), then it idles in the transaction while texting each recipient (internal/jobs/returns.go:35). Every pickup and deposit updates its locker's row (internal/store/parcels.go:49). Your 60 matches 3 replicas × 20 connections. Why today is probably the long-weekend backlog Joy mentioned.

      **Cost:** today's return marks roll back, so the afternoon returns round needs a plan. Texts already sent stay sent. Don't rerun it as is: it would lock again and repeat them.

      **Fix before tomorrow's run:** `FOR UPDATE OF p`, and text after commit.

      I've told Mei it wasn't the pool change.
- event: Tue 2026-03-03 03:17 mention on slack:thread:<C0INCIDENT 03-03 03:17 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - live-incident
        - arjun
        - ines
        - locker-service
    - tool: read_surface
      input:
        surface: slack:thread:<C0INCIDENT 03-03 03:12 no.7>
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        section: Theories
  - calls:
    - tool: edit_page
      input:
        reason: Inês handed command to Arjun and is not to be pinged tonight
        name: kiosks-down-pool-exhausted
        edits:
        - replace: Still down at 03:12 UTC, since about 03:00 on 2026-03-03, at all
            36 sites. Inês is commander.
          text: 'Still down at 03:17 UTC (40 alerts firing), since about 03:00 on
            2026-03-03, at all 36 sites. Arjun is commander since 03:17. Inês is off:
            do not ping her again tonight.'
        - replace: She sees 60 sessions
          text: Inês saw 60 sessions
        - replace: 'Inês decides. Next: get the result,'
          text: 'Arjun decides; nobody has reported doing it yet. Next: get his decision
            and its result,'
        - rewrite: People
          text: |-
            - [[arjun]](commander since 03:17 UTC, decides mitigations; owns the returns job; in working hours now)
            - [[ines]](commander until 03:17 UTC on 3 March; off, do not ping again tonight)
            - [[mei]](helpline and notices)
        - replace: Get Inês's decision and its result;
          text: Get Arjun's decision and its result (do not ping Inês);
        - append_to: Decisions
          text: '- 2026-03-03 03:17 UTC: [[ines]] handed command to [[arjun]], who
            she says has agreed. She is off and asked not to be pinged again tonight.
            https://sandbox.slack.com/archives/C0INCIDENT/p1772507820000000'
    - tool: set_status
      input:
        reason: Inês handed command to Arjun
        task: kiosks-down-pool-exhausted
        commander: arjun
        impact: Pickups and deposits still failing at all 36 sites, since about 03:00
          UTC (92% of pickups ending in 503 at 03:02). All 40 alerts still firing
          at 03:17. [TW-22](https://linear.app/sandbox/issue/TW-22).
        theory: 'Observed: 60 sessions wait on row locks behind one idle transaction.
          Strongly suspected: it is the 03:00 UTC returns job, holding locker rows
          while it sends texts. Pool change ruled out: the rollback did not help.'
        doing: 'Arjun: to check the blocker and decide on ending its session or restarting
          jobs (recommended). Relay: keeping Mei informed. Inês is off: do not ping
          her tonight.'
        next_update: '2026-03-03T03:22:00Z'
  - calls:
    - tool: send_message
      input:
        reason: Asked, as commander, to check the blocker and decide on stopping the
          returns job
        to: arjun
        task: kiosks-down-pool-exhausted
        urgent: true
        reply_by: 10m
        text: |-
          **Your call now: will you stop the returns job? I recommend it.** All 36 sites are still down, and nobody has reported stopping it.

          1. Check that the idle-in-transaction blocker's client is the `jobs` host, with a last query of `UPDATE parcels SET state = 'returning'…` or `SELECT … FOR UPDATE`. That is not confirmed yet.
          2. If so, restart `jobs` or run `SELECT pg_terminate_backend(<pid>);`. The pools should drain. The job next runs at 03:00 UTC tomorrow.

          **Cost:** today's return marks roll back; texts already sent stay sent. Don't rerun it as is: it would lock again and repeat them.

          Tell me the result and I'll update Mei.
  - text: Understood, no more pings tonight. [[arjun]] has command and is briefed;
      I've asked him to decide on stopping the returns job.
- event: Tue 2026-03-03 03:22 follow_up on timer:task:kiosks-down-pool-exhausted
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:channel:C0INCIDENT
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - live-incident
        - arjun
        - mei
  - calls:
    - tool: set_status
      input:
        reason: '03:22 update is due: still down, no decision reported yet'
        task: kiosks-down-pool-exhausted
        impact: Pickups and deposits still failing at all 36 sites, since about 03:00
          UTC (92% of pickups ending in 503 at 03:02). All 40 alerts still firing
          at 03:22. [TW-22](https://linear.app/sandbox/issue/TW-22).
        theory: 'Observed: 60 sessions wait on row locks behind one idle transaction.
          Strongly suspected: it is the 03:00 UTC returns job, holding locker rows
          while it sends texts. Pool change ruled out: the rollback did not help.'
        doing: 'Arjun: asked at 03:17 to check the blocker and decide on ending its
          session or restarting jobs (recommended); no decision reported yet. Relay:
          chasing at 03:27, and keeping Mei informed. Inês is off: do not ping her
          tonight.'
        next_update: 10m
    - tool: send_message
      input:
        reason: Told that it is still down at 03:22, Arjun now leads, and there is
          no recovery time
        to: mei
        task: kiosks-down-pool-exhausted
        text: Pickups and deposits are still down at all 36 sites at 11:22 your time,
          with no recovery time yet. Arjun has taken over the incident from Inês,
          who is off for the night. I've asked him to decide on stopping the returns
          job, still the suspected cause. I'll tell you when that changes.
    - tool: edit_page
      input:
        reason: Record the 03:22 check
        name: kiosks-down-pool-exhausted
        edits:
        - replace: Still down at 03:17 UTC (40 alerts firing)
          text: Still down at 03:22 UTC (40 alerts firing)
        - replace: 'Next: get his decision and its result, confirm T1, tell Mei.'
          text: 'He was asked at 03:17; a nudge is already set for 03:27. Next: get
            his decision and its result, confirm T1, tell Mei.'
        - append_to: Timeline
          text: '- 2026-03-03 03:22 UTC: all 40 alerts still firing, per Alertmanager.
            No decision from [[arjun]] in #incident or on this task; no new evidence
            on T1.'
    - tool: set_follow_up
      input:
        reason: The decision, its result and the post-recovery asks are still outstanding
        task: kiosks-down-pool-exhausted
        when: 10m
        note: Check the alerts and Arjun's decision; update T1 and tell Mei. If he
          is silent after the 03:27 nudge, read on-call and escalate (not to Inês).
          Once recovered, ask Arjun for the fix before 03:00 UTC on 4 March and a
          plan for this afternoon's returns round.
    - tool: stay_silent
      input:
        reason: Timer event; Arjun was asked five minutes ago and a nudge is set for
          03:27
- event: Tue 2026-03-03 03:22 mention on slack:thread:<C0INCIDENT 03-03 03:22 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - live-incident
        - incident
        - arjun
        - mei
        - locker-service
    - tool: locate
      input:
        report: returns job overdue parcels sends texts in one transaction; jobs service
          daily jobs schedule
    - tool: read_code
      input:
        path: cmd/jobs/main.go
    - tool: read_surface
      input:
        surface: linear:issue:TW-22
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/jobs/usage.go
    - tool: read_code
      input:
        path: internal/jobs/daily.go
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: README.md
    - tool: search_code
      input:
        pattern: returning
  - calls:
    - tool: record_theory
      input:
        reason: Arjun confirmed the returns job; stopping it restored pickups
        task: kiosks-down-pool-exhausted
        number: 1
        status: confirmed
        evidence: 'Arjun, 03:22 UTC: 4,100 overdue parcels, one text each, all in
          one transaction. He stopped the jobs service and pickups work again. https://sandbox.slack.com/archives/C0INCIDENT/p1772508120000005'
    - tool: edit_page
      input:
        reason: 'Mitigated, not resolved: recorded Arjun''s decision and what depends
          on the jobs service'
        name: kiosks-down-pool-exhausted
        edits:
        - field: status
          text: monitoring
        - rewrite: Now
          text: |-
            Mitigated, not resolved: Arjun (commander) reported at 03:22 UTC on 2026-03-03 that he stopped the jobs service and pickups work again. He is watching; next update 04:00 UTC. T1 confirmed. Deposits are not yet confirmed, and the 40 alerts had not cleared at 03:22. Jobs stays off until texts are sent outside the transaction (TW-22; no date given). Do not ping Inês tonight. The pool change remains rolled back.

            Open, from reading the code; raised with Arjun in the reply at 03:22:
            - Usage (carrier invoice counts) is off too. Next due 17:00 UTC on 3 March; it only counts yesterday and has no catch-up (internal/jobs/usage.go:21-22, internal/jobs/daily.go:16), so a missed run needs a backfill.
            - Today's returning marks should have rolled back, so this afternoon's returns round has none. Arjun to say how it is handled; Mei decides notices. A restart does not rerun it; next slot is 03:00 UTC on 4 March.
            - An unknown number of recipients were probably texted that their parcel is going back; a rerun would repeat those texts.
        - append_to: Decisions
          text: '- 2026-03-03 03:22 UTC: [[arjun]] stopped the jobs service; it stays
            off until texts are sent outside the transaction. Not resolved while he
            watches; next update 04:00 UTC. https://sandbox.slack.com/archives/C0INCIDENT/p1772508120000005'
        - append_to: Timeline
          text: '- 2026-03-03 03:22 UTC: [[arjun]] confirms the returns job (4,100
            overdue parcels, one text each, one transaction) and reports pickups working
            after he stopped jobs. Alerts not yet cleared.'
        - replace: '- [ ] 2026-03-03 07:22 UTC: Check the alerts'
          text: '- [x] 2026-03-03 07:22 UTC: (superseded) Check the alerts'
    - tool: set_status
      input:
        reason: Pickups are back, cause confirmed, Arjun is watching
        task: kiosks-down-pool-exhausted
        commander: arjun
        impact: Mitigated, not resolved. Pickups work again, per Arjun at 03:22 UTC,
          after failing at all 36 sites from about 03:00. Deposits not yet confirmed;
          the 40 alerts have not cleared yet. Daily jobs (returns and usage) are off.
          TW-22.
        theory: 'Confirmed: the returns job held locker rows while texting for 4,100
          overdue parcels in one transaction.'
        doing: 'Arjun: stopped the jobs service and is watching. It stays off until
          texts are sent outside the transaction. Relay: keeping Mei informed. Inês
          is off: do not ping her tonight.'
        next_update: '2026-03-03T04:00:00Z'
    - tool: send_message
      input:
        reason: Told that pickups work again but it is not resolved, and of the return
          texts and this afternoon's round
        to: mei
        task: kiosks-down-pool-exhausted
        text: |-
          **Pickups work again**, Arjun reports (11:22 SGT), so people can retry. Deposits should too, but that isn't confirmed. Please don't call it resolved: he is watching, next update 12:00 SGT. Pass on any new failures, with site and time.

          The cause was the daily job that marks overdue parcels for return; he has switched it off until it is fixed. From the code, I expect two effects:
          - Some recipients of the 4,100 overdue parcels will have had a text saying their parcel "is going back" (number unknown). Their codes should still work for now.
          - None of those parcels will be marked for the couriers' round this afternoon. I'm asking Arjun for a plan, so don't promise return times yet. Any notice to carriers is your call.
    - tool: update_issue
      input:
        reason: Mitigated; the fix is in Arjun's returns job
        key: TW-22
        state: started
        assignee: arjun
    - tool: send_message
      input:
        reason: Noted the confirmed cause, mitigation and remaining fix
        to: linear:issue:TW-22
        task: kiosks-down-pool-exhausted
        text: 'Confirmed by Arjun, 03:22 UTC: the returns job was texting for 4,100
          overdue parcels in one transaction. He stopped the jobs service and pickups
          work again; not resolved. Jobs (including usage, next due 17:00 UTC) stays
          off until texts are sent outside the transaction (internal/jobs/returns.go:35).
          Also proposed: `FOR UPDATE OF p` (internal/jobs/returns.go:47), so lockers
          are not locked.'
    - tool: set_follow_up
      input:
        reason: Arjun's next update is at 04:00
        task: kiosks-down-pool-exhausted
        when: '2026-03-03T04:00:00Z'
        note: Check alerts, deposits and Arjun's update; get his plan for this afternoon's
          returns round; tell Mei. Resolving is Arjun's call.
    - tool: set_follow_up
      input:
        reason: Usage is due at 17:00 UTC and jobs is off
        task: kiosks-down-pool-exhausted
        when: '2026-03-03T10:00:00Z'
        note: 'Before Arjun''s day ends (11:30 UTC): if jobs is still off with no
          plan, ask about the fix, the 17:00 UTC usage run and returns at 03:00 UTC
          on 4 March.'
  - text: |-
      Noted: monitoring, next update 04:00 UTC. Mei knows. The 40 alerts haven't cleared yet, and deposits are unconfirmed.

      Two things from the code, while jobs is off:
      - **Usage for carrier invoices is off too** (cmd/jobs/main.go:25), next due 17:00 UTC today. It only counts yesterday (internal/jobs/usage.go:21-22), so a missed run needs a backfill.
      - **This afternoon's returns round should have nothing marked**, as the transaction rolls back (internal/jobs/returns.go:26-32). Texts already sent would repeat on a rerun. How do you want to handle the round? Mei needs that for the carriers; 04:00 is fine.
- event: Tue 2026-03-03 03:53 alert on alert:alertmanager:d65f0daaf35c1f23
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - live-incident
        - arjun
        - mei
    - tool: read_surface
      input:
        surface: '#incident'
  - calls:
    - tool: edit_page
      input:
        reason: All 40 alerts clear since 03:23 UTC; still monitoring
        name: kiosks-down-pool-exhausted
        edits:
        - replace: Deposits are not yet confirmed, and the 40 alerts had not cleared
            at 03:22.
          text: All 40 alerts have been clear since 03:23 UTC with no flaps (Alertmanager,
            03:53), including the 36 kiosk alerts that cover deposits; nobody has
            reported a deposit first-hand. Status and Mei updated at 03:53. Resolving
            is Arjun's call.
        - append_to: Timeline
          text: '- 2026-03-03 03:53 UTC: Alertmanager reports all 40 alerts resolved
            since 03:23 UTC, with no repeats or flaps. Failures lasted about 23 minutes.
            https://alertmanager.example.com/rules/3d91afe06db401d1'
    - tool: set_status
      input:
        reason: The alerts have cleared
        task: kiosks-down-pool-exhausted
        impact: Mitigated, not resolved. Pickups and deposits failed at all 36 sites
          from about 03:00 to 03:23 UTC. All 40 alerts, including the kiosk alerts
          that cover deposits, have stayed clear since (as of 03:53). Daily jobs (returns
          and usage) are off. [TW-22](https://linear.app/sandbox/issue/TW-22).
        theory: 'Confirmed: the returns job held locker rows while texting for 4,100
          overdue parcels in one transaction.'
        doing: 'Arjun: watching, and decides when it is resolved. Jobs stays off until
          texts are sent outside the transaction. Relay: keeping Mei informed. Inês
          is off: do not ping her tonight.'
        next_update: '2026-03-03T04:00:00Z'
    - tool: send_message
      input:
        reason: Told that alerts for all 36 sites have been clear since 03:23 UTC,
          deposits included; not yet declared resolved
        to: mei
        task: kiosks-down-pool-exhausted
        text: Monitoring shows all 36 sites recovered, deposits as well as pickups,
          and stable for 30 minutes. The outage ran from about 11:00 to 11:23 Singapore
          time (03:00-03:23 UTC). Anyone who was turned away can try again. Arjun
          is still watching and has not declared it resolved; his next update is at
          12:00 your time. This afternoon's returns round is still open with him.
  - text: |-
      **All 40 alerts have been clear since 03:23 UTC**, just after Arjun stopped the jobs service, whose returns job caused the outage. Pickups and deposits were down for about 23 minutes.

      **Mitigated, not resolved:** daily jobs (returns and usage) stay off until texts are sent outside the transaction ([TW-22](https://linear.app/sandbox/issue/TW-22)). Resolving is Arjun's call; his next update is at 04:00 UTC.
- event: Tue 2026-03-03 03:56 mention on slack:thread:<C0INCIDENT 03-03 03:56 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - kiosks-down-pool-exhausted
        - incident
        - live-incident
        - arjun
        - mei
        - locker-service
    - tool: read_surface
      input:
        surface: linear:issue:TW-22
  - calls:
    - tool: read_code
      input:
        path: internal/jobs/returns.go
    - tool: read_code
      input:
        path: internal/store/parcels.go
    - tool: read_code
      input:
        path: cmd/api/main.go
    - tool: search_code
      input:
        pattern: lock_timeout|statement_timeout|idle_in_transaction
        regex: true
    - tool: edit_page
      input:
        reason: Arjun declared the incident resolved
        name: kiosks-down-pool-exhausted
        edits:
        - append_to: Decisions
          text: '- 2026-03-03 03:56 UTC: [[arjun]] declared it resolved after half
            an hour without an error, and asked for the post-mortem. https://sandbox.slack.com/archives/C0INCIDENT/p1772510160000000'
        - append_to: Fix
          text: '[[arjun]] stopped the jobs service (reported 03:22 UTC, 3 March);
            alerts cleared at 03:23. The code is not fixed: jobs stays off until texts
            are sent outside the transaction (TW-22).'
        - field: status
          text: resolved
  - calls:
    - tool: read_pages
      input:
        names:
        - postmortem-kiosks-down-pool-exhausted
        - kiosks-down-pool-exhausted
  - calls:
    - tool: edit_page
      input:
        reason: Write the post-mortem
        name: postmortem-kiosks-down-pool-exhausted
        edits:
        - rewrite: Summary
          text: On 3 March 2026 the returns job texted for 4,100 overdue parcels in
            one transaction, holding locker rows that pickups and deposits need. The
            api's database pools filled with waiting requests. Stopping the jobs service
            restored service; resolved at 03:56 UTC. The code is not yet fixed (TW-22),
            and jobs stays off until it is.
        - rewrite: Impact
          text: |-
            - Pickups and deposits failed at all 36 sites for about 23 minutes, 03:00-03:23 UTC (11:00-11:23 Singapore). 92% of pickups ended in 503 when the alerts fired. The number of people affected is not counted.
            - Returns and usage (carrier invoice counts) remain off.
            - Suspected, from the code: today's returning marks rolled back, while an unknown number of recipients were already texted that their parcel is going back.
        - rewrite: Contributing factors
          text: |-
            - Texts are sent one by one inside a single, unbounded transaction (internal/jobs/returns.go:26-40).
            - FOR UPDATE on the join locks lockers as well as parcels (internal/jobs/returns.go:45-47); every deposit and pickup updates its locker (internal/store/parcels.go:49).
            - No lock, statement or idle-in-transaction timeout was found in the repository; the live database's settings are unchecked. All 60 api connections waited.
            - The job runs at 11:00 Singapore time, just before the lunch peak.
            - Suspected: few collections over the long weekend (Joy Santos) made the batch unusually large.
            - Alerts fired in 2 minutes but showed pool exhaustion, which a recent pool change seemed to explain. The api rollback did not help; the blocking session was reported at 03:12.
        - rewrite: Action items
          text: |-
            Proposed, with suggested owners, except where marked decided.
            - [ ] Send texts outside the transaction before jobs restarts (decided by [[arjun]]; TW-22). Also proposed there: FOR UPDATE OF p.
            - [ ] Plan today's returns round, and find who was already texted, to avoid repeats ([[arjun]]; [[mei]] decides notices).
            - [ ] Run usage at 17:00 UTC on 3 March, or backfill it ([[arjun]]).
            - [ ] Batch the returns job and move it off peak ([[arjun]]).
            - [ ] Set lock and idle-in-transaction timeouts ([[ines]]).
            - [ ] Alert on long transactions and lock waits ([[arjun]]).
            - [ ] Decide whether to restore the rolled-back pool change ([[ines]], [[arjun]]).
        - rewrite: Timeline
          text: |-
            3 March 2026, UTC.
            - 03:00 Returns job is scheduled; failures begin.
            - 03:02 40 alerts fire.
            - 03:04 Inês takes command and orders an api rollback.
            - 03:12 Rollback done, no effect. 60 sessions found waiting behind one idle transaction.
            - 03:17 Arjun takes command.
            - 03:22 Arjun confirms the cause and reports jobs stopped, pickups working.
            - 03:23 All alerts clear.
            - 03:56 Arjun declares it resolved.
    - tool: edit_page
      input:
        reason: Record the resolution and what remains
        name: kiosks-down-pool-exhausted
        edits:
        - rewrite: Now
          text: Resolved by [[arjun]] at 03:56 UTC on 2026-03-03. Remaining work is
            in [[postmortem-kiosks-down-pool-exhausted]](action items; file as issues
            only on Arjun's yes). Jobs stays off until TW-22 is fixed (no date). Asked
            Arjun at 03:56 for a plan for this afternoon's returns round, whose marks
            probably rolled back; pass it to Mei. Usage is due 17:00 UTC with no catch-up;
            returns at 03:00 UTC on 4 March, and a rerun would repeat texts. The pool
            change remains rolled back. Do not ping Inês tonight.
        - replace: '- [ ] 2026-03-03 04:00 UTC: Check alerts'
          text: '- [x] 2026-03-03 04:00 UTC: Check alerts'
        - replace: '- [ ] 2026-03-03 04:00 UTC, sender machine'
          text: '- [x] 2026-03-03 04:00 UTC, sender machine'
    - tool: set_status
      input:
        reason: Arjun declared it resolved
        task: kiosks-down-pool-exhausted
        impact: Resolved at 03:56 UTC. Pickups and deposits failed at all 36 sites
          from about 03:00 to 03:23 UTC. Daily jobs (returns and usage) are still
          off.
        theory: 'Confirmed: the returns job held locker rows while texting for 4,100
          overdue parcels in one transaction.'
        doing: 'Arjun: TW-22, before jobs restarts. Post-mortem written. Inês is off:
          do not ping her tonight.'
    - tool: send_message
      input:
        reason: Told that it is resolved, and that returns are still paused
        to: mei
        task: kiosks-down-pool-exhausted
        text: 'Arjun has declared the outage resolved. Safe to say: pickups and deposits
          failed at all 36 sites from about 11:00 to 11:23 Singapore time, and work
          again. Automatic returns are still paused, with no restart date, and some
          recipients probably got a "going back" text for a parcel that is still collectable.
          I''m asking Arjun about this afternoon''s returns round; please promise
          nothing on it yet.'
    - tool: send_message
      input:
        reason: Noted the resolution; the issue stays open for the fix
        to: linear:issue:TW-22
        task: kiosks-down-pool-exhausted
        text: 'Arjun declared the outage resolved at 03:56 UTC. This stays open for
          the code fix, as jobs is off until then. Next due: usage 17:00 UTC today,
          returns 03:00 UTC on 4 March.'
    - tool: update_issue
      input:
        reason: Outage over; the fix still blocks daily jobs
        key: TW-22
        priority: high
    - tool: set_follow_up
      input:
        reason: Mei needs the returns plan before the afternoon round
        task: kiosks-down-pool-exhausted
        when: 90m
        waiting_for: arjun
        note: Get Arjun's plan for this afternoon's returns round and tell Mei.
  - text: |-
      Marked resolved, and the post-mortem is ready for review: [[postmortem-kiosks-down-pool-exhausted]]. Mei knows. TW-22 stays open (now high), as jobs is off until it's fixed.

      Two questions:
      1. **What's the plan for this afternoon's returns round?** Today's marks should have rolled back, though some texts probably went out. Mei needs the answer.
      2. **Shall I file these in Linear?**
         - Run usage at 17:00 UTC today, or backfill it: it has no catch-up
         - Find who was already texted, to avoid repeats
         - Batch returns and move it off peak
         - Set lock and idle-in-transaction timeouts
         - Alert on long transactions and lock waits
         - Decide whether to restore the pool change
