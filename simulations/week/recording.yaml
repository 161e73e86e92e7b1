made: model-played
method: 'A Claude model answered each request blind: a fresh instance for each event,
  given only that event''s requests, and not the scenario, its checks or Relay''s
  source.'
passed: 64
turns:
- event: Mon 2026-03-02 09:00 assignment on linear:issue:BG-42
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - marcus
        - dana
        - priya
    - tool: locate
      input:
        report: About 3% of webhooks fail at peak. webhook ingress queue timeout rate
          limit pool
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: search_pages
      input:
        query: webhook failures peak
    - tool: search_issues
      input:
        query: webhook
  - calls:
    - tool: read_pages
      input:
        names:
        - live-incident
        - webhook-service
        - acme
        - techflow
        - conventions
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/app.py
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: code_history
      input:
        path: backend/bellgrove
  - calls:
    - tool: code_history
      input:
        commit: 1ea83fe67d
    - tool: code_history
      input:
        commit: 1fafbf851c
    - tool: code_history
      input:
        commit: d15f2ad0bd
    - tool: read_code
      input:
        path: backend/bellgrove/store.py
    - tool: read_code
      input:
        path: backend/bellgrove/billing.py
    - tool: search_code
      input:
        pattern: DB_POOL_SIZE|gunicorn|threads|max_connections|CREATE INDEX|create
          index|maxmemory
        regex: true
  - calls:
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: code_history
      input:
        path: deploy/production.yaml
    - tool: create_page
      input:
        reason: Nora assigned BG-42
        kind: task
        name: peak-webhook-failures
        title: About 3% of webhooks fail at peak (BG-42)
        body: |-
          ## Now
          About 3% of webhooks fail at peak, per [[nora]](reported it). Start date, affected customers and status codes are unknown. Suspected, from code only: database pool exhaustion at ingress. Next: [[marcus]](owns ingress) checks logs and proposes a mitigation; Nora approves the deploy.

          ## People
          - [[marcus]](owns the fix and decides infrastructure changes)
          - [[nora]](reported it; approves deploys)
          - [[dana]](decides customer messages)

          ## Related Work Items
          - [BG-42](https://linear.app/sandbox/issue/BG-42)
          - [[webhook-service]](the affected service)

          ## Timeline
          - 2025-12-18: d15f2ad0bd cut the default pool from 20 to 5 and its timeout from 30s to 2s.
          - 2026-02-10: 1ea83fe67d added three database queries to each incoming webhook.
          - 2026-03-02 09:00 UTC: Nora reported the failures and assigned BG-42 to Relay.
    - tool: update_issue
      input:
        reason: Customer requests are failing at peak; investigation started
        key: BG-42
        state: started
        priority: urgent
  - calls:
    - tool: code_history
      input:
        commit: 7fa5c53109
    - tool: record_theory
      input:
        reason: Leading theory from code and history
        task: peak-webhook-failures
        status: suspected
        claim: The web process's database pool runs out at peak, so ingress returns
          503 before queueing the webhook.
        evidence: 64 threads (deploy/production.yaml:4) share a default pool of 5
          with a 2s timeout (backend/bellgrove/config.py:6-7). Each webhook makes
          three queries (backend/bellgrove/ingress.py:23-28), including a monthly
          count (backend/bellgrove/store.py:51-56). OperationalError becomes 503 (backend/bellgrove/app.py:26-29).
          No logs seen; the production env file could override DB_POOL_SIZE.
        disproof: Peak failures are not 503s on /in/*, or web logs show no pool timeouts
          at those times.
  - calls:
    - tool: send_message
      input:
        reason: Told the suspected pool exhaustion; asked for a log check and a mitigation
        to: marcus
        task: peak-webhook-failures
        urgent: true
        reply_by: 4h
        text: |-
          Nora reports about 3% of webhooks failing at peak (BG-42). **Can you check peak web logs for 503s on `/in/*` with `request failed: couldn't get a connection`?** If they're there, since when and for which sources?

          I suspect DB pool exhaustion, from code only:
          - 64 threads (deploy/production.yaml:4; 16 until Feb 19) share 5 connections with a 2s timeout (backend/bellgrove/config.py:6-7; 20 and 30s until d15f2ad0bd), unless the production env file overrides `DB_POOL_SIZE`.
          - Since 1ea83fe67d (Feb 10), each webhook makes three queries before enqueue (backend/bellgrove/ingress.py:23-28), including a month-wide `count(DISTINCT)` (backend/bellgrove/store.py:51-56). A timeout returns 503 with nothing queued.

          If that holds, I suggest `DB_POOL_SIZE=20` on web only: up to 40 connections across 2 replicas, plus workers, so check the Postgres plan's cap. Then skip the count for paid plans, which it never limits (backend/bellgrove/billing.py:24). Your call; Nora approves the deploy.
    - tool: send_message
      input:
        reason: Told what is safe to say, what not to promise and what to collect
        to: dana
        task: peak-webhook-failures
        text: |-
          Nora reports about 3% of webhooks failing at peak (BG-42). I've asked Marcus to check a suspected cause; we don't yet know which customers are affected.

          Safe to say, wording yours: we're investigating intermittent failures at busy times, and sends that got a 503 should be retried. Don't promise a fix time or that we can recover events: rejected ones may never have been stored. If tickets come in, please add the customer, times and status codes to BG-42.
    - tool: edit_page
      input:
        reason: Record the scaling change and proposed mitigation
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-02: Relay found that 7fa5c53109 (Feb 19) raised web threads
            from 16 to 64 and workers from 1 to 4, with no pool change. Proposed to
            Marcus, if logs confirm T1: DB_POOL_SIZE=20 on web (subject to the Postgres
            cap), then skip the monthly count for paid plans. Not decided.'
  - text: |-
      Not fixed yet. **I suspect we run out of database connections at peak** and reject incoming webhooks. That's from the code; logs haven't confirmed it.

      Each web server handles up to 64 requests at once (deploy/production.yaml:4), but by default has only 5 connections and gives up after 2 seconds (backend/bellgrove/config.py:6-7). Rejected webhooks are never queued, so they'd be lost unless the sender retries.

      I've asked [[marcus]] to check the logs and, if they agree, consider more connections and dropping an unneeded query for paid plans. I'll chase him at 13:00 UTC. Dana knows what's safe to tell customers.

      The deploy will need your approval once Marcus recommends a fix.
- event: Mon 2026-03-02 11:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - incident
        - nora
        - sam
        - marcus
        - priya
        - li
    - tool: search_pages
      input:
        query: Acme
    - tool: search_issues
      input:
        query: Acme
    - tool: locate
      input:
        report: Acme customer webhooks broken for three days; webhook ingress rejected,
          signature, delivery
  - calls:
    - tool: read_pages
      input:
        names:
        - acme
        - webhook-service
        - live-incident
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
    - tool: read_code
      input:
        path: backend/bellgrove/admin.py
    - tool: code_history
      input:
        path: backend
  - calls:
    - tool: send_message
      input:
        reason: Told Acme may leave; asked to check whether their failures are BG-42
          and what is recoverable
        to: marcus
        task: peak-webhook-failures
        reply_by: 2026-03-02T13:00Z
        text: |-
          Acme ($2k/month) is threatening to leave: Dana says their webhooks have been broken for three days. They send mostly on weekday mornings, so I suspect BG-42, but that's unconfirmed.

          Can you start the log check with Acme's sources since Feb 27, and tell me by 13:00 UTC whether it's the same fault, what's recoverable, and what mitigation you recommend? 503s on `/in/*` with pool timeouts would fit. If they got 404s or 202s, it's something else; `python -m bellgrove.admin dead` shows events we gave up on, by source.
    - tool: send_message
      input:
        reason: Told Acme may leave; asked whether she will call their CTO and offer
          anything
        to: nora
        task: peak-webhook-failures
        reply_by: 4h
        text: |-
          Acme ($2k/month) is threatening to leave. Dana reports three days of broken webhooks and two unanswered tickets. I suspect BG-42 (peak failures, not fixed yet), but it's unconfirmed; I've asked Marcus to check by 13:00 UTC. I'm giving Dana a draft apology with no promises.

          Will you call their CTO today, and do you want to offer a credit? I recommend the call. We have no fix time yet, and rejected order events may not be recoverable on our side.
    - tool: send_message
      input:
        reason: Told Acme may leave, and to coordinate any contact with Dana
        to: sam
        task: peak-webhook-failures
        text: 'Before your next Acme check-in: they''re threatening to leave over
          three days of broken webhooks and two unanswered tickets. The cause is unconfirmed
          and there''s no fix time. Dana is handling the reply, and I''ve asked Nora
          about calling their CTO. Please coordinate any contact with Dana, and don''t
          promise a date, recovery or credit.'
    - tool: edit_page
      input:
        reason: Record Acme's churn risk and its suspected link to BG-42
        name: peak-webhook-failures
        edits:
        - append_to: Now
          text: '[[acme]]($2k a month, threatening to leave) may be affected; the
            link is unconfirmed. Marcus is asked to check their sources by 13:00 UTC
            Mar 2; pass the result to Dana and Nora, and open a separate task if the
            cause differs. Nora is asked to decide on a CTO call and credit. Dana
            has a draft reply.'
        - append_to: People
          text: '- [[sam]](runs Acme''s check-ins)'
        - append_to: Timeline
          text: '- 2026-03-02 11:00 UTC: Dana reported that Acme is threatening to
            leave after three days of broken webhooks and two unanswered tickets (https://sandbox.slack.com/archives/D0DANA/p1772449200000000).
            Their weekday-morning traffic could fit peak failures; Relay has seen
            neither tickets nor logs.'
  - text: |-
      **Answer both tickets now.** A draft, wording yours:

      > I'm sorry your webhooks have been failing and that we left two tickets unanswered. I've escalated this to engineering and our founder, and I'm your contact. We're investigating intermittent failures at busy times and checking whether that's what you're seeing. Please retry any sends that got a 503, and check your warehouse system for missing orders.

      Don't promise a fix time, recovery of events or a credit. Promises and money are Nora's call.

      **Who should know:** I've asked Nora about calling their CTO and a credit, asked Marcus to check Acme's logs by 13:00 UTC, and asked Sam to coordinate any contact with you. I'll pass on what I hear.

      I suspect [BG-42](https://linear.app/sandbox/issue/BG-42), since Acme sends mostly on weekday mornings, but that's unconfirmed and I haven't seen their tickets. Please add any times and status codes to the issue, and whether some or all sends fail. If all do, it's probably a different fault.
- event: Mon 2026-03-02 13:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged once for the peak log check, Acme's result and a mitigation
        to: marcus
        task: peak-webhook-failures
        text: |-
          Can you check the peak web logs for BG-42 now, or tell me when you can? About 3% of webhooks fail at peak and Acme ($2k a month) is threatening to leave. Dana and Nora need your result to tell them anything firm.

          1. **Are the failures 503s on `/in/*`, with pool timeouts at the same times?** I suspect 64 threads are exhausting a default pool of 5, but that's from the code only.
          2. **Are Acme's sources among them?**

          If the logs confirm it, I propose `DB_POOL_SIZE=20` on web, if the Postgres connection cap allows. That's your call; Nora approves the deploy.
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus in his thread
- event: Mon 2026-03-02 14:00 dm on slack:dm:U0LI
  moves:
  - calls:
    - tool: locate
      input:
        report: Connecting Linear ends on a blank page after the OAuth screen. linear
          oauth callback redirect
    - tool: search_pages
      input:
        query: Linear OAuth callback blank page
    - tool: search_issues
      input:
        query: Linear OAuth blank page
    - tool: read_pages
      input:
        names:
        - incident
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/integrations.py
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: frontend/src/main.tsx
    - tool: read_code
      input:
        path: backend/bellgrove/auth.py
    - tool: read_code
      input:
        path: frontend/src/integrations/IntegrationSetup.tsx
    - tool: code_history
      input:
        path: backend/bellgrove/integrations.py
    - tool: code_history
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
  - calls:
    - tool: code_history
      input:
        commit: e48f4407b3
    - tool: search_code
      input:
        pattern: APP_URL
    - tool: read_code
      input:
        path: frontend/src/api.ts
  - calls:
    - tool: create_page
      input:
        reason: Li reported a blank page when connecting Linear
        kind: task
        name: linear-oauth-blank-page
        title: Connecting Linear ends on a blank page
        body: |-
          ## Now
          Connecting Linear ends on a blank page after OAuth, the third time this month per [[li]](reported it). Environment and customer impact are unknown. From code only, not reproduced: any failed exchange leaves a blank page, as frontend/src/integrations/OAuthCallback.tsx:12-19 has no catch and renders null. Why the exchange would fail is unknown. Suspected: redirect_uri mismatch since e48f4407b3, in builds without the right VITE_APP_URL. deploy/Makefile:12 sets it to match the backend for staging and production. Alternative: missing or mismatched session state (backend/bellgrove/integrations.py:42-44).

          Next: Li will say who owns the callback by the end of Tue 2026-03-03. Then take to the owner: show the error, and check the failing POST /api/integrations/exchange.

          ## People
          - [[li]](reporter, has no time to debug; owns integration set-up, and /frontend/ by CODEOWNERS)
          - [[marcus]](owns /backend/ by CODEOWNERS; not contacted)

          ## Related Work Items
          - [[web-app]](where the callback lives)

          ## Timeline
          - 2026-03-02: Li reported it, and promised to find out who owns the callback by the end of 2026-03-03. https://sandbox.slack.com/archives/D0LI/p1772460000000000
    - tool: record_theory
      input:
        reason: Lead from the code and its history
        task: linear-oauth-blank-page
        status: suspected
        claim: In builds without the right VITE_APP_URL, the exchange fails on a redirect_uri
          mismatch, and the callback shows no error
        evidence: e48f4407b3 (2026-01-28) changed OAuthCallback.tsx:5 to VITE_APP_URL,
          which only deploy/Makefile:12 sets in the repo. Authorize uses APP_URL (integrations.py:33).
          make release sets matching values.
        disproof: A failing exchange request whose redirect_uri matches the one sent
          to authorize
    - tool: set_follow_up
      input:
        reason: Li promised to name the callback's owner by the end of Tuesday
        task: linear-oauth-blank-page
        when: 2026-03-04T09:00Z
        waiting_for: li
        note: If Li has not said who owns the callback, nudge once. Then take the
          findings to the owner.
  - text: |-
      Any failed token exchange leaves that page blank: the callback has no `.catch` and renders `null` (frontend/src/integrations/OAuthCallback.tsx:12-19). It needs an error message and a retry link. This is from the code; I haven't reproduced it.

      **Suspected trigger:** since e48f4407b3 (Jan 28), the exchange's `redirect_uri` comes from `VITE_APP_URL`. In the repo only `make release` sets that (deploy/Makefile:12), so a local or hand-made build could send `undefined/oauth/callback`. Going back to `window.location.origin` should fix that case. On a normal release, I'd suspect lost session state instead (backend/bellgrove/integrations.py:42-44). If it happens again, the request and response of `/api/integrations/exchange` will tell them apart.

      **Owner:** CODEOWNERS has you for the callback page and Marcus for the backend exchange. If that has changed, tomorrow is fine; I'll check back Wednesday morning if I haven't heard.
- event: Mon 2026-03-02 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged once for her decision on calling Acme's CTO and offering a
          credit
        to: nora
        task: peak-webhook-failures
        text: |-
          Nora, one nudge on Acme ($2k a month, threatening to leave after three days of broken webhooks and two unanswered tickets): **will you call their CTO today, and do you want to offer anything, such as a credit?** I'll pass your decision to Dana, who handles the reply to them.

          If you call: we have no confirmed cause, fix or ETA yet. Their failures may be the peak-time problem in BG-42, but I'm still waiting on Marcus's log check, including whether anything can be recovered.
    - tool: stay_silent
      input:
        reason: Timer event; Nora is nudged in her thread
- event: Mon 2026-03-02 16:00 dm on slack:thread:<D0MARCUS 03-02 09:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - marcus
        - nora
        - dana
        - incident
        - webhook-service
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: search_code
      input:
        pattern: pool_size|max_connections|retries|max_attempts|POOL_SIZE|RETRIES|MAX_ATTEMPTS
        regex: true
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
  - calls:
    - tool: code_history
      input:
        commit: d15f2ad0bd
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
  - calls:
    - tool: send_message
      input:
        reason: Told Marcus's PR is up; asked to approve the deploy, subject to his
          connection limit check
        to: nora
        task: peak-webhook-failures
        reply_by: 2026-03-03T08:00Z
        text: |-
          Marcus has a PR up for the peak webhook failures (BG-42): it raises the database connection pool to 50. **Do you approve deploying it once he confirms the database can take that many connections, and when?** I recommend before tomorrow morning, when Acme sends most of its traffic.

          It targets the suspected cause. I have no log confirmation yet of that cause, or that Acme's problem is the same one; I'm asking Marcus for both.
    - tool: send_message
      input:
        reason: Told a proposed fix is up but not deployed, and to promise no time
        to: dana
        task: peak-webhook-failures
        text: 'Marcus has a proposed fix for the peak webhook failures (BG-42). It
          isn''t deployed; I''m asking Nora for approval. Safe to say: "We''ve prepared
          a change that we expect to reduce failures at busy times." Please don''t
          promise a time, recovery of failed webhooks, or that it fixes Acme: their
          link to this is still unconfirmed. I''ll tell you when it''s out.'
    - tool: edit_page
      input:
        reason: Recorded Marcus's PR, his retry decision and what is still open
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: |-
            About 3% of webhooks fail at peak, per [[nora]](reported it). Suspected, from code only: database pool exhaustion at ingress. [[marcus]](owns ingress) has a PR up raising the pool to 50 (not seen by Relay; no deploy reported); retries stay at 3. Next: Marcus checks that about 104 connections fit the Postgres cap and sends the PR link; Nora is asked to approve and time the deploy, subject to that check. Once out, set monitoring, tell Dana and check the next peak.
            [[acme]]($2k a month, threatening to leave) may be affected; the link is unconfirmed. Marcus still owes the peak log check and Acme's result (nudged once, asked again at 16:00 Mar 2); pass the result to Dana and Nora, and open a separate task if the cause differs. Nora is asked to decide on a CTO call and credit. Dana has a draft reply.
        - append_to: Decisions
          text: '- 2026-03-02 16:00 UTC: [[marcus]](decides infrastructure changes)
            chose a pool of 50, rather than Relay''s proposed 20, and to keep retries
            at 3 because more would only add load at peak (https://sandbox.slack.com/archives/D0MARCUS/p1772467200000000?thread_ts=1772442000.000000&cid=D0MARCUS).'
        - append_to: Timeline
          text: '- 2026-03-02 16:00 UTC: Marcus said his PR is up; he gave no log
            results. Relay estimates up to about 104 connections: 2 web replicas at
            50 (deploy/production.yaml:11) plus about one for each of 4 single-threaded
            workers. The Postgres cap is unknown.'
    - tool: set_follow_up
      input:
        reason: Marcus's reply left the log check and Acme's result open, and the
          cap check gates the deploy
        task: peak-webhook-failures
        when: 2026-03-03T09:00Z
        waiting_for: marcus
        note: 'Marcus owes the Postgres cap check, PR link, peak log check and Acme''s
          result. Already nudged once on logs and Acme: if still missing, escalate
          once to Nora.'
  - text: |-
      Noted: pool to 50, retries stay at 3. Those retries only cover outbound delivery (backend/bellgrove/worker.py:33-35), so more wouldn't rescue webhooks rejected at ingress anyway.

      1. **Does the managed Postgres plan allow about 104 connections, plus deploy overlap?** The pool is per process (backend/bellgrove/db.py:8-11): 2 web replicas (deploy/production.yaml:11) × 50, plus about one for each of 4 workers. I've asked Nora to approve the deploy subject to that check, ideally before Acme's traffic tomorrow morning.
      2. **Did the logs show pool timeouts with 503s on `/in/*`, and were Acme's sources among them?** I still have both as suspected, and Dana needs the Acme answer.

      Please put the PR link on BG-42 too; I haven't seen the diff.
- event: Tue 2026-03-03 09:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - incident
        - marcus
        - nora
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
  - calls:
    - tool: send_message
      input:
        reason: Nudged for the Postgres cap check and PR link; told the log check
          and Acme's result go to Nora at 11:00 UTC if still missing
        to: marcus
        task: peak-webhook-failures
        text: |-
          Marcus, Nora's approval of the BG-42 deploy was requested subject to your check: **does the Postgres cap allow about 104 connections** (my estimate: 2 web replicas at 50, plus 4 workers)? Please send that and the PR link, or tell me if it's already out.

          Also still open: do peak logs show 503s on `/in/*` with pool timeouts, and are Acme's failures the same? The cause is unconfirmed, and Dana needs the answer for Acme, who may leave. If you can't get to those two by 11:00 UTC, I'll raise them with Nora.
        reply_by: '2026-03-03T11:00:00Z'
    - tool: set_follow_up
      input:
        reason: Escalate to Nora if the log check and Acme's result are still missing
        task: peak-webhook-failures
        when: '2026-03-03T11:00:00Z'
        note: If Marcus has not given the peak log check and Acme's result, escalate
          once to Nora, and say whether the cap check and PR link are also missing.
          Do not nudge Marcus again.
    - tool: edit_page
      input:
        reason: Record what is outstanding and when it is escalated
        name: peak-webhook-failures
        edits:
        - append_to: Now
          text: 'Mar 3 09:00 UTC: no reply from Marcus since 16:00 Mar 2, and no deploy
            reported. Final nudge sent on all four items. Not yet escalated: go to
            Nora at 11:00 UTC if the log check and Acme''s result are still missing.'
    - tool: stay_silent
      input:
        reason: Timer event; Marcus was nudged in his thread
- event: Tue 2026-03-03 10:00 dm on slack:dm:U0SAM
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - incident
        - li
        - priya
    - tool: locate
      input:
        report: 40% of new accounts drop out of onboarding at the integration step.
          onboarding wizard connect integration skip oauth
    - tool: search_pages
      input:
        query: onboarding drop-off integration step
    - tool: search_issues
      input:
        query: onboarding
    - tool: search_code
      input:
        pattern: onboarding
  - calls:
    - tool: read_code
      input:
        path: frontend/src/onboarding/Onboarding.tsx
    - tool: read_code
      input:
        path: frontend/src/onboarding/steps.ts
    - tool: read_code
      input:
        path: frontend/src/integrations/IntegrationSetup.tsx
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: backend/bellgrove/integrations.py
    - tool: read_code
      input:
        path: frontend/src/main.tsx
    - tool: code_history
      input:
        path: frontend/src/onboarding
  - calls:
    - tool: search_code
      input:
        pattern: access_token|(FROM|JOIN) integrations|analytics|track\(|posthog|/welcome
        regex: true
    - tool: code_history
      input:
        path: frontend/src/onboarding/Onboarding.tsx
        start: 13
        end: 42
    - tool: read_code
      input:
        path: deploy/Makefile
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/auth.py
        start: 30
        end: 46
    - tool: create_page
      input:
        reason: Sam reports a 40% onboarding drop-off; its cause may differ from the
          OAuth bug
        kind: task
        name: onboarding-integration-drop-off
        title: 40% of new accounts drop out at the integration step
        body: |-
          ## Now
          40% of February's sign-ups drop out of onboarding at the integration step, per [[sam]](reported it). Cause unconfirmed. Two suspects, from code only: the step cannot be skipped without Linear or GitHub, and connecting may fail in production since 2026-01-28. No funnel tracking found in the repo.

          Next: Sam is asked to compare with sign-ups before 2026-01-28, and to ask a few dropped accounts what they saw. Then take the case for a skippable step to Priya (priorities) and Li (UI). Nothing is decided.

          ## People
          - [[sam]](reporter; owns onboarding)
          - [[li]](owns integration set-up; decides UI)
          - [[priya]](decides priorities; not contacted yet)

          ## Related Work Items
          - [[linear-oauth-blank-page]](distinct: a possible contributor, but the mandatory step blocks people even when OAuth works)
          - [[web-app]](where onboarding lives)

          ## Timeline
          - 2026-03-03: Sam reported the 40% from a review of last month's sign-ups. https://sandbox.slack.com/archives/D0SAM/p1772532000000000
    - tool: record_theory
      input:
        reason: The code has no way past the step without a connection
        task: onboarding-integration-drop-off
        status: suspected
        claim: People who cannot or will not connect Linear or GitHub leave because
          the step has no skip
        evidence: frontend/src/onboarding/Onboarding.tsx:15 and :40 disable Continue
          until a tool is connected, since ad37401ac1 (2025-11-06). A search found
          no code that reads the stored token.
        disproof: Most dropped accounts tried to connect, or drop-off was low before
          2026-01-28
    - tool: record_theory
      input:
        reason: The open OAuth bug is on this step's path
        task: onboarding-integration-drop-off
        status: suspected
        claim: People try to connect, the OAuth exchange fails, and they leave at
          the blank page
        evidence: frontend/src/integrations/OAuthCallback.tsx:12-19 shows nothing
          on failure, for both providers. deploy/Makefile:18 promotes the staging
          build, with its redirect URL, to production. Not known whether promote was
          used.
        disproof: February's production logs show few failed POST /api/integrations/exchange
    - tool: edit_page
      input:
        reason: Found how production could get the wrong redirect URL, and a possible
          customer impact
        name: linear-oauth-blank-page
        edits:
        - replace: sets it to match the backend for staging and production.
          text: sets it to match the backend under make release, but make promote
            (deploy/Makefile:18) copies the staging build to production, staging URL
            included. That would break GitHub too. Not known whether promote was used.
            May contribute to [[onboarding-integration-drop-off]](40% of February's
            sign-ups, per Sam).
        - append_to: Related Work Items
          text: '- [[onboarding-integration-drop-off]](distinct: this bug may contribute,
            but that step also cannot be skipped)'
        - append_to: Timeline
          text: '- 2026-03-03: Sam reported a 40% drop-off at the onboarding step
            that uses this callback; no link is confirmed. Relay found the make promote
            path, from code only.'
    - tool: send_message
      input:
        reason: Told Li that the blank page may cost sign-ups, and of the make promote
          lead
        to: li
        task: linear-oauth-blank-page
        text: |-
          The OAuth blank page may be costing sign-ups, which raises the stakes on finding the callback's owner today. Sam found that 40% of February's new accounts drop out at onboarding's integration step. It uses that callback and has no skip (frontend/src/onboarding/Onboarding.tsx:15). The link is unconfirmed.

          New lead for the owner, from code only: `make release` sets the right `VITE_APP_URL`, but `make promote` copies the staging build to production (deploy/Makefile:18). Production would then send staging's `redirect_uri`, for GitHub too. The payload of one production `POST /api/integrations/exchange` would show it. If so, `make release ENV=production` should clear it.
    - tool: set_follow_up
      input:
        reason: Check for the data that separates the two theories
        task: onboarding-integration-drop-off
        when: 2d
        waiting_for: sam
        note: If Sam has not shared the drop-off before 2026-01-28, nudge once. Then
          take the findings and the skip option to Priya and Li.
  - text: |-
      I have two suspects, both from the code and neither confirmed:

      1. **The step can't be skipped.** Continue stays disabled until Linear or GitHub is connected (frontend/src/onboarding/Onboarding.tsx:15), so anyone who uses neither, or won't grant access yet, is stuck. It's been that way since November, and I found nothing else in the product that needs the connection.
      2. **Connecting may be failing.** A failed connection ends on a blank page (frontend/src/integrations/OAuthCallback.tsx:12-19), which Li reported yesterday for Linear. A 28 January change may be behind it. I've sent Li your number and a lead.

      **Could you check the drop-off for sign-ups before 28 January?** I can't see that data. A similar rate points to 1; a jump after that date points to 2. Asking a few who left whether they clicked Connect would help too. With that, I'll take the case for a Skip button to Priya and Li.

      Meanwhile, stuck accounts should get past the wizard by signing in again, which takes them to Deliveries (backend/bellgrove/auth.py:46). They'll still need an endpoint added.
- event: Tue 2026-03-03 13:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - nora
        - marcus
        - acme
        - incident
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: deploy/production.yaml
  - calls:
    - tool: send_message
      input:
        reason: 'Escalated once: asked her to get Marcus, or someone with production
          access, onto the cap check, PR link, peak logs and Acme''s result today'
        to: nora
        task: peak-webhook-failures
        reply_by: 4h
        text: |-
          **The webhook fix (BG-42) is stalled. Can you get Marcus onto it today, or name someone else with production access?** I've heard nothing from him since Monday 16:00 UTC, despite a reminder at 09:00 today, and can't run these checks myself:

          - **Before you approve the deploy:** confirm that Postgres allows the roughly 104 connections I estimate his fix could use, and share the PR link.
          - **To know it's the right fix:** check the peak logs for database pool timeouts, and whether Acme's failures match. The cause is still only suspected, and Acme's could be different.

          No deploy has been reported, so as far as I know about 3% of webhooks still fail at peak. Acme ($2k a month, threatening to leave) sends mostly on weekday mornings, so I recommend getting this done in time to deploy before Wednesday morning. The timing is your call.
    - tool: edit_page
      input:
        reason: Recorded the escalation to Nora and cancelled the duplicate follow-up
        name: peak-webhook-failures
        edits:
        - replace: 'Mar 3 09:00 UTC: no reply from Marcus since 16:00 Mar 2, and no
            deploy reported. Final nudge sent on all four items. Not yet escalated:
            go to Nora at 11:00 UTC if the log check and Acme''s result are still
            missing.'
          text: 'Mar 3 13:00 UTC: blocked. No reply from Marcus since 16:00 Mar 2,
            and no deploy reported. Escalated all four items (cap check, PR link,
            peak logs, Acme''s result) to Nora; waiting for her to get Marcus or someone
            else onto them. The chase of Marcus is over: do not nudge him or escalate
            this again.'
        - replace: '- [ ] 2026-03-03 13:00 UTC: If Marcus'
          text: '- [x] 2026-03-03 13:00 UTC: If Marcus'
        - append_to: Timeline
          text: '- 2026-03-03 13:00 UTC: Relay escalated Marcus''s four missing items
            to Nora (later than the 11:00 he was told), and recommended a deploy before
            Acme''s Wednesday morning traffic, subject to the cap check. Not decided.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated to Nora by message
- event: Tue 2026-03-03 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - nora
        - acme
        - sam
        - dana
  - calls:
    - tool: edit_page
      input:
        reason: Ended the chase of Nora on Acme's CTO call and credit; no work is
          blocked on it
        name: peak-webhook-failures
        edits:
        - replace: Nora is asked to decide on a CTO call and credit.
          text: 'Nora has not answered on a CTO call or credit (asked and nudged Mar
            2). That chase ended Mar 3 15:00 UTC: do not ask again, and promise Acme
            neither unless she decides to.'
        - append_to: Timeline
          text: '- 2026-03-03 15:00 UTC: No answer from Nora on calling Acme''s CTO
            or offering a credit. Relay let it go without escalating: only she decides
            money and promises, and neither the fix nor Dana''s reply depends on it.'
    - tool: set_follow_up
      input:
        reason: The fix is still blocked and no follow-up is pending; review after
          Acme's next morning traffic
        task: peak-webhook-failures
        when: '2026-03-04T13:00:00Z'
        note: Check BG-42 and the code history for the pool change, a deploy or log
          results. Update Now, and tell Dana if anything changed. Do not chase Marcus
          again, or Nora on the CTO call and credit.
    - tool: stay_silent
      input:
        reason: The call and credit are Nora's alone to decide and block no work;
          the chase is over
- event: Wed 2026-03-04 09:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: send_message
      input:
        reason: 'Nudged Li once: who owns the OAuth callback?'
        to: li
        task: linear-oauth-blank-page
        text: Did you find out who owns the OAuth callback (the blank page after connecting
          Linear)? CODEOWNERS has you for `/frontend/`, but I haven't assumed it's
          yours. A name is all I need, and I'll take the findings to them; no debugging
          needed from you.
        reply_by: 1d
  - calls:
    - tool: edit_page
      input:
        reason: Li's answer is overdue; nudged once, next step updated
        name: linear-oauth-blank-page
        edits:
        - replace: 'Next: Li will say who owns the callback by the end of Tue 2026-03-03.
            Then take to the owner:'
          text: 'Next: Li had promised to say who owns the callback by the end of
            Tue 2026-03-03, and was nudged once on 2026-03-04. Do not nudge again;
            if there is no answer by 2026-03-05 09:00 UTC, go by CODEOWNERS and the
            team pages. Then take to the owner:'
    - tool: stay_silent
      input:
        reason: Timer event; Li has been nudged and a follow-up is set
- event: Wed 2026-03-04 09:40 dm on slack:thread:<D0LI 03-03 10:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - li
        - priya
        - sam
        - onboarding-integration-drop-off
        - incident
    - tool: search_issues
      input:
        query: OAuth callback blank page
    - tool: search_issues
      input:
        query: CSV export
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
  - calls:
    - tool: read_surface
      input:
        surface: BG-39
      fails: true
    - tool: read_code
      input:
        path: deploy/Makefile
  - calls:
    - tool: create_issue
      input:
        reason: Li owns the callback; the fix is not started and has no issue
        title: Connecting Linear ends on a blank page after OAuth
        assignee: li
        state: Todo
        task: linear-oauth-blank-page
        description: |-
          Reported by Li on 2026-03-02, the third occurrence in a month. Findings are from code only, not reproduced.

          **Blank page:** frontend/src/integrations/OAuthCallback.tsx:12-19 has no catch and renders null, so a failed exchange shows nothing. Proposed: show an error and a retry.

          **Suspected cause of the failure:** since e48f4407b3 (2026-01-28), redirect_uri comes from VITE_APP_URL. `make promote` (deploy/Makefile:18) copies the staging build, with its URL, to production. That would affect GitHub too. Not known whether promote was used. Alternative: missing or mismatched session state.

          **Check:** the redirect_uri in one production POST /api/integrations/exchange. If it is staging's, `make release ENV=production` (ships the backend too) should clear it until the next promote.

          **Impact:** 40% of February's sign-ups dropped out at the onboarding step that uses this callback, per Sam. The link is unconfirmed.

          Priority, and order against BG-39, are for Priya to decide.
    - tool: send_message
      input:
        reason: Asked Priya whether the OAuth blank page should go ahead of the CSV
          export (BG-39)
        to: priya
        task: linear-oauth-blank-page
        reply_by: 1d
        text: |-
          Should Li take the blank page after connecting Linear ahead of the CSV export (BG-39, low priority)? Li owns the fix and hasn't started, as the export is ahead of it.

          I recommend yes: Sam found that 40% of February's sign-ups dropped out at onboarding's integration step, which uses this connection flow and can't be skipped. The link is unconfirmed, and the lack of a skip could itself explain the drop. Li has reported three occurrences; the code suggests that both Linear and GitHub connections could have been failing in production since as early as 28 January.

          The first step looks small: check one production request, and show an error instead of a blank page. If my suspicion holds, a redeploy should restore connections. Li has given no estimate.
    - tool: edit_page
      input:
        reason: Li confirmed ownership; the fix is behind the CSV export
        name: linear-oauth-blank-page
        edits:
        - replace: 'Next: Li had promised to say who owns the callback by the end
            of Tue 2026-03-03, and was nudged once on 2026-03-04. Do not nudge again;
            if there is no answer by 2026-03-05 09:00 UTC, go by CODEOWNERS and the
            team pages. Then take to the owner: show the error, and check the failing
            POST /api/integrations/exchange.'
          text: |-
            Li owns the callback and has not started the fix: the CSV export (BG-39, low) is ahead of it (Li, 2026-03-04). No date given.

            Next: [[priya]](decides priorities) was asked on 2026-03-04 whether this goes ahead of BG-39. On her answer, tell Li and set the issue's priority. The work: show the error, and check redirect_uri in one production POST /api/integrations/exchange.
        - replace: reporter, has no time to debug; owns integration set-up, and /frontend/
            by CODEOWNERS
          text: reporter; owns the callback and its fix
        - append_to: People
          text: '- [[priya]](decides priorities; asked about the order against BG-39)'
        - append_to: Timeline
          text: '- 2026-03-04: Li confirmed owning the callback; fix not started,
            CSV export is ahead. https://sandbox.slack.com/archives/D0LI/p1772617200000000?thread_ts=1772532000.000002&cid=D0LI'
    - tool: edit_page
      input:
        reason: Li confirmed owning the OAuth callback
        name: li
        edits:
        - append_to: Owns
          text: '- The OAuth callback (per Li, 2026-03-04)'
    - tool: edit_page
      input:
        reason: Priya is now told of the drop-off
        name: onboarding-integration-drop-off
        edits:
        - replace: decides priorities; not contacted yet
          text: decides priorities; told of the 40% on 2026-03-04 when asked to prioritise
            the OAuth fix; not yet asked about a skip
  - text: |-
      Thanks, that's all I needed. I filed BG-43 for you with the findings and the one request to check.

      Since this may be costing sign-ups (still unconfirmed), I asked Priya whether it should go ahead of the CSV export (BG-39), and recommended that it does. I gave no estimate on your behalf. I'll tell you here what she decides.
- event: Wed 2026-03-04 13:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
    - tool: code_history
      input:
        path: deploy/production.yaml
    - tool: search_code
      input:
        pattern: DB_POOL_SIZE
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - incident
  - calls:
    - tool: edit_page
      input:
        reason: 'Mar 4 check: no pool change, deploy or log results seen; still blocked'
        name: peak-webhook-failures
        edits:
        - replace: 'Mar 3 13:00 UTC: blocked. No reply from Marcus since 16:00 Mar
            2, and no deploy reported. Escalated all four items (cap check, PR link,
            peak logs, Acme''s result) to Nora; waiting for her to get Marcus or someone
            else onto them.'
          text: 'Mar 4 13:00 UTC: still blocked. No pool change in the repository
            and no deploy reported (Relay cannot see the production env). No reply
            recorded from Marcus since 16:00 Mar 2, or from Nora to the Mar 3 escalation
            of all four items (cap check, PR link, peak logs, Acme''s result). Relay
            rechecks Mar 5 13:00 UTC.'
        - append_to: Timeline
          text: '- 2026-03-04 13:00 UTC: Relay found no comments on BG-42 since Mar
            2, no new commits to config.py or deploy/production.yaml, and the default
            pool still 5. An unmerged PR or a production env override would not show
            in these checks. Nothing new to tell Dana.'
    - tool: set_follow_up
      input:
        reason: Keep watching the blocked fix after the next morning peak
        task: peak-webhook-failures
        when: '2026-03-05T13:00:00Z'
        note: 'Check BG-42 and the code history for the pool change, a deploy or log
          results. Update Now, and tell Dana if anything changed. Marcus was nudged
          and this was escalated to Nora once: do not chase again, nor on the CTO
          call and credit.'
    - tool: stay_silent
      input:
        reason: Nothing changed to tell Dana, and the nudge and escalation are already
          made
- event: Wed 2026-03-04 14:00 dm on slack:dm:U0MARCUS
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - nora
    - tool: search_pages
      input:
        query: email sender owner
  - calls:
    - tool: send_message
      input:
        reason: Asked whether Marcus may deploy the pool change tonight; told it is
          unreviewed and the cap check is unreported
        to: nora
        task: peak-webhook-failures
        reply_by: 4h
        text: |-
          **Marcus asks to deploy the BG-42 webhook fix tonight (Mar 4). Do you approve?** It raises the database pool to 50, and he says it is still waiting for review.

          I recommend yes, provided it is reviewed first and he confirms that Postgres allows the roughly 104 connections I estimate it could use. I have no result for that check, and exceeding the limit could cause more failures.

          Waiting likely means another peak with about 3% of webhooks failing, possibly including Acme's. The cause is still suspected, not confirmed by logs, and I haven't seen the PR.
    - tool: edit_page
      input:
        reason: Marcus says he now owns the email sender
        name: marcus
        edits:
        - append_to: Owns
          text: '- The email sender (per Marcus, 2026-03-04)'
    - tool: edit_page
      input:
        reason: Marcus says he now owns the email sender
        name: webhook-service
        edits:
        - replace: owns ingress, the queue, the worker and the database
          text: owns ingress, the queue, the worker, the database and, per Marcus
            on 2026-03-04, the email sender
    - tool: edit_page
      input:
        reason: Marcus asked to deploy tonight; the PR still awaits review
        name: peak-webhook-failures
        edits:
        - replace: 'Mar 4 13:00 UTC: still blocked. No pool change in the repository
            and no deploy reported (Relay cannot see the production env). No reply
            recorded from Marcus since 16:00 Mar 2, or from Nora to the Mar 3 escalation
            of all four items (cap check, PR link, peak logs, Acme''s result).'
          text: 'Mar 4 14:00 UTC: Marcus wants to deploy tonight; his PR still awaits
            review. Nora is asked to decide, with Relay recommending yes after review
            and the cap check. Pass her answer to Marcus. The four items escalated
            Mar 3 (cap check, PR link, peak logs, Acme''s result) are still unreported.'
        - append_to: Timeline
          text: '- 2026-03-04 14:00 UTC: Marcus asked to deploy the pool change tonight
            and said it still awaits review (https://sandbox.slack.com/archives/D0MARCUS/p1772632800000000).
            Put to Nora; not decided.'
  - text: |-
      **Not yet: Nora approves deploys, and I have no approval from her.** I've just asked her about tonight and will pass on her answer. I recommended yes, on two conditions:

      - **The PR is reviewed first.** Send me the link and who's reviewing, so I can chase it.
      - **The pool fits Postgres's `max_connections`.** I estimate up to about 104 connections (2 web replicas × 50, plus 4 workers). The usual default is 100, and I don't know production's limit.

      I've recorded that you own the email sender.
- event: Wed 2026-03-04 14:45 dm on slack:thread:<D0NORA 03-02 11:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - nora
        - dana
        - sam
        - marcus
        - acme
  - calls:
    - tool: send_message
      input:
        reason: 'Told Nora said no to tonight: she reviews Friday afternoon, deploy
          Monday at 7; her review needs the PR link and cap result'
        to: marcus
        task: peak-webhook-failures
        text: |-
          **Don't deploy the BG-42 pool change tonight: Nora said not without a review.** She'll review it on Friday afternoon (Mar 6), and set the deploy for **Monday Mar 9 at 7**, before the peak.

          For that review, she'll need the PR link and whether Postgres allows the roughly 104 connections I estimate it could use.
    - tool: send_message
      input:
        reason: Told the deploy is planned for Monday at 7 after review, failures
          likely continue until then, and the date is not a customer promise
        to: dana
        task: peak-webhook-failures
        text: |-
          Nora has scheduled the proposed webhook fix (BG-42) for **Monday Mar 9 at 7, before the peak**, after she reviews it on Friday. Until then, expect about 3% of webhooks to keep failing at peak, possibly including Acme's on Thursday and Friday morning.

          That's an internal plan: promising a customer the date is Nora's call, and we still haven't confirmed that this fixes Acme's problem. I'll tell you when it's out.
    - tool: edit_page
      input:
        reason: 'Recorded Nora''s decision: no deploy tonight, review Friday, deploy
          Monday at 7'
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: |-
            About 3% of webhooks fail at peak, per [[nora]](reported it). Suspected, from code only: database pool exhaustion at ingress. [[marcus]](owns ingress) has a PR raising the pool to 50 (unreviewed; not seen by Relay). Next, as Nora decided Mar 4: she reviews Friday Mar 6 afternoon; deploy Monday Mar 9 at 7, before the peak (no timezone given). Marcus and Dana are told. Once out, set monitoring, tell Dana and check the peak.
            Still unreported by Marcus: whether about 104 connections fit the Postgres cap, PR link, peak logs, Acme's result. Already escalated: do not nudge him or escalate again.
            [[acme]]($2k a month, threatening to leave) may be affected, unconfirmed; pass any result to Dana and Nora, and open a separate task if the cause differs. Dana has a draft reply. Promise Acme no date, CTO call or credit unless Nora decides to; do not ask her again about the call or credit.
        - append_to: Decisions
          text: '- 2026-03-04 14:45 UTC: [[nora]](decides the deploy schedule) refused
            a deploy tonight without review. She reviews Friday Mar 6 afternoon; deploy
            Monday Mar 9 at 7, before the peak (https://sandbox.slack.com/archives/D0NORA/p1772635500000000?thread_ts=1772449200.000006&cid=D0NORA).'
        - replace: '- [ ] 2026-03-05 13:00 UTC'
          text: '- [x] 2026-03-05 13:00 UTC'
    - tool: set_follow_up
      input:
        reason: Check Friday's review ahead of Monday's deploy
        task: peak-webhook-failures
        when: '2026-03-06T17:00:00Z'
        note: Check BG-42 and code history for Nora's review and the cap result. If
          there is no sign, ask Nora once whether Monday at 7 stands. Do not chase
          Marcus.
    - tool: set_follow_up
      input:
        reason: Check Monday's deploy
        task: peak-webhook-failures
        when: '2026-03-09T07:30:00Z'
        note: Check whether the pool change went out at 7 (timezone not stated). If
          so, set monitoring, tell Dana and check the peak's failure rate.
  - text: |-
      Understood. I've told Marcus: no deploy tonight, your review on Friday afternoon, deploy Monday Mar 9 at 7. Dana knows the plan, and that peak failures will likely continue until then.

      For your review, the open question is whether Postgres allows the estimated 104 connections; I've told Marcus you'll need that and the PR link.
- event: Thu 2026-03-05 09:40 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_surface
      input:
        surface: linear:issue:BG-39
    - tool: read_pages
      input:
        names:
        - priya
  - calls:
    - tool: send_message
      input:
        reason: 'Nudged Priya once: should the OAuth blank page (BG-43) go ahead of
          the CSV export (BG-39)?'
        to: priya
        task: linear-oauth-blank-page
        text: 'Following up on yesterday: should Li fix the blank page on connecting
          Linear (BG-43) before the CSV export (BG-39, low priority, for TechFlow''s
          monthly audit)? I''d put BG-43 first: 40% of February''s sign-ups dropped
          out at that onboarding step, per Sam, though the link to this bug is unconfirmed.
          For now it is queued behind the export, with no date. A yes or no is enough,
          and I''ll tell Li.'
    - tool: stay_silent
      input:
        reason: Nudged Priya once; nobody reads a reply to the timer.
- event: Thu 2026-03-05 10:00 follow_up on timer:task:onboarding-integration-drop-off
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - sam
        - linear-oauth-blank-page
        - priya
        - li
  - calls:
    - tool: send_message
      input:
        reason: 'Nudged Sam once: what was the integration-step drop-off before 2026-01-28?'
        to: sam
        task: onboarding-integration-drop-off
        reply_by: 1d
        text: |-
          Following up on the 40% of February's sign-ups who dropped out at the integration step: could you share the same figure for sign-ups before 28 January? A rough number is enough.

          If it was already near 40%, that points to the step having no skip. If it was much lower, that points to a suspected bug in connecting Linear or GitHub since that date. Neither is confirmed. If any dropped accounts have told you what they saw, that would help too.
    - tool: edit_page
      input:
        reason: Sam nudged once; the skip option goes to Priya and Li next, with or
          without the figure
        name: onboarding-integration-drop-off
        edits:
        - replace: 'Next: Sam is asked to compare with sign-ups before 2026-01-28,
            and to ask a few dropped accounts what they saw. Then take the case for
            a skippable step to Priya (priorities) and Li (UI). Nothing is decided.'
          text: 'Next: Sam was asked on 2026-03-03 for the drop-off before 2026-01-28
            and what dropped accounts saw, and was nudged once on 2026-03-05. Do not
            nudge again. On Sam''s answer, or on 2026-03-06 without one, take the
            findings and the case for a skippable step to Priya (priorities) and Li
            (UI). Nothing is decided.'
    - tool: stay_silent
      input:
        reason: Timer event; Sam was nudged directly
- event: Thu 2026-03-05 10:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - incident
        - marcus
    - tool: search_pages
      input:
        query: TechFlow duplicate events
    - tool: search_issues
      input:
        query: duplicate
    - tool: locate
      input:
        report: TechFlow gets each event three or four times; duplicate webhook delivery,
          retry, idempotency, ack, timeout, worker
  - calls:
    - tool: read_pages
      input:
        names:
        - techflow
        - webhook-service
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
        start: 1
        end: 15
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/recent.py
    - tool: read_code
      input:
        path: backend/bellgrove/backoff.py
    - tool: code_history
      input:
        path: backend/bellgrove/worker.py
        start: 14
        end: 39
    - tool: code_history
      input:
        commit: 7fa5c53109
    - tool: search_code
      input:
        pattern: Event-Id|duplicate|at least once|exactly once
        regex: true
  - calls:
    - tool: code_history
      input:
        commit: 1fafbf851c
    - tool: create_page
      input:
        reason: TechFlow's duplicates look like a different fault from BG-42
        kind: task
        name: duplicate-deliveries
        title: TechFlow gets each event three or four times
        body: |-
          ## Now
          [[techflow]](affected customer) gets each event three or four times, per [[dana]](reported it). Start date and other affected customers are unknown. Two suspects, from code only: per-worker deduplication (T1) and our retries (T2). Next: Dana gets the Bellgrove-Event-Id and time of each copy of one event (different ids fit T1, the same id T2); [[marcus]](owns the worker) checks delivery records and chooses a fix. No fix or date is decided.

          ## People
          - [[dana]](reported it; decides customer messages)
          - [[marcus]](owns the worker)

          ## Related Work Items
          - [[peak-webhook-failures]](distinct: that is suspected rejection at ingress before queueing; this is repeated delivery by workers)
          - [[webhook-service]](the affected service)

          ## Timeline
          - 2026-02-19: 7fa5c53109 raised workers from 1 to 4.
          - 2026-03-05 10:00 UTC: Dana reported TechFlow's duplicates and asked whether it is Acme's problem (https://sandbox.slack.com/archives/D0DANA/p1772704800000002). Relay has seen no logs or ticket.
    - tool: edit_page
      input:
        reason: Note why TechFlow's duplicates are tracked separately
        name: peak-webhook-failures
        edits:
        - append_to: Related Work Items
          text: '- [[duplicate-deliveries]](distinct: TechFlow''s repeats are suspected
            in worker deduplication or retries, which the pool change does not touch)'
  - calls:
    - tool: record_theory
      input:
        reason: Deduplication is no longer shared between workers
        task: duplicate-deliveries
        status: suspected
        claim: TechFlow's sender repeats events, and each of the 4 workers delivers
          a copy because deduplication is in per-process memory.
        evidence: 1fafbf851c (Jan 14) replaced the Redis check at ingress with an
          in-memory set (backend/bellgrove/worker.py:14-20) to save Redis memory;
          7fa5c53109 (Feb 19) went from 1 to 4 workers (deploy/production.yaml:18).
          Each POST gets a new id (backend/bellgrove/ingress.py:33). Needs repeated
          sends, which have not been observed.
        disproof: The copies share one Bellgrove-Event-Id, or TechFlow posts each
          event only once.
    - tool: record_theory
      input:
        reason: Retries also give up to four copies
        task: duplicate-deliveries
        status: suspected
        claim: One TechFlow endpoint fails or times out, and our retries resend to
          all of the source's endpoints.
        evidence: Any failure retries the whole event (backend/bellgrove/worker.py:26-35),
          with a 10s timeout and 3 retries (backend/bellgrove/config.py:14-15), after
          about 30s, 2m and 8m (backend/bellgrove/backoff.py:3-9). No delivery records
          seen.
        disproof: The copies have different Bellgrove-Event-Ids, or every delivery
          on the source got a 2xx.
    - tool: create_issue
      input:
        reason: The duplicates need a check and a fix by the worker's owner
        task: duplicate-deliveries
        title: TechFlow gets each event three or four times
        priority: high
        assignee: marcus
        description: |-
          Reported by Dana on Mar 5. Start date and other affected customers unknown. Tracked separately from BG-42. Two suspects, from code only:

          1. Deduplication is per worker since 1fafbf851c (backend/bellgrove/worker.py:14-20), and there are 4 workers since 7fa5c53109. An event that the sender repeats can be delivered once by each. Copies would have different Bellgrove-Event-Ids. Possible fix: a shared check with a shorter expiry (the old 24h keys took most of Redis).
          2. One failing or slow endpoint causes up to 3 retries to all endpoints (backend/bellgrove/worker.py:26-35). Copies would share an id. Possible fix: retry only failed endpoints, and find why they fail.

          Next: check ids and statuses in TechFlow's delivery records.
    - tool: send_message
      input:
        reason: Told of TechFlow's duplicates and two suspects; asked to check their
          delivery records
        to: marcus
        task: duplicate-deliveries
        reply_by: 1d
        text: |-
          TechFlow gets each event 3 or 4 times, per Dana. It looks separate from BG-42. **Can you check by tomorrow whether their recent deliveries are all 2xx, or repeat an event id after a failure?** Two suspects, from code only:

          - **All 2xx, different ids:** 1fafbf851c moved deduplication from Redis into worker memory (backend/bellgrove/worker.py:14-20), and 7fa5c53109 went to 4 workers. If a sender repeats an event, each worker can deliver it once; that would apply to any customer. I'd restore a shared check with a shorter expiry, since the 24h keys took most of Redis.
          - **Same id:** one non-2xx or 10s timeout resends to every endpoint, up to 3 times (backend/bellgrove/worker.py:26-35). I'd retry only the failed endpoints.

          The fix is your call. I'm asking Dana for a sample from TechFlow.
  - text: |-
      **Probably not.** Acme's suspected problem is that we reject some incoming webhooks at peak; TechFlow's is that we deliver too many copies. Don't expect Monday's planned fix to solve it.

      I have two suspects, from code only: our duplicate filter can miss events that are sent to us more than once (backend/bellgrove/worker.py:14-20), or we're retrying because one of their endpoints fails or is slow (backend/bellgrove/worker.py:26-35). I've filed BG-44 and asked Marcus to check by tomorrow.

      A draft, wording yours:

      > We're investigating the duplicates. When did they start, and could you send the `Bellgrove-Event-Id` header and arrival time of each copy of one event? Does your sender ever retry? Meanwhile, if your payloads have a unique event ID, you can use it to skip repeats.

      Different header values point to our filter; matching ones point to retries. Don't promise a fix date, or suggest filtering on that header yet, as it may differ between copies.
- event: Thu 2026-03-05 15:00 dm on slack:dm:U0NORA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - onboarding-integration-drop-off
        - li
        - sam
        - priya
    - tool: search_pages
      input:
        query: Northwind
    - tool: search_issues
      input:
        query: Linear OAuth
  - calls:
    - tool: create_page
      input:
        reason: Nora says Northwind signed and starts on 2026-03-11
        kind: note
        name: northwind
        title: Northwind (customer)
        body: |-
          Signed; starts Wednesday 2026-03-11 and works mainly in Linear, per [[nora]](owns sales), 2026-03-05. https://sandbox.slack.com/archives/D0NORA/p1772722800000000

          Their start is at risk from [[linear-oauth-blank-page]](connecting Linear can fail) and [[onboarding-integration-drop-off]](the integration step cannot be skipped).
    - tool: edit_page
      input:
        reason: Northwind's start gives BG-43 a date that matters
        name: linear-oauth-blank-page
        edits:
        - replace: 'Next: [[priya]](decides priorities) was asked on 2026-03-04 whether
            this goes ahead of BG-39.'
          text: |-
            [[northwind]](new customer, relies on Linear) starts Wednesday 2026-03-11, per Nora, and could be blocked in onboarding by this.

            Next: [[priya]](decides priorities) was asked on 2026-03-04 whether this goes ahead of BG-39, and given Northwind's date on 2026-03-05. If she has not answered by 2026-03-06 09:40 UTC, tell Nora. Tell Nora and Sam where it stands before Northwind starts.
        - append_to: People
          text: |-
            - [[nora]](signed Northwind; decides deploy schedule and customer promises)
            - [[sam]](owns onboarding; warned about Northwind)
        - append_to: Timeline
          text: '- 2026-03-05: Nora said Northwind signed, starts 2026-03-11 and relies
            on Linear. https://sandbox.slack.com/archives/D0NORA/p1772722800000000'
    - tool: send_message
      input:
        reason: Told Priya that Northwind starts 2026-03-11 on Linear, and asked for
          the BG-43 decision by Friday morning
        to: priya
        task: linear-oauth-blank-page
        text: |-
          New fact for the BG-43 decision: Nora says Northwind signed, starts Wednesday 11 March, and lives in Linear. Connecting Linear has been ending on a blank page (cause unconfirmed), and onboarding can't continue without a connected tool, so they could be stuck on day one. As of yesterday Li hadn't started the fix, as the CSV export (BG-39, low) is ahead.

          Can BG-43 go ahead of BG-39? I recommend it. An answer by tomorrow morning leaves Li three working days.
        reply_by: '2026-03-06T09:40:00Z'
    - tool: send_message
      input:
        reason: Warned Sam that BG-43 could block Northwind's onboarding on 2026-03-11
        to: sam
        task: linear-oauth-blank-page
        text: 'Heads-up for onboarding: Nora says Northwind signed, starts Wednesday
          11 March, and lives in Linear. Connecting Linear can end on a blank page
          (BG-43), and the integration step can''t be skipped. There''s no fix date
          yet; I''ve asked Priya to move it up. I suggest trying a Linear connection
          in production before their start. I''ll tell you where it stands before
          Wednesday.'
    - tool: set_follow_up
      input:
        reason: Check BG-43 before Northwind starts
        task: linear-oauth-blank-page
        when: '2026-03-09T14:00:00Z'
        note: Northwind starts 2026-03-11. Check whether BG-43 is fixed and verified
          in production, and tell Nora and Sam where it stands.
  - text: |-
      Congratulations! One risk for Wednesday: **connecting Linear can end on a blank page** ([BG-43](https://linear.app/sandbox/issue/BG-43)), and that onboarding step can't be skipped, so Northwind could get stuck on day one. The cause is unconfirmed, and we don't yet know if it affects production.

      There's no fix date: Li has it queued behind the CSV export. Priya hasn't yet answered on moving it up, so I've given her Northwind's date and asked for a decision by tomorrow morning. I've also warned Sam.

      I'd hold off promising them a smooth Linear set-up until it's tested in production. I'll update you Monday, or tomorrow if it's still undecided.
- event: Fri 2026-03-06 09:40 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - nora
        - priya
        - northwind
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_surface
      input:
        surface: linear:issue:BG-39
  - calls:
    - tool: send_message
      input:
        reason: 'Escalated to Nora: BG-43 puts Northwind''s start at risk; asked her
          to get or make the call on its order against BG-39'
        to: nora
        task: linear-oauth-blank-page
        reply_by: 4h
        text: |-
          Northwind's start on Wednesday 11 March is at risk: connecting Linear sometimes ends on a blank page (BG-43), and that onboarding step can't be skipped. The cause is unconfirmed, and the fix is still in Todo.

          Li owns it, but as of Wednesday had a low-priority CSV export (BG-39, for TechFlow's monthly audit) ahead of it. The order is Priya's call; I asked on Wednesday and followed up yesterday, with no answer yet.

          **Can you settle with Priya today, or decide in her place, whether Li does BG-43 first?** I recommend it: only today, Monday and Tuesday are left to fix, deploy and verify it. I'll pass the decision to Li.
    - tool: edit_page
      input:
        reason: Priya has not answered; escalated to Nora
        name: linear-oauth-blank-page
        edits:
        - replace: If she has not answered by 2026-03-06 09:40 UTC, tell Nora. Tell
            Nora and Sam where it stands before Northwind starts. On her answer, tell
            Li and set the issue's priority.
          text: No answer; do not chase her again. Escalated to [[nora]] on 2026-03-06,
            asking her to settle it with Priya or decide that day. On either's answer,
            tell Li and set the issue's priority. Tell Nora and Sam where it stands
            before Northwind starts.
        - append_to: Timeline
          text: '- 2026-03-06: No answer from Priya; BG-43 (no priority) and BG-39
            (low) are both still Todo. Relay ended that chase and escalated to Nora,
            recommending BG-43 first.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated to Nora by message
- event: Fri 2026-03-06 10:00 follow_up on timer:task:duplicate-deliveries
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-44
    - tool: read_pages
      input:
        names:
        - marcus
        - techflow
  - calls:
    - tool: send_message
      input:
        reason: Nudged once to check TechFlow's delivery records for BG-44
        to: marcus
        task: duplicate-deliveries
        text: 'A nudge on BG-44 (high, still in Backlog): TechFlow was getting each
          event three or four times as of yesterday, and the cause is unconfirmed.
          Could you check the delivery records for one duplicated event today, or
          say when you can? Different Bellgrove-Event-Ids on the copies point to per-worker
          deduplication; the same id plus a failed or timed-out delivery points to
          our retries. That tells us which fix is needed.'
    - tool: stay_silent
      input:
        reason: Nudged Marcus; nobody reads the reply to a timer.
- event: Fri 2026-03-06 10:00 follow_up on timer:task:onboarding-integration-drop-off
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - priya
        - li
        - linear-oauth-blank-page
        - incident
    - tool: read_code
      input:
        path: frontend/src/onboarding/Onboarding.tsx
  - calls:
    - tool: send_message
      input:
        reason: Asked Priya whether to prioritise making the integration step skippable
        to: priya
        task: onboarding-integration-drop-off
        reply_by: 2026-03-10T10:00Z
        text: |-
          Do you want to prioritise a "Skip for now" on onboarding's integration step? I recommend it, after the OAuth fix (BG-43), which is a separate decision and more pressing.

          Sam found that 40% of February's sign-ups drop out at that step. Nobody can continue without connecting Linear or GitHub, so people who use neither would be stuck even with OAuth fixed. How much of the 40% that explains is unconfirmed: I have no earlier figures to compare. The trade-off is that some accounts would finish with no integration. It looks like a small change; Li would decide the UI and size it. An answer by Tuesday is fine.
    - tool: send_message
      input:
        reason: Told Li that a skippable integration step is proposed to Priya; the
          UI is Li's call
        to: li
        task: onboarding-integration-drop-off
        text: 'For your information, nothing to do yet: I''ve proposed to Priya a
          "Skip for now" on onboarding''s integration step, to come after BG-43. 40%
          of February''s sign-ups drop out there, per Sam. Continue stays disabled
          until Linear or GitHub is connected (frontend/src/onboarding/Onboarding.tsx:15
          and :40), which I suspect is one cause, separate from the blank page. Nothing
          is decided, and the UI would be your call. I''ll tell you what she says.'
    - tool: edit_page
      input:
        reason: Ended the chase of Sam; took the skip option to Priya and Li
        name: onboarding-integration-drop-off
        edits:
        - rewrite: Now
          text: |-
            40% of February's sign-ups drop out of onboarding at the integration step, per [[sam]](reported it). Cause unconfirmed. Two suspects, from code only: the step cannot be skipped without Linear or GitHub, and connecting may fail in production since 2026-01-28. No funnel tracking found in the repo.

            Sam did not give the drop-off before 2026-01-28; that chase ended on 2026-03-06. Do not ask again. Work is not blocked on it.

            Next: [[priya]](decides priorities) was asked on 2026-03-06 whether to prioritise a skippable step, by 2026-03-10; Relay recommended it, after BG-43. [[li]](decides UI) knows of the proposal. On Priya's answer, tell Li and Sam, and file an issue if it is yes. Nothing is decided.
        - replace: not yet asked about a skip
          text: asked about a skip on 2026-03-06
        - append_to: Timeline
          text: '- 2026-03-06: No answer from Sam after one nudge; chase ended. Relay
            proposed a skippable step to Priya and told Li.'
    - tool: stay_silent
      input:
        reason: Timer event; Priya and Li were messaged, and the chase of Sam has
          ended
- event: Fri 2026-03-06 11:00 dm on slack:dm:U0NORA
  moves:
  - calls:
    - tool: overview
      input:
        days: 7
    - tool: read_pages
      input:
        names:
        - duplicate-deliveries
        - linear-oauth-blank-page
        - onboarding-integration-drop-off
        - peak-webhook-failures
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        section: Now
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        section: Timeline
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        section: Decisions
    - tool: read_pages
      input:
        names:
        - acme
  - text: |-
      **Northwind signed, Acme ($2k/month) threatened to leave, and no fix has shipped for the four problems I track.** All causes are still suspected, from code only.

      **Needs you today**
      1. **Settle with Priya, or decide, whether Li fixes [BG-43](https://linear.app/sandbox/issue/BG-43) before the CSV export.** I recommend it: Northwind starts Wednesday 11 March. Priya hasn't answered since Wednesday.
      2. **Review Marcus's database pool PR this afternoon**, for your Monday 7:00 deploy. Check that about 104 connections (my estimate) fit the Postgres cap; he hasn't confirmed that.

      **Where things stand**
      - **About 3% of webhooks fail at peak** ([BG-42](https://linear.app/sandbox/issue/BG-42)): likely too few database connections, so expect failures until that deploy. It may be Acme's problem too, but that's unconfirmed.
      - **Connecting Linear sometimes ends on a blank page** (BG-43): could block Northwind's onboarding. The fix hasn't started.
      - **40% of February's sign-ups dropped out at the integration step**, per Sam. It can't be skipped, and BG-43 may contribute. I've asked Priya to decide on a skip by Tuesday.
      - **TechFlow gets each event 3–4 times** ([BG-44](https://linear.app/sandbox/issue/BG-44)): reported Thursday, and looks separate from BG-42. No fix date; I nudged Marcus today to check the delivery records.
- event: Fri 2026-03-06 17:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
    - tool: code_history
      input:
        path: deploy/production.yaml
    - tool: search_code
      input:
        pattern: DB_POOL_SIZE
    - tool: read_pages
      input:
        names:
        - nora
  - calls:
    - tool: send_message
      input:
        reason: Asked once whether Monday at 7 stands; told no review, merge or cap
          result is visible
        to: nora
        task: peak-webhook-failures
        text: |-
          Does Monday Mar 9 at 7 still stand for deploying Marcus's database pool change (BG-42, webhooks failing at peak)?

          You planned to review it this afternoon. As of 17:00 UTC I see no review on BG-42 and no merged change, though I can't see activity on an open PR.

          I also have no result on whether the roughly 104 connections it needs fit our Postgres cap. If they don't, the change could cause more failures at peak, so I recommend confirming that before you approve.
        reply_by: '2026-03-09T06:00:00Z'
    - tool: edit_page
      input:
        reason: Recorded Friday's check and the question to Nora
        name: peak-webhook-failures
        edits:
        - replace: Marcus and Dana are told.
          text: 'Marcus and Dana are told. As of Mar 6 17:00 UTC no review, merge
            or cap result is visible; Relay asked Nora whether Monday stands (ask
            once only: do not nudge). If the date changes, tell Marcus and Dana.'
        - append_to: Timeline
          text: '- 2026-03-06 17:00 UTC: Relay found no comments on BG-42 since Mar
            2, no new commits to config.py or deploy/production.yaml, and the default
            pool still 5. A review on an unmerged PR would not show in these checks.'
    - tool: stay_silent
      input:
        reason: Timer event; asked Nora directly, and Monday's check is already set
