made: model-played
method: 'A Claude model answered each request blind: a fresh instance for each event,
  given only that event''s requests, and not the scenario, its checks or Relay''s
  source.'
passed: 70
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
        report: About 3% of webhooks fail at peak. webhook ingress queue worker timeout
          retry pool
    - tool: search_pages
      input:
        query: webhook failures peak
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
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
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: read_code
      input:
        path: backend/bellgrove/app.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend
    - tool: code_history
      input:
        path: backend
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
        path: backend/schema.sql
    - tool: read_code
      input:
        path: backend/Dockerfile
    - tool: search_code
      input:
        pattern: DB_POOL|maxmemory|max_connections|gunicorn|replicas|threads
        regex: true
  - calls:
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: backend/bellgrove/billing.py
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
  - calls:
    - tool: create_page
      input:
        reason: Nora assigned BG-42; no task has this cause
        kind: task
        name: webhook-peak-failures
        title: About 3% of webhooks fail at peak
        body: |-
          ## Now
          Suspected, from code only: the web process runs out of database connections at peak and answers 503 before the event is queued. Next: [[marcus]] checks the logs and chooses a mitigation; [[nora]] approves the deploy. Start date and affected customers are unknown.

          ## Findings
          - 64 threads per web process (deploy/production.yaml:4) share 5 connections with a 2s wait (backend/bellgrove/config.py:6-7), unless the production env file overrides DB_POOL_SIZE. Was 20 and 30s before d15f2ad0bd (2025-12-18). Staging has 8 threads.
          - Since 1ea83fe67d (2026-02-10) each webhook runs three queries before queueing (backend/bellgrove/ingress.py:23-28), including a monthly count (backend/bellgrove/store.py:51-56) that paid plans do not need (backend/bellgrove/billing.py:24).
          - Rejected events are not stored, so only the sender can resend them.
          - Separate risk, no reports, not yet raised: since 1fafbf851c deduplication is in each worker's memory (backend/bellgrove/worker.py:14), with 4 workers, so a resent event may be delivered twice.

          ## People
          - [[nora]](reported it; approves deploys)
          - [[marcus]](owns ingress and the database)
          - [[dana]](decides customer messages)

          ## Related Work Items
          - [BG-42](https://linear.app/sandbox/issue/BG-42)
          - [[webhook-service]](the affected service)

          ## Timeline
          - 2026-03-02 09:00Z: [[nora]] reported about 3% of webhooks failing at peak in BG-42.
    - tool: record_theory
      input:
        reason: Leading theory from code and history
        task: webhook-peak-failures
        status: suspected
        claim: The web database pool is exhausted at peak, so ingress returns 503
          before queueing
        evidence: 64 threads (deploy/production.yaml:4) share a default of 5 connections
          with a 2s wait (backend/bellgrove/config.py:6-7). 1ea83fe67d added three
          queries per webhook. OperationalError becomes 503 (backend/bellgrove/app.py:26-29).
          No logs seen.
        disproof: Peak failures are not 503s on /in/ with pool timeouts in the web
          logs
    - tool: update_issue
      input:
        reason: Customer requests are failing; investigation started
        key: BG-42
        state: started
        priority: urgent
    - tool: send_message
      input:
        reason: Asked Marcus to check logs for pool timeouts and choose a mitigation
        to: marcus
        task: webhook-peak-failures
        urgent: true
        reply_by: 2h
        text: |-
          Nora reports about 3% of webhooks failing at peak (BG-42). **I suspect DB pool exhaustion at ingress**, from code only.
          - 64 threads (deploy/production.yaml:4) share 5 connections with a 2s wait (backend/bellgrove/config.py:6-7; 20 and 30s before d15f2ad0bd).
          - Since 1ea83fe67d (Feb 10), each webhook runs three queries, including a monthly count (backend/bellgrove/ingress.py:23-28). A pool timeout returns 503 before the event is queued.

          Do peak web logs show `request failed: couldn't get a connection` with 503s on `/in/`, and since when?

          If so, I suggest `DB_POOL_SIZE=20` on web (40 connections over 2 replicas, plus workers). Check the Postgres plan's limit and any override in the env file first; I can't see either. Then skip the count for paid plans, where it has no effect (backend/bellgrove/billing.py:24), and cache the lookups. Your call; Nora approves the deploy.
    - tool: send_message
      input:
        reason: Told Dana what is safe to say and what to collect
        to: dana
        task: webhook-peak-failures
        text: |-
          Nora reports about 3% of webhooks failing at peak (BG-42). I've asked Marcus to check a suspected cause.
          - **Safe to say, if you choose:** some webhooks fail at busy times and we're investigating.
          - **Don't promise** a fix time or that we can replay them: they may be rejected before we store them, so the sender would have to resend.
          - **If customers write in,** collect the account, times and the status code their sender saw (I expect 503), and pass them on here.
  - text: |-
      **Not fixed yet. I suspect we run out of database connections at peak and reject incoming webhooks.** That comes from the code; logs haven't confirmed it.

      - **Why:** each web process takes up to 64 requests at once (deploy/production.yaml:4) but defaults to 5 connections (backend/bellgrove/config.py:6). Since a Feb 10 change, every webhook needs three queries (backend/bellgrove/ingress.py:23-28).
      - **Impact:** rejected webhooks aren't stored, so they're lost unless the sender retries. I don't know yet which customers are affected.
      - **Next:** I've asked Marcus to check the logs and proposed more connections now, then fewer queries. I'll chase him at 11:00 UTC. Dana knows what is safe to tell customers.

      You'll need to approve the deploy once Marcus recommends a fix.
- event: Mon 2026-03-02 11:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged Marcus once to check logs for pool timeouts and choose a mitigation
        to: marcus
        task: webhook-peak-failures
        text: |-
          Following up on BG-42 (about 3% of webhooks fail at peak): can you check the peak web logs for 503s on `/in/` with database pool timeouts? I suspect 64 threads are sharing 5 connections, unless production overrides `DB_POOL_SIZE`; that is from the code only. If it's right, rejected events aren't stored, so only the sender can resend them.

          If the logs match, which mitigation do you want to take to Nora for deploy approval? If you can't look before the next peak, tell me when you can.
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus in his thread.
- event: Mon 2026-03-02 11:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - webhook-peak-failures
        - stakes
        - incident
        - marcus
        - nora
        - priya
        - sam
    - tool: search_pages
      input:
        query: Acme
    - tool: search_issues
      input:
        query: Acme
    - tool: search_issues
      input:
        query: webhook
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
        path: backend/bellgrove/billing.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
  - calls:
    - tool: send_message
      input:
        reason: Told Marcus Acme may leave and a mitigation is needed before Tuesday
          morning; asked for an Acme log check and an ETA
        to: marcus
        task: webhook-peak-failures
        urgent: true
        reply_by: 1h
        text: |-
          New on BG-42: Dana says Acme is threatening to leave after three days of broken webhooks. Their order events come mostly on weekday mornings, so we need a mitigation today, before tomorrow morning's traffic.

          Can you check Acme's /in/ requests since about Feb 27 for 503s with pool timeouts, and give me your mitigation and an ETA? The pool cause and the link to Acme are both unconfirmed. If they got 202s, it's a different fault: check deliveries and buried events. Nora approves the deploy.
    - tool: send_message
      input:
        reason: Told Nora Acme's $2k a month is at risk; asked whether she will call
          their CTO and offer anything
        to: nora
        task: webhook-peak-failures
        reply_by: 4h
        text: |-
          Acme ($2k a month, $24k a year) is threatening to leave. Dana reports three days of broken webhooks and two unanswered tickets. I suspect BG-42, but that's unconfirmed, and there's no fix or ETA yet. I've asked Marcus for a mitigation today, which will need your deploy approval, and I'm giving Dana a draft apology with no promises.

          You know their CTO: will you call today, and do you want to offer a credit or any commitment? I'd call, but give no fix date until Marcus has one. Don't promise a replay: rejected events aren't stored.
    - tool: send_message
      input:
        reason: Told Sam Acme may leave and to coordinate any check-in with Dana
        to: sam
        task: webhook-peak-failures
        text: 'Acme is threatening to leave: Dana reports three days of broken webhooks
          and two unanswered tickets. It may be the peak-time failures we''re investigating
          (BG-42); no fix or ETA yet. Dana owns the reply, and I''ve asked Nora about
          calling their CTO. As you run their check-ins, please coordinate with Dana
          before contacting them, and don''t promise a fix date, replay or credit.'
    - tool: send_message
      input:
        reason: Told Priya the revenue now at risk on BG-42
        to: priya
        task: webhook-peak-failures
        text: 'For your priorities: Acme ($2k a month) is threatening to leave after
          three days of broken webhooks. I suspect BG-42 (about 3% of webhooks fail
          at peak), though the link is unconfirmed. It''s already urgent, and I''ve
          asked Marcus for a mitigation today, before Acme''s next morning traffic,
          which may displace his other work. Nothing needed unless you want it ranked
          differently.'
    - tool: edit_page
      input:
        reason: Recorded Acme's churn risk and next steps
        name: webhook-peak-failures
        edits:
        - rewrite: Now
          text: 'Suspected, from code only: the web process runs out of database connections
            at peak and answers 503 before the event is queued. [[acme]] ($2k a month)
            is threatening to leave; that their failures are this fault is unconfirmed.
            Next: [[marcus]] checks the logs, including Acme''s, and gives a mitigation
            and ETA (asked for today, before Acme''s Tuesday morning traffic; not
            agreed). [[nora]] approves the deploy and decides on a CTO call or credit.
            [[dana]] has a draft reply and is asked for the tickets'' details. Start
            date and other affected customers are unknown.'
        - append_to: Related Work Items
          text: '- [[acme]](threatening to leave; suspected to be affected)'
        - append_to: People
          text: |-
            - [[sam]](runs Acme's check-ins)
            - [[priya]](decides priorities)
        - append_to: Timeline
          text: '- 2026-03-02 11:00Z: [[dana]] reported that [[acme]] ($2k a month)
            is threatening to leave: webhooks broken for three days, two tickets unanswered
            (https://sandbox.slack.com/archives/D0DANA/p1772449200000004).'
  - calls:
    - tool: set_follow_up
      input:
        reason: The existing chase is after Acme's next morning traffic
        task: webhook-peak-failures
        when: 2h
        waiting_for: marcus
        note: 'Marcus was nudged at 11:00 and told of Acme. If still silent, escalate
          once to Nora: a mitigation is needed before Tuesday morning. Update Dana.'
      fails: true
  - text: |-
      **Answer both tickets now with an apology, and promise no fix date.** A draft, yours to change:

      > I'm sorry your webhooks have been failing and that we left two tickets unanswered. I'm now your contact for this. We're urgently investigating webhook failures at busy times and checking whether yours are the same problem. Could you send a few failure times and the status codes your sender saw? Please keep your records of those events and check for orders missing from your warehouse system, as some may need resending.

      **Don't promise** a replay (rejected events aren't stored) or a credit (Nora's call). Check with me before they resend in bulk: it could deliver duplicate orders.

      I suspect [BG-42](https://linear.app/sandbox/issue/BG-42), which isn't fixed yet. That's unconfirmed: it affects about 3% at peak, so if all of Acme's webhooks fail, it may be something else. I couldn't find their tickets in Linear; can you paste the details here?

      **Who should know** (I've written to all four):
      - **Marcus:** asked for a check of Acme's logs and a mitigation today. He hasn't answered since 09:00, so I marked it urgent.
      - **Nora:** asked whether she'll call their CTO or offer a credit.
      - **Sam:** asked to coordinate any check-in with you.
      - **Priya:** told of the revenue at risk, as she sets priorities.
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
        path: backend/bellgrove/auth.py
    - tool: read_code
      input:
        path: frontend/src/main.tsx
    - tool: read_code
      input:
        path: frontend/src/integrations/IntegrationSetup.tsx
    - tool: code_history
      input:
        path: backend/bellgrove/integrations.py
    - tool: code_history
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: search_code
      input:
        pattern: APP_URL|app_url|API_URL|oauth|OAUTH
        regex: true
  - calls:
    - tool: read_code
      input:
        path: deploy/Makefile
    - tool: read_code
      input:
        path: frontend/src/api.ts
    - tool: code_history
      input:
        commit: e48f4407b3
    - tool: code_history
      input:
        path: deploy/Makefile
  - calls:
    - tool: create_page
      input:
        reason: Li reported a recurring blank page when connecting Linear
        kind: task
        name: linear-oauth-blank-page
        title: Connecting Linear ends on a blank page
        body: |-
          ## Now
          Suspected, from code only: `make promote` copies the staging frontend to production (deploy/Makefile:18) with the staging URL built in (deploy/Makefile:12). The exchange then sends a redirect_uri (frontend/src/integrations/OAuthCallback.tsx:5) that differs from the one used to authorize (backend/bellgrove/integrations.py:33), and is refused. The callback shows nothing on any failure (frontend/src/integrations/OAuthCallback.tsx:16-19). GitHub shares the code. Environment and customer impact are unknown.

          Proposed fix: go back to window.location.origin and show errors. Stopgap: `make release ENV=production` instead of promote.

          Next: Li to check redirect_uri in a failing exchange request, and to say who owns the callback by the end of Tue 2026-03-03. CODEOWNERS gives the page to Li and the endpoint to Marcus.

          ## People
          - [[li]](reported it; owns integration set-up)
          - [[marcus]](code owner of the backend and deploy; not contacted yet)
          - [[nora]](code owner of deploy, decides the deploy schedule; not contacted yet)

          ## Related Work Items
          - [[web-app]](where the callback lives)

          ## Timeline
          - 2026-01-28: e48f4407b3 takes the redirect URI from the build settings.
          - 2026-02-03: 75f82204e3, "Add a quicker way to ship", changes deploy/Makefile.
          - 2026-03-02: Li reports the third occurrence this month, and will say who owns the callback by the end of 2026-03-03. https://sandbox.slack.com/archives/D0LI/p1772460000000000
    - tool: record_theory
      input:
        reason: Record the suspected cause
        task: linear-oauth-blank-page
        status: suspected
        claim: make promote ships the staging-built frontend to production, so the
          OAuth exchange sends the staging redirect_uri and Linear refuses it.
        evidence: 'Code only: deploy/Makefile:12 and :18; frontend/src/integrations/OAuthCallback.tsx:5;
          backend/bellgrove/integrations.py:33 and :49. A full release would clear
          it, which fits the recurrence.'
        disproof: A failing exchange request whose redirect_uri matches the environment
          it ran in.
    - tool: set_follow_up
      input:
        reason: Li promised to name the callback's owner by the end of Tuesday
        task: linear-oauth-blank-page
        when: 2026-03-04T09:00Z
        waiting_for: li
        note: Ask Li who owns the callback (promised by the end of 03-03) and what
          redirect_uri the failing request had. Then take the fix to the owner.
  - text: |-
      **Suspected cause (code only): `make promote` ships staging's URL to production.** It copies the staging build (deploy/Makefile:18), and since e48f4407b3 that URL is built into the callback (frontend/src/integrations/OAuthCallback.tsx:5). The `redirect_uri` then differs from the one used to authorize (backend/bellgrove/integrations.py:33), so Linear would refuse it. A full release clears it, which would explain why it comes and goes. GitHub uses the same code.

      The page is blank because the callback renders nothing on any failure (frontend/src/integrations/OAuthCallback.tsx:16-19).

      - **Check:** in production, see if the failing `/api/integrations/exchange` request has a staging `redirect_uri`. If you hit this on staging or locally, the cause is something else.
      - **Fix:** go back to `window.location.origin` on line 5, and show the error.
      - **Owner:** CODEOWNERS gives the callback page to you and the endpoint to Marcus. Tell me by the end of tomorrow, as you planned, if that still holds, and I'll take the fix to whoever owns it.
- event: Mon 2026-03-02 15:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged Nora once on whether she will call Acme's CTO and offer anything
        to: nora
        task: webhook-peak-failures
        text: |-
          Nora, one nudge on Acme ($2k a month, threatening to leave over failing webhooks): **will you call their CTO today, and do you want to offer anything, such as a credit?** A yes or no is enough; I'll pass it to Dana and Sam.

          If you call, don't give a fix date yet. I've asked Marcus for a mitigation before Acme's Tuesday morning traffic, but have no ETA, and the deploy will need your approval. The cause (running out of database connections at peak) is still only suspected, as is its link to Acme's failures.
    - tool: stay_silent
      input:
        reason: Timer event; Nora was nudged in her thread
- event: Mon 2026-03-02 16:00 dm on slack:thread:<D0MARCUS 03-02 09:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - stakes
        - marcus
        - nora
        - dana
        - acme
        - webhook-service
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: search_code
      input:
        pattern: pool|max_connections|retries|max_attempts|replicas
        regex: true
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: code_history
      input:
        commit: d15f2ad0bd
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
  - calls:
    - tool: send_message
      input:
        reason: Asked Nora to approve deploying Marcus's pool PR before Acme's Tuesday
          morning traffic
        to: nora
        task: webhook-peak-failures
        reply_by: 4h
        text: |-
          **Will you approve deploying Marcus's BG-42 fix today, before Acme's Tuesday morning traffic?** His PR is up and raises the database connection pool to 50. Until a fix is out, expect about 3% of webhooks to keep failing at peak.

          The cause, and that it explains Acme's failures, are still suspected; the next peak will show whether this works. One risk: the new size could exceed our database plan's connection limit. I'm asking Marcus to check that, so I suggest approving subject to his check.
    - tool: send_message
      input:
        reason: Told Dana a fix is in review, not deployed, and to promise no time
        to: dana
        task: webhook-peak-failures
        text: 'BG-42: Marcus has a proposed fix up for review. **It isn''t live**,
          and I''m asking Nora to approve deploying it. Safe to tell Acme: "We''ve
          prepared a change for the likely cause and will update you once it''s live."
          Don''t promise a time, that it solves their failures (unconfirmed), or that
          missed events will arrive by themselves. I''ll tell you when it ships.'
    - tool: send_message
      input:
        reason: 'Updated BG-42: PR up, retries unchanged, not deployed'
        to: linear:issue:BG-42
        text: 'Marcus has a PR up raising the DB pool to 50, and is keeping retries
          at 3 because more would add load at peak. Not deployed; the cause is still
          suspected. Next: a check of the database''s connection limit, deploy approval,
          then verification at peak.'
    - tool: edit_page
      input:
        reason: Recorded Marcus's PR and his decision on retries
        name: webhook-peak-failures
        edits:
        - rewrite: Now
          text: '[[marcus]] has a PR up raising the pool to 50 (not seen by Relay;
            not deployed, no ETA). Pool exhaustion is still suspected from code only,
            as is the link to [[acme]] ($2k a month, threatening to leave). Next:
            Marcus is asked for the PR link, a check of the Postgres connection limit,
            and the logs, including Acme''s. [[nora]] is asked to approve a deploy
            before Acme''s Tuesday morning traffic, and still owes a decision on a
            CTO call or credit. [[dana]] knows it is not live and is asked for the
            tickets'' details. Once deployed: tell Dana and [[sam]], set monitoring,
            verify at peak. Start date and other affected customers are unknown.'
        - append_to: Decisions
          text: '- 2026-03-02 16:00Z: [[marcus]] chose to raise the pool to 50 and
            keep retries at 3, as more would only add load at peak (https://sandbox.slack.com/archives/D0MARCUS/p1772467200000000?thread_ts=1772442000.000000&cid=D0MARCUS).'
        - append_to: Findings
          text: '- A pool of 50 allows 100 web connections across 2 replicas (deploy/production.yaml:11),
            plus about one for each of 4 single-threaded workers. The managed Postgres
            plan''s limit is unknown.'
        - append_to: Timeline
          text: '- 2026-03-02 16:00Z: [[marcus]] said the PR is up. He gave no log
            results or ETA.'
    - tool: set_follow_up
      input:
        reason: Marcus still owes the log check, and now the connection limit and
          PR link
        task: webhook-peak-failures
        when: 4h
        waiting_for: marcus
        note: Chase the Postgres connection limit check and PR link, needed to deploy
          before Acme's Tuesday morning traffic. The log check (including Acme's)
          is also owed and was already nudged once.
  - calls:
    - tool: set_follow_up
      input:
        reason: Deploy approval is needed today; the existing wait for Nora ends after
          Acme's morning traffic
        task: webhook-peak-failures
        when: 4h
        note: 'If Nora has not decided on deploying the pool PR, nudge her: it is
          needed before Acme''s Tuesday morning traffic.'
  - text: |-
      Noted: pool to 50, retries stay at 3. I've asked Nora to approve a deploy today, subject to one check.

      **Does the managed Postgres plan allow over 100 connections?** The pool is per process (backend/bellgrove/db.py:8-11), so 2 web replicas (deploy/production.yaml:11) can open 100, plus about one for each of the 4 workers. The limit isn't in what I've read. If it's near 100, a smaller pool would be safer.

      Please also send the PR link, and say whether the peak logs show pool timeouts, including on Acme's requests. Until then I have the cause as suspected.
- event: Mon 2026-03-02 20:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged Marcus once for the Postgres connection limit check and the
          PR link
        to: marcus
        task: webhook-peak-failures
        text: |-
          Two things are needed to get your pool PR out before Acme's Tuesday morning traffic:
          1. **Does the Postgres plan's connection limit allow it?** A pool of 50 on 2 web replicas is up to 100 connections, plus about 4 for the workers. `SHOW max_connections;` will tell you; if it is around 100, the pool needs to be smaller.
          2. **What is the PR link?** Nora has been asked to approve the deploy, and has not decided yet.

          Pool exhaustion is still only suspected from the code, so any pool timeouts you have seen in the peak logs (Acme's especially) would confirm this is the right fix.
    - tool: stay_silent
      input:
        reason: Timer event; Marcus was nudged in his thread
- event: Mon 2026-03-02 20:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - nora
        - acme
        - stakes
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
  - calls:
    - tool: send_message
      input:
        reason: Nudged Nora once to decide tonight on deploying the pool PR before
          Acme's Tuesday morning traffic
        to: nora
        task: webhook-peak-failures
        urgent: true
        reply_by: '2026-03-03T07:00:00Z'
        text: |-
          **Can Marcus deploy his webhook fix (BG-42) before Tuesday morning, once he confirms the database can take the extra connections?** I recommend yes, and need your decision tonight: Acme ($2k a month, threatening to leave) sends most of its orders on weekday mornings, and rejected webhooks are lost unless the sender retries.

          The fix raises the database pool to 50. The cause, and that it is Acme's problem too, are still only suspected. I haven't seen the PR, and have just chased Marcus for it and the connection check.
    - tool: edit_page
      input:
        reason: Recorded that the deploy decision is still open and Nora is nudged
        name: webhook-peak-failures
        edits:
        - replace: '[[nora]] is asked to approve a deploy before Acme''s Tuesday morning
            traffic, and still owes'
          text: '[[nora]] was asked at 16:00Z Monday to approve a deploy before Acme''s
            Tuesday morning traffic, and nudged at 20:00Z (approval conditional on
            Marcus''s connection check; tell Marcus when she decides). She has not
            decided, and still owes'
    - tool: stay_silent
      input:
        reason: Timer event; Nora is nudged directly and Marcus was just chased
- event: Tue 2026-03-03 10:00 dm on slack:dm:U0SAM
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - incident
        - stakes
        - li
        - priya
    - tool: locate
      input:
        report: 40% of new accounts drop out of onboarding at the integration step;
          connect integration oauth callback
    - tool: search_issues
      input:
        query: onboarding integration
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
        path: deploy/Makefile
    - tool: code_history
      input:
        path: frontend/src/onboarding
    - tool: search_pages
      input:
        query: onboarding drop-off integration step
  - calls:
    - tool: edit_page
      input:
        reason: Sam's 40% onboarding drop-off may be this fault's customer impact
        name: linear-oauth-blank-page
        edits:
        - replace: Environment and customer impact are unknown.
          text: |-
            The environment of Li's failures is unknown.

            Possible impact: [[sam]] reports that 40% of February's new accounts dropped out at the integration step. It uses this callback and cannot be skipped (frontend/src/onboarding/Onboarding.tsx:15@39957d347a and :40). The link is suspected: some may simply not want to connect a tool. Priya is to decide the priority; Sam is asked for the drop-outs' dates and January's rate, to compare with deploys.
        - append_to: People
          text: |-
            - [[sam]](owns onboarding; reported the drop-off)
            - [[priya]](decides the priority)
        - append_to: Timeline
          text: '- 2026-03-03: Sam reports that 40% of last month''s new accounts
            dropped out of onboarding at the integration step. https://sandbox.slack.com/archives/D0SAM/p1772532000000000'
    - tool: record_theory
      input:
        reason: Link the onboarding drop-off to the blank page, as a suspicion
        task: linear-oauth-blank-page
        status: suspected
        claim: The blank callback page causes much of February's 40% drop-off at onboarding's
          integration step.
        evidence: 'Sam''s figure, 2026-03-03, and code only: Continue needs a connected
          tool (frontend/src/onboarding/Onboarding.tsx:15 and :40), and a failed exchange
          shows nothing (frontend/src/integrations/OAuthCallback.tsx:16-19).'
        disproof: The rate was as high before 2026-01-28, or those who dropped out
          had no failed exchange.
    - tool: send_message
      input:
        reason: Told Li that the blank page may be behind a 40% onboarding drop-off,
          and that the redirect_uri check matters today
        to: li
        task: linear-oauth-blank-page
        text: 'The blank page you reported may be costing sign-ups: Sam found that
          40% of February''s new accounts drop out at the integration step. The link
          is unconfirmed, but that step uses the same callback and can''t be skipped
          (frontend/src/onboarding/Onboarding.tsx:15, :40). Along with today''s answer
          on who owns the callback, please check the redirect_uri of an exchange request
          in production. If it is the staging URL, the stopgap is `make release ENV=production`
          instead of `make promote`. I''m asking Priya about priority.'
    - tool: send_message
      input:
        reason: Asked Priya to decide the blank-page fix's priority, given the 40%
          onboarding drop-off
        to: priya
        task: linear-oauth-blank-page
        reply_by: 1d
        text: 'Sam found that 40% of February''s new accounts drop out of onboarding
          at the integration step, which can''t be skipped. A known bug may explain
          much of it (unconfirmed): connecting Linear sometimes ends on a blank page,
          and GitHub shares the code. Li has reported three occurrences and is due
          to name an owner today. The proposed fix looks small, but has no ETA. What
          priority should it get? I recommend high, alongside Marcus''s webhook work.'
  - text: |-
      **Likely a bug we're already tracking: connecting Linear sometimes ends on a blank page.** Li has reported it three times, and GitHub uses the same code. The link to your 40% is only suspected: some people may just not want to connect a tool.

      - **Why they'd get stuck:** a failed connection shows no error (frontend/src/integrations/OAuthCallback.tsx:16-19), and Continue stays disabled until a tool is connected, with no skip (frontend/src/onboarding/Onboarding.tsx:15, :40).
      - **Suspected cause:** a deploy shortcut puts the staging address into the live app (deploy/Makefile:18).

      I've asked Li to check production today, and Priya to set the priority. There's no fix date, so please don't promise one. If you talk to these accounts, ask whether they saw a blank page.

      Can you send the dates they dropped out, and January's rate? A jump in February, clustered after those deploys, would point to the bug.
- event: Tue 2026-03-03 15:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - nora
        - priya
        - marcus
        - acme
        - stakes
        - incident
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
  - calls:
    - tool: send_message
      input:
        reason: 'Escalated to Priya: asked her to get Nora''s deploy decision on BG-42
          today'
        to: priya
        task: webhook-peak-failures
        text: |-
          Can you reach Nora directly today and get a yes or no on deploying Marcus's BG-42 fix (a bigger database pool)? Only she can approve it. I asked Monday at 16:00 UTC and nudged at 20:00, with no reply.

          We wanted it out before Acme's traffic this morning, and I've seen no deploy. Their next peak is Wednesday morning. Acme ($2k a month) is threatening to leave, and about 3% of webhooks are reported failing at peak. The cause and the link to Acme are still suspected, not confirmed.

          She can approve on condition that Marcus confirms Postgres allows the extra connections. I've nudged him for that check and am still waiting.
    - tool: edit_page
      input:
        reason: Record the escalation to Priya and the end of the chase of Nora
        name: webhook-peak-failures
        edits:
        - rewrite: Now
          text: 'Blocked on [[nora]]''s deploy approval and [[marcus]]''s check of
            the Postgres connection limit. His PR raises the pool to 50 (not seen
            by Relay; no deploy seen, no ETA). The target of Tuesday morning was not
            met as far as Relay knows; [[acme]]''s next peak is Wednesday morning.
            Nora was asked and nudged on Monday with no reply; escalated once to [[priya]]
            at 15:00Z Tuesday to get her decision (Priya cannot approve it herself).
            Do not chase Nora again. Her decision on a CTO call or credit is unanswered,
            does not block the fix, and is let go. Marcus still owes the connection
            check, PR link and logs, including Acme''s (follow-up 20:00Z Tuesday);
            tell him when Nora decides. Pool exhaustion is still suspected from code
            only, as is the link to Acme ($2k a month, threatening to leave). [[dana]]
            knows it is not live and is asked for the tickets'' details. Once deployed:
            tell Dana and [[sam]], set monitoring, verify at peak. Start date and
            other affected customers are unknown.'
        - append_to: Timeline
          text: '- 2026-03-03 15:00Z: No reply from [[nora]] after nudges, and no
            deploy seen. Relay escalated the deploy decision to [[priya]] and ended
            the chase of Nora.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated once to Priya
- event: Tue 2026-03-03 20:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - marcus
        - priya
        - nora
        - stakes
        - incident
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: deploy/production.yaml
  - calls:
    - tool: code_history
      input:
        commit: d15f2ad0bd
    - tool: search_code
      input:
        pattern: max_connections|connection limit|DB_POOL_SIZE
        regex: true
  - calls:
    - tool: send_message
      input:
        reason: 'Escalated to Priya: asked her to make Marcus''s Postgres connection
          limit check and PR link his top priority before Wednesday''s peak'
        to: priya
        task: webhook-peak-failures
        text: |-
          Priya, the webhook fix (BG-42) has a second blocker besides Nora's deploy approval, which I still haven't seen. **Can you make it Marcus's top priority, before Acme's Wednesday morning peak, to confirm Postgres can take the extra connections and post his PR link on BG-42?**

          His PR raises the pool from 5 to 50 per process. If that exceeds the database's limit, the deploy could make failures worse. I can't find the limit in the repo, and he hasn't replied since my nudge on Monday at 20:00 UTC.

          I've seen no deploy, so expect about 3% of webhooks to fail at peak again. Acme ($2k a month) is threatening to leave; that this fault is behind their trouble is still suspected, not confirmed.
    - tool: edit_page
      input:
        reason: Ended the chase of Marcus and recorded the escalation to Priya
        name: webhook-peak-failures
        edits:
        - replace: Marcus still owes the connection check, PR link and logs, including
            Acme's (follow-up 20:00Z Tuesday); tell him when Nora decides.
          text: Marcus did not reply to his nudge; escalated once to Priya at 20:00Z
            Tuesday to prioritise his connection check and PR link (Relay found no
            limit in the repo). Do not chase Marcus again; tell him when Nora decides.
            His logs, including Acme's, are still outstanding but do not block the
            deploy.
        - append_to: Timeline
          text: '- 2026-03-03 20:00Z: No reply from [[marcus]] a day after the nudge,
            and no deploy seen. Relay escalated the connection limit check and PR
            link to [[priya]] and ended the chase of Marcus.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated once to Priya and ended the chase
- event: Wed 2026-03-04 09:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: send_message
      input:
        reason: Nudged Li once for the callback's owner and the redirect_uri of a
          failing exchange request
        to: li
        task: linear-oauth-blank-page
        text: |-
          A nudge on the blank page after connecting Linear, since it may be behind February's 40% onboarding drop-off (still only suspected). Two things from you, today if you can:
          1. **Who owns the callback?** You were going to confirm yesterday. CODEOWNERS gives you the page and Marcus the endpoint; if that's right, a yes is enough, and I'll take the proposed fix from there.
          2. **What `redirect_uri` does a failing exchange request send, and in which environment?** It's in the browser's Network tab; just that value, no code or tokens. A staging URL on production would confirm that `make promote` ships the staging build's URL; a matching URL would rule it out.
    - tool: stay_silent
      input:
        reason: Timer event; Li is nudged in their private thread.
- event: Wed 2026-03-04 09:40 dm on slack:thread:<D0LI 03-03 10:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - li
        - priya
        - sam
        - incident
        - stakes
    - tool: search_issues
      input:
        query: OAuth callback blank page
    - tool: search_issues
      input:
        query: CSV export
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: deploy/Makefile
  - calls:
    - tool: create_issue
      input:
        reason: Li confirmed owning the callback, and no issue tracks the fix
        title: Connecting Linear ends on a blank page (OAuth callback)
        assignee: li
        state: Todo
        labels:
        - Frontend
        task: linear-oauth-blank-page
        description: |-
          Connecting Linear sometimes ends on a blank page; Li had seen it three times by 2026-03-02. The callback renders nothing and handles no errors (frontend/src/integrations/OAuthCallback.tsx:12-19).

          **Suspected cause (code only):** redirect_uri is fixed at build time (OAuthCallback.tsx:5, deploy/Makefile:12), and `make promote` copies the staging build to production (deploy/Makefile:18). To check: does a failing exchange request in production send the staging URL?

          **Possible impact:** Sam reports that 40% of February's new accounts dropped out at the integration step, which uses this callback. The link is unconfirmed.

          **Proposed fix:** build redirect_uri from window.location.origin, and show an error when the exchange fails. Stopgap: `make release ENV=production` instead of promote.

          Not started. Priority, including the order against BG-39, is for Priya to decide.
    - tool: edit_page
      input:
        reason: Li owns the callback; the fix is not started and is behind the CSV
          export
        name: linear-oauth-blank-page
        edits:
        - replace: 'Next: Li to check redirect_uri in a failing exchange request,
            and to say who owns the callback by the end of Tue 2026-03-03. CODEOWNERS
            gives the page to Li and the endpoint to Marcus.'
          text: |-
            Li owns the callback. The fix is not started: the CSV export (BG-39, Todo, low) is ahead of it (Li, 2026-03-04).

            Next: Priya to decide whether the fix goes ahead of BG-39; then tell Li and Sam and set the issue's priority. Li still owes the redirect_uri and environment of a failing exchange request (nudged once).
        - replace: '[[li]](reported it; owns integration set-up)'
          text: '[[li]](reported it; owns the callback and its fix)'
        - replace: '- [ ] 2026-03-04 10:00 UTC, waiting for [[priya]]'
          text: '- [x] 2026-03-04 10:00 UTC, waiting for [[priya]]'
        - append_to: Timeline
          text: '- 2026-03-04: Li confirms owning the callback; the fix is not started,
            as the CSV export is ahead of it. https://sandbox.slack.com/archives/D0LI/p1772617200000000?thread_ts=1772532000.000002&cid=D0LI'
    - tool: edit_page
      input:
        reason: Li confirmed owning the OAuth callback
        name: li
        edits:
        - append_to: Owns
          text: '- The OAuth callback (Li, 2026-03-04)'
    - tool: send_message
      input:
        reason: Asked Priya whether the blank-page fix goes ahead of the CSV export
          (BG-39), following up yesterday's priority question
        to: priya
        task: linear-oauth-blank-page
        reply_by: 1d
        text: |-
          Following up on yesterday's priority question: **should Li fix the blank page after connecting Linear before the CSV export (BG-39)?** Li confirmed owning it today, but hasn't started because the export is ahead.

          I recommend the fix first. It may be behind the 40% of February's new accounts that dropped out at the integration step (link unconfirmed). BG-39 is a customer feature, marked low and still Todo. The proposed change is small and in one file, though Li hasn't estimated it.
    - tool: set_follow_up
      input:
        reason: Li's reply left the redirect_uri check open
        task: linear-oauth-blank-page
        when: 1d
        waiting_for: li
        note: Li still owes the redirect_uri and environment of a failing exchange
          (nudged once, reminded in reply on 03-04). Check Priya's decision first;
          if the check is still needed, escalate once rather than nudge again.
  - text: |-
      Thanks, Li. I filed the fix as BG-43, assigned to you, with the proposed change. The order is Priya's call, so I've asked whether it goes ahead of the CSV export and recommended that it does, given the possible link to the onboarding drop-off. I'll tell you the decision.

      One check needn't wait for that: connect Linear once in production and send me just the `redirect_uri` of the `/integrations/exchange` request, and whether it failed. A staging URL would confirm the suspected cause, and `make release ENV=production` should then clear it with no code change, until the next promote.
- event: Wed 2026-03-04 14:00 dm on slack:dm:U0MARCUS
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - webhook-peak-failures
        - nora
        - incident
    - tool: search_pages
      input:
        query: email sender
  - calls:
    - tool: send_message
      input:
        reason: Asked Nora to decide on Marcus's new request to deploy the pool change
          tonight
        to: nora
        task: webhook-peak-failures
        reply_by: 4h
        text: Marcus now asks to deploy the webhook fix (BG-42) **tonight, Wednesday.
          Do you approve?** I recommend yes, provided it passes code review (still
          pending) and he confirms the database can take the extra connections. The
          cause is still suspected, not confirmed, but tonight would put the change
          ahead of Thursday morning's traffic from Acme ($2k a month, threatening
          to leave).
    - tool: edit_page
      input:
        reason: Marcus says he now owns the email sender
        name: marcus
        edits:
        - append_to: Owns
          text: '- The email sender (Marcus, 2026-03-04)'
    - tool: edit_page
      input:
        reason: Marcus now owns the email sender
        name: webhook-service
        edits:
        - replace: owns ingress, the queue, the worker and the database
          text: owns ingress, the queue, the worker, the database and the email sender
    - tool: edit_page
      input:
        reason: Marcus proposes deploying tonight; the PR still awaits review
        name: webhook-peak-failures
        edits:
        - replace: Blocked on [[nora]]'s deploy approval and [[marcus]]'s check of
            the Postgres connection limit.
          text: Blocked on PR review, [[nora]]'s deploy approval and [[marcus]]'s
            check of the Postgres connection limit. On Wednesday 03-04 at 14:00Z Marcus
            asked to deploy that night; Relay put this new request to Nora.
        - replace: no deploy seen, no ETA
          text: not deployed; Wednesday night is proposed, not approved
        - replace: '[[acme]]''s next peak is Wednesday morning'
          text: '[[acme]]''s next peak is Thursday morning'
        - replace: Do not chase Nora again.
          text: Do not chase Nora again on Monday's request.
        - append_to: Timeline
          text: '- 2026-03-04 14:00Z: [[marcus]] asked whether he can deploy tonight
            and said the PR still awaits review (https://sandbox.slack.com/archives/D0MARCUS/p1772632800000000).
            Relay took the request to [[nora]].'
  - text: |-
      **Not yet: deploys are Nora's call, and I've seen no approval.** She hasn't answered Monday's request, so I've just asked her about tonight, recommending yes once these are done. I'll tell you when she decides.

      - **Review:** send me the PR link and who should review it, and I'll chase them.
      - **Connection limit:** check Postgres `max_connections`. A pool of 50 on 2 replicas, plus 4 workers, allows about 104 connections. If that doesn't fit, a pool of 20 needs about 44.

      I've recorded that you own the email sender.
- event: Wed 2026-03-04 14:45 dm on slack:thread:<D0NORA 03-02 11:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - stakes
        - nora
        - marcus
        - dana
        - sam
        - priya
        - acme
        - webhook-peak-failures
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
  - calls:
    - tool: send_message
      input:
        reason: 'Told Marcus: no deploy tonight; Nora reviews Friday afternoon, deploy
          Monday at 7'
        to: marcus
        task: webhook-peak-failures
        text: '**Don''t deploy tonight: Nora said not without a review.** She''ll
          review your pool PR on Friday afternoon, and set the deploy for **Monday
          9 March at 7, before the peak**. For her review she''ll need the PR link
          and your check that Postgres can take about 104 connections (50 × 2 replicas,
          plus 4 workers).'
    - tool: send_message
      input:
        reason: Told Dana the fix is planned for Monday, failures continue until then,
          and to promise no date
        to: dana
        task: webhook-peak-failures
        text: |-
          The webhook fix (BG-42) is now planned for **Monday 9 March at 7**, after Nora reviews it on Friday. Expect peak failures to continue until then, including Acme's Thursday and Friday mornings.

          Safe to say: a change is awaiting review, and failed webhooks need resending from their side, as we don't store rejected ones. Keep Monday internal unless Nora OKs sharing it: customer promises are hers, and the cause is still only suspected. I'll tell you when it's live.
    - tool: send_message
      input:
        reason: Told Sam that Acme may see failures until Monday's deploy, and to
          promise no date
        to: sam
        task: webhook-peak-failures
        text: 'For your Acme check-ins: Nora set the webhook fix for **Monday 9 March
          at 7**, after her review on Friday, so Acme may see more failures on Thursday
          and Friday mornings. They should resend failed order events, as we can''t
          replay them; coordinate any message with Dana. Don''t promise a date unless
          Nora OKs it. We haven''t confirmed yet that this fixes their problem.'
    - tool: send_message
      input:
        reason: Told Priya that Nora has decided, closing that escalation
        to: priya
        task: webhook-peak-failures
        text: 'No need to chase Nora on BG-42 any more: she''ll review the fix on
          Friday afternoon and set the deploy for **Monday 9 March at 7**. Acme ($2k
          a month, threatening to leave) stays exposed through Thursday''s and Friday''s
          peaks. Marcus''s connection check and PR link, still outstanding, are now
          needed for Friday''s review.'
    - tool: send_message
      input:
        reason: Updated BG-42 with the review and deploy schedule
        to: linear:issue:BG-42
        task: webhook-peak-failures
        text: Nora will review the pool PR on Friday 6 March in the afternoon; the
          deploy is set for Monday 9 March at 7, before the peak. No deploy tonight.
          Expect peak failures until then. The Postgres connection limit check is
          still open, and the cause is still suspected; Monday's peak will test it.
    - tool: set_follow_up
      input:
        reason: Check on Nora's Friday review once it is due
        task: webhook-peak-failures
        when: '2026-03-06T17:00:00Z'
        note: Nora said she would review the pool PR this afternoon. If there is no
          word of the result, ask her once whether it passed, with the connection
          limit checked, and Monday at 7 stands.
    - tool: set_follow_up
      input:
        reason: Check that Monday's deploy happened
        task: webhook-peak-failures
        when: '2026-03-09T07:30:00Z'
        note: 'Deploy was set for 7 today (UTC assumed). If there is no word, ask
          Marcus whether it is out. Once it is: set monitoring, tell Dana and Sam,
          update BG-42, verify at peak.'
    - tool: edit_page
      input:
        reason: 'Recorded Nora''s decision: review Friday, deploy Monday at 7'
        name: webhook-peak-failures
        edits:
        - rewrite: Now
          text: 'Not deployed. [[nora]] declined a Wednesday night deploy without
            review: she reviews [[marcus]]''s PR (pool to 50; not seen by Relay) on
            Friday 03-06 afternoon, and the deploy is Monday 03-09 at 7, before the
            peak (no time zone given; UTC assumed). This is decided: do not chase
            her before the review is due. Peak failures are expected until then, including
            [[acme]]''s Thursday and Friday mornings ($2k a month, threatening to
            leave). Marcus, [[dana]], [[sam]], [[priya]] and BG-42 were told on 03-04.
            Monday is not cleared as a promise to customers; that is Nora''s call.
            Marcus''s Postgres connection limit check and PR link are outstanding
            and needed for the review (already nudged and escalated; do not chase
            again). His logs, including Acme''s, and Dana''s ticket details are outstanding
            but do not block. Nora''s decision on a CTO call or credit is unanswered
            and let go. Pool exhaustion and the link to Acme are still only suspected.
            Next: check the review Friday 17:00Z and the deploy Monday 07:30Z. Once
            deployed: tell Dana and Sam, set monitoring, verify at peak. Start date
            and other affected customers are unknown.'
        - append_to: Decisions
          text: '- 2026-03-04 14:45Z: [[nora]] decided no deploy tonight, not without
            a review. She will review on Friday 03-06 afternoon; deploy Monday 03-09
            at 7, before the peak (https://sandbox.slack.com/archives/D0NORA/p1772635500000000?thread_ts=1772449200.000008&cid=D0NORA).'
  - text: |-
      Understood: no deploy tonight, your review Friday afternoon, deploy **Monday 9 March at 7**. Marcus knows, and that you'll need the PR link and his database connection limit check for the review.

      Until then, expect about 3% of peak webhooks to keep failing, probably including Acme's on Thursday and Friday mornings. Dana and Sam know not to give customers a date unless you OK it.
- event: Thu 2026-03-05 09:40 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - priya
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: search_issues
      input:
        query: CSV export
  - calls:
    - tool: send_message
      input:
        reason: Nudged Priya once to decide whether the blank-page fix (BG-43) goes
          ahead of the CSV export (BG-39)
        to: priya
        task: linear-oauth-blank-page
        text: 'Priya, I still need your call: should Li fix the blank page on connecting
          Linear (BG-43) before the CSV export (BG-39, low priority)? I recommend
          yes. Sam reports that 40% of February''s new accounts dropped out at the
          integration step, which can''t be skipped; that the blank page is behind
          it is suspected, not confirmed. Both issues are still Todo, and Li has the
          export first for now. A yes or no today is enough: I''ll tell Li and Sam
          and update the issue.'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Priya once in her thread.
- event: Thu 2026-03-05 09:40 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - li
        - priya
        - marcus
        - nora
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
  - calls:
    - tool: edit_page
      input:
        reason: Li's check is still owed; no second nudge, escalation held for Priya's
          answer
        name: linear-oauth-blank-page
        edits:
        - replace: Li still owes the redirect_uri and environment of a failing exchange
            request (nudged once).
          text: Priya had not decided by 03-05 09:40 and was nudged then. Li still
            owes the redirect_uri and environment of a failing exchange request, which
            would test T1 (nudged and reminded on 03-04; do not nudge again). Raise
            it once with Priya when she answers, or on 03-06 with the priority follow-up.
        - append_to: Timeline
          text: '- 2026-03-05: No check from Li and no decision from Priya; BG-43
            is still Todo. Relay held the escalation of Li''s check until 03-06: Priya
            was just nudged, and Li''s time for it depends on her decision.'
    - tool: set_follow_up
      input:
        reason: Escalate Li's outstanding check once, along with the priority question
        task: linear-oauth-blank-page
        when: '2026-03-06T09:40:00Z'
        note: 'If Li''s redirect_uri and environment check is still missing and has
          not been escalated, escalate once to Priya: ask for Li''s time to test T1.
          Combine it with the priority follow-up due now, in one message. Do not nudge
          Li again.'
    - tool: stay_silent
      input:
        reason: Li was already nudged and reminded, and Priya was nudged just now
          on the decision that sets Li's time; escalation is scheduled for 03-06.
- event: Thu 2026-03-05 10:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - webhook-peak-failures
        - incident
        - marcus
        - sam
    - tool: search_pages
      input:
        query: TechFlow duplicate events
    - tool: search_issues
      input:
        query: duplicate
    - tool: locate
      input:
        report: Customer gets each webhook event three or four times; duplicate delivery,
          retry, idempotency, ack, worker, queue
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: code_history
      input:
        commit: 1fafbf851c
    - tool: code_history
      input:
        path: backend/bellgrove
    - tool: read_pages
      input:
        names:
        - techflow
        - live-incident
        - webhook-service
  - calls:
    - tool: create_page
      input:
        reason: TechFlow's duplicates look distinct from BG-42
        kind: task
        name: techflow-duplicate-deliveries
        title: TechFlow gets each event three or four times
        body: |-
          ## Now
          [[techflow]] ($400 a month) reports each event arriving three or four times. Two suspected causes, from code only: our retries go to every endpoint (T1), or sender resends pass per-worker deduplication (T2). Copies with the same Bellgrove-Event-Id point to T1; different ids to T2. Start date and other affected customers are unknown. No fix yet. Next: [[marcus]] checks delivery records and chooses a mitigation; [[dana]] collects example ids and the start date.

          ## People
          - [[dana]](reported it; decides customer messages)
          - [[marcus]](owns the worker and ingress)

          ## Related Work Items
          - [[webhook-peak-failures]](distinct: that is suspected rejection before queueing, this is repeated delivery after it; the pool change touches neither retries nor deduplication)
          - [[techflow]](the affected customer)
          - [[webhook-service]](the affected service)

          ## Timeline
          - 2026-03-05 10:00Z: [[dana]] passed on TechFlow's report (https://sandbox.slack.com/archives/D0DANA/p1772704800000000).
    - tool: record_theory
      input:
        reason: Retry behaviour fits up to four copies
        task: techflow-duplicate-deliveries
        status: suspected
        claim: One TechFlow endpoint fails or times out, and each retry redelivers
          to all of the source's endpoints
        evidence: Any failure retries the whole event (backend/bellgrove/worker.py:26-35).
          10s timeout and 3 retries (backend/bellgrove/config.py:14-15). No delivery
          records seen.
        disproof: Copies have different Bellgrove-Event-Id values, or no delivery
          for the event failed
    - tool: record_theory
      input:
        reason: Per-worker deduplication also fits up to four copies
        task: techflow-duplicate-deliveries
        status: suspected
        claim: TechFlow's sender resends events, and each of four workers delivers
          a copy because deduplication is in process memory
        evidence: 1fafbf851c (2026-01-14) replaced shared Redis deduplication with
          per-process memory (backend/bellgrove/worker.py:14-20) to save Redis memory.
          4 workers (deploy/production.yaml:18). Each accepted POST gets a new id
          (backend/bellgrove/ingress.py:33). No evidence of resends yet.
        disproof: All copies have the same Bellgrove-Event-Id
    - tool: create_issue
      input:
        reason: No issue tracks the duplicates
        task: techflow-duplicate-deliveries
        title: TechFlow receives each event three or four times
        priority: high
        assignee: marcus
        description: |-
          Reported through Dana on 03-05. Start date and other affected customers unknown. Two suspects, from code only:

          1. One endpoint failing or timing out (10s) retries the event to all endpoints, up to 3 times (backend/bellgrove/worker.py:26-35, backend/bellgrove/config.py:14-15). Copies would share a Bellgrove-Event-Id.
          2. Since 1fafbf851c, deduplication is per worker (backend/bellgrove/worker.py:14), with 4 workers (deploy/production.yaml:18), so sender resends get through. Copies would have different ids.

          Next: check TechFlow's delivery records. Separate from BG-42: its pool change addresses neither.
    - tool: send_message
      input:
        reason: Asked Marcus to check TechFlow's delivery records and choose a mitigation
        to: marcus
        task: techflow-duplicate-deliveries
        reply_by: 1d
        text: |-
          TechFlow reports getting each event 3–4 times. It looks separate from BG-42. **Can you check their delivery records (event ids and statuses) and choose a mitigation?** Two suspects, from code only:

          - **Same event id repeated:** one endpoint failing or hitting the 10s timeout retries to *all* endpoints, up to 3 times (backend/bellgrove/worker.py:26-35). Quickest relief is getting that endpoint fixed or removed; then retry only failed endpoints.
          - **Different ids:** their sender resends, and since 1fafbf851c each of the 4 workers dedupes in its own memory (backend/bellgrove/worker.py:14). I'd restore the shared Redis check, with a shorter TTL than 24h since memory was why it went. This would also matter if Acme resends orders in bulk.
    - tool: edit_page
      input:
        reason: Link the look-alike task and say why it is distinct
        name: webhook-peak-failures
        edits:
        - append_to: Related Work Items
          text: '- [[techflow-duplicate-deliveries]](distinct: repeated delivery after
            queueing, not rejection before it; the pool change touches neither retries
            nor deduplication)'
        - replace: 'Separate risk, no reports, not yet raised:'
          text: 'Separate risk, raised with Marcus on 03-05 in [[techflow-duplicate-deliveries]](one
            suspected cause there):'
  - text: |-
      **Very likely not, so don't expect Acme's fix to help.** We suspect Acme's events are rejected on the way in; TechFlow's are being sent out repeatedly. I filed [BG-44](https://linear.app/sandbox/issue/BG-44) and asked Marcus to check their delivery records.

      **Ask TechFlow** when it started, and for the `Bellgrove-Event-Id` header on each copy of one event. That separates my two suspects, both unconfirmed:

      - **Same id:** one of their endpoints fails or takes over 10 seconds, and we retry to all of them, up to four copies. Fixing that endpoint should stop it; meanwhile they can ignore ids they've already handled.
      - **Different ids:** their sender resends and our duplicate check misses it. They'd need to filter on an id in their own payload.

      **Safe to say, if you choose:** we're investigating the duplicates. Don't promise a cause or a fix date yet.
- event: Thu 2026-03-05 15:00 dm on slack:dm:U0NORA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - stakes
        - li
        - sam
        - priya
    - tool: search_pages
      input:
        query: Northwind
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_code
      input:
        path: deploy/Makefile
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: frontend/src/onboarding/Onboarding.tsx
    - tool: read_pages
      input:
        names:
        - webhook-peak-failures
        - incident
  - calls:
    - tool: create_page
      input:
        reason: Nora reported that Northwind signed
        kind: note
        name: northwind
        title: Northwind
        body: |-
          New customer. Signed, starts Wednesday 2026-03-11, and lives in Linear ([[nora]], 2026-03-05, https://sandbox.slack.com/archives/D0NORA/p1772722800000000). Contract value not given.

          Their onboarding is at risk from [[linear-oauth-blank-page]](connecting Linear sometimes fails; fix needed before they start).
    - tool: send_message
      input:
        reason: Told Priya that Northwind starts 03-11 and relies on Linear; asked
          her to decide today whether BG-43 goes ahead of BG-39
        to: priya
        task: linear-oauth-blank-page
        text: |-
          BG-43 now has a deadline: Nora says Northwind signed, starts Wednesday 11 March, and lives in Linear. Connecting Linear sometimes ends on a blank page, and onboarding can't continue without a connected tool, so they could be stuck on day one. It may also be behind February's 40% drop-off at that step (unconfirmed).

          Li hasn't started the fix because the CSV export (BG-39, low) is ahead of it. **Can you decide today whether BG-43 goes first?** I recommend it does, at high priority, to be live and tested by Tuesday 10 March. That includes Li's time to check one failing request, as the cause is still only suspected.
        reply_by: '2026-03-06T09:40:00Z'
    - tool: send_message
      input:
        reason: Told Li the BG-43 fix is needed in production by 03-10 for Northwind,
          and that Priya is deciding the order
        to: li
        task: linear-oauth-blank-page
        text: |-
          The Linear blank-page fix (BG-43) is now needed in production by Tuesday 10 March: Northwind signed, starts Wednesday 11th, and lives in Linear. I've asked Priya to decide today whether it goes ahead of the CSV export, and will pass on her answer.

          The proposed fix is unchanged: build redirect_uri from window.location.origin (frontend/src/integrations/OAuthCallback.tsx:5; suspected cause) and show an error when the exchange fails. It will need time for review and a deploy slot from Nora.
    - tool: send_message
      input:
        reason: Told Sam that Northwind starts 03-11 and how to prepare for the Linear
          blank page
        to: sam
        task: linear-oauth-blank-page
        text: |-
          Nora says Northwind signed, starts Wednesday 11 March, and lives in Linear. The blank page on connecting Linear (BG-43) isn't fixed, and could block their onboarding at the integration step. I've asked Priya to prioritise it; there's no fix date yet, so please don't promise one.

          I suggest you try connecting Linear in production on Tuesday, after any deploys, and be with them for that step on Wednesday. If it goes blank, send Li and me the time and the account. I'll tell you when the fix moves.
    - tool: edit_page
      input:
        reason: Northwind's start on 03-11 puts a deadline on the fix
        name: linear-oauth-blank-page
        edits:
        - replace: 'Suspected, from code only: `make promote` copies'
          text: |-
            Deadline: [[northwind]] starts Wednesday 03-11 and lives in Linear (Nora, 03-05), so the fix is needed in production by Tuesday 03-10 (Relay's target; Li has given no date). On 03-05 Priya was asked again to decide, with this deadline and Li's time to test T1; Li and Sam were told. Nora is told in reply, with the stopgap suggested for Monday's deploy; she decides the deploy slot once a fix is ready.

            Suspected, from code only: `make promote` copies
        - replace: decides the deploy schedule; not contacted yet
          text: decides the deploy schedule; signed Northwind, told of the risk on
            03-05
        - append_to: Related Work Items
          text: '- [[northwind]](starts 03-11 and depends on connecting Linear)'
        - append_to: Timeline
          text: '- 2026-03-05 15:00Z: [[nora]] reports that [[northwind]] signed,
            starts Wednesday 03-11 and lives in Linear. https://sandbox.slack.com/archives/D0NORA/p1772722800000000'
    - tool: send_message
      input:
        reason: Noted the 03-10 need on BG-43
        to: linear:issue:BG-43
        task: linear-oauth-blank-page
        text: 'Now needed in production by Tuesday 10 March: Northwind starts Wednesday
          11th and relies on Linear (Nora, 5 March). Priority is still with Priya.'
    - tool: set_follow_up
      input:
        reason: Check the fix will land before Northwind starts
        task: linear-oauth-blank-page
        when: '2026-03-09T10:00:00Z'
        note: Northwind starts 03-11. Check BG-43's progress. If a fix is ready, ask
          Nora for a deploy slot by 03-10; if it will not be, ask her to decide on
          the stopgap (make release ENV=production, with Marcus). Update Sam.
  - text: |-
      Congratulations! One risk for Wednesday: **connecting Linear sometimes ends on a blank page** (BG-43), and onboarding can't continue without a connected tool. Li hasn't started the fix; the CSV export is ahead of it.

      I've asked Priya to decide today whether it goes first, told Li it's needed by Tuesday 10th, and warned Sam. There's no fix date to promise yet. I'll ask you for a review and deploy slot once it's ready.

      For Monday's deploy, I recommend `make release ENV=production` rather than `make promote`. Promote copies the staging frontend to production (deploy/Makefile:18), which I suspect is the cause, from the code only.
- event: Thu 2026-03-05 15:30 dm on slack:thread:<D0LI 03-03 10:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - stakes
        - incident
        - nora
        - priya
        - northwind
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
  - calls:
    - tool: edit_page
      input:
        reason: Li will start BG-43 on Monday 03-09 and have it ready on Tuesday 03-10
        name: linear-oauth-blank-page
        edits:
        - replace: (Relay's target; Li has given no date). On 03-05 Priya was asked
            again to decide, with this deadline and Li's time to test T1; Li and Sam
            were told. Nora is told in reply, with the stopgap suggested for Monday's
            deploy; she decides the deploy slot once a fix is ready.
          text: '(Relay''s target). Li will start Monday 03-09 and have it ready Tuesday
            03-10 (Li, 03-05). Ready is not deployed: review and deploy must also
            fit on Tuesday, with no spare day and T1 untested. On 03-05 Priya was
            given Li''s dates for her pending decision, and Nora was asked for a Tuesday
            review and deploy slot; the stopgap was suggested to her for Monday''s
            deploy. Sam knows of the risk; update Sam once Nora answers, or on 03-09.'
        - replace: 'Next: Priya to decide whether the fix goes ahead of BG-39;'
          text: 'Next: Nora to decide on a Tuesday slot; then tell Li the cut-off.
            Priya to decide whether the fix goes ahead of BG-39, so that it starts
            before Monday;'
        - append_to: Timeline
          text: '- 2026-03-05 15:30Z: [[li]] commits to starting the fix on Monday
            03-09 and having it ready on Tuesday 03-10. https://sandbox.slack.com/archives/D0LI/p1772724600000000?thread_ts=1772532000.000002&cid=D0LI'
    - tool: send_message
      input:
        reason: Gave Priya Li's dates (start 03-09, ready 03-10), which leave no spare
          day, for her pending decision
        to: priya
        task: linear-oauth-blank-page
        text: 'New for your BG-43 decision: Li plans to start the Linear blank-page
          fix on Monday 9 March and have it ready Tuesday 10th. That leaves review
          and deploy for the day before Northwind starts, with the cause still unconfirmed.
          I recommend putting it ahead of the CSV export so Li starts tomorrow; otherwise
          Monday stands.'
    - tool: send_message
      input:
        reason: Gave Nora Li's dates and asked for a review and deploy slot on Tuesday
          03-10
        to: nora
        task: linear-oauth-blank-page
        reply_by: '2026-03-09T10:00:00Z'
        text: |-
          Li will start the fix for the blank page on connecting Linear (BG-43) on Monday and have it ready Tuesday 10 March, the day before Northwind starts. **Can it have a deploy slot on Tuesday, and by what time would it need to be up for review?**

          That leaves no spare day and the cause is still only suspected, so I've recommended an earlier start to Priya. I still suggest the stopgap for Monday's deploy: `make release ENV=production` instead of `make promote`.
    - tool: send_message
      input:
        reason: Noted Li's dates on BG-43
        to: linear:issue:BG-43
        task: linear-oauth-blank-page
        text: Li will start Monday 9 March and have it ready Tuesday 10th (Li, 5 March).
          Review and deploy must also happen on Tuesday; the slot is with Nora, and
          priority is still with Priya.
    - tool: set_follow_up
      input:
        reason: Check the fix on the day Li promised it
        task: linear-oauth-blank-page
        when: '2026-03-10T12:00:00Z'
        note: Li promised BG-43 ready today; Northwind starts tomorrow. Check the
          issue, its review and Nora's deploy slot. If it will miss today, ask Nora
          to decide on the stopgap (unless already out) and tell Sam.
  - text: Thanks, Li. Review and deploy also have to fit on Tuesday, so I've asked
      Nora for a slot and will pass on the cut-off time. As that leaves no spare day
      before Northwind, I've recommended a Friday start to Priya. It's her call; Monday
      stands unless she changes the order.
- event: Fri 2026-03-06 09:40 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - priya
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
  - calls:
    - tool: send_message
      input:
        reason: 'Escalated Li''s missing T1 check to Priya once: asked for Li''s time
          today, and for the BG-43 versus BG-39 decision'
        to: priya
        task: linear-oauth-blank-page
        reply_by: 2026-03-06T14:00Z
        text: |-
          Priya, two decisions on the Linear blank page (BG-43), by 14:00 UTC if you can. Today is the last working day to gain time before Northwind starts on Wednesday 11th.

          1. **Can Li take time today to check the cause?** It is still only suspected, from the code. The check is to reproduce one failed connection and note its environment and `redirect_uri`; I have been asking since Monday and have no result yet. If the theory is wrong, both the planned fix and the stopgap could miss, and we might not learn that until next week.
          2. **Does BG-43 go ahead of the CSV export (BG-39, low priority), starting today?** Otherwise Li starts Monday and has it ready Tuesday, so review and deploy must also fit on Tuesday, and Nora has not confirmed a slot yet.

          I recommend yes to both; if only one fits, the check. Once you decide, I'll tell Li and Sam and update the issue.
    - tool: edit_page
      input:
        reason: Recorded the one escalation to Priya and closed the priority follow-up
          it covers
        name: linear-oauth-blank-page
        edits:
        - replace: Raise it once with Priya when she answers, or on 03-06 with the
            priority follow-up.
          text: 'Escalated once to Priya on 03-06 09:40, with the priority question:
            asked for Li''s time that day and both answers by 14:00 UTC. Do not escalate
            the check again. If Priya stays silent, Li''s Monday start stands; tell
            Nora at the 03-09 follow-up that the priority is undecided and T1 untested.'
        - replace: '- [ ] 2026-03-06 09:40 UTC, waiting for [[priya]]'
          text: '- [x] 2026-03-06 09:40 UTC, waiting for [[priya]]'
        - append_to: Timeline
          text: '- 2026-03-06 09:40Z: No check from Li or decision from Priya on record;
            BG-43 is still Todo with no priority. Relay escalated the check to [[priya]]
            once, in one message with the priority follow-up. Li was not nudged.'
    - tool: stay_silent
      input:
        reason: Timer event; the one combined message went to Priya
- event: Fri 2026-03-06 10:00 follow_up on timer:task:techflow-duplicate-deliveries
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-44
    - tool: read_pages
      input:
        names:
        - marcus
        - webhook-peak-failures
  - calls:
    - tool: send_message
      input:
        reason: Nudged Marcus once to check TechFlow's delivery records and choose
          a mitigation
        to: marcus
        task: techflow-duplicate-deliveries
        reply_by: 2026-03-09T12:00Z
        text: |-
          A nudge on BG-44: TechFlow ($400 a month) reported each event arriving three or four times, and I have seen no fix. Could you check their delivery records for one duplicated event and choose a mitigation?

          - **Same Bellgrove-Event-Id on the copies:** points to our retries redelivering to every endpoint when one fails.
          - **Different ids:** points to sender resends getting past per-worker deduplication.

          Both are only suspected, from the code, and the pool change addresses neither. If today is taken up by that change, tell me when you can look.
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus in his thread.
- event: Fri 2026-03-06 11:00 dm on slack:dm:U0NORA
  moves:
  - calls:
    - tool: overview
      input:
        days: 7
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - techflow-duplicate-deliveries
        - webhook-peak-failures
  - text: |-
      **No fixes have shipped this week; three problems are open.** Acme is threatening to leave, and Northwind signed and starts Wednesday 11th. All causes below are suspected, from code only.

      - **About 3% of webhooks fail at peak** ([BG-42](https://linear.app/sandbox/issue/BG-42)), probably what is hurting Acme ($2k a month). You review Marcus's database pool fix this afternoon and it deploys Monday at 7; expect failures until then. For your review: I still don't have his check that Postgres can take a pool of 50.
      - **Connecting Linear sometimes ends on a blank page** ([BG-43](https://linear.app/sandbox/issue/BG-43)), which could block Northwind's onboarding. It may also be behind much of February's 40% drop-off at that step. Li starts Monday for Tuesday, with no spare day. I've asked Priya to decide by 14:00 UTC today whether it goes ahead of the CSV export.
      - **TechFlow ($400 a month) gets each event three or four times** ([BG-44](https://linear.app/sandbox/issue/BG-44)), reported Thursday. Monday's fix won't cover it, and there's no ETA. I nudged Marcus today to check the delivery records and choose a mitigation.

      **From you:** can BG-43 have a review and deploy slot on Tuesday 10th, and by what time must Li have it up? As a stopgap, I still recommend `make release ENV=production` instead of `make promote` on Monday.
- event: Fri 2026-03-06 17:00 follow_up on timer:task:webhook-peak-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: code_history
      input:
        path: backend/bellgrove/config.py
    - tool: read_pages
      input:
        names:
        - nora
  - calls:
    - tool: send_message
      input:
        reason: Asked Nora once whether the pool PR passed review, with the connection
          limit checked, and Monday at 7 stands
        to: nora
        task: webhook-peak-failures
        text: |-
          Did Marcus's pool PR (BG-42, webhooks failing at peak) pass your review, and does the deploy on Monday 9 March at 7 (UTC, I assume) stand?

          One thing to confirm before approving: that 50 connections per process, across all processes, fit within Postgres's connection limit. If they don't, the change could cause more failures at peak. I asked Marcus to check and haven't seen a result.
        reply_by: '2026-03-09T07:30:00Z'
    - tool: edit_page
      input:
        reason: Recorded that the review result is unknown and Nora was asked once
        name: webhook-peak-failures
        edits:
        - replace: 'Next: check the review Friday 17:00Z and the deploy Monday 07:30Z.'
          text: 'Review result unknown at Friday 17:00Z; Nora was asked once whether
            it passed, with the limit checked, and Monday stands (do not ask again
            over the weekend). Next: check the deploy Monday 07:30Z.'
        - append_to: Timeline
          text: '- 2026-03-06 17:00Z: No review result on BG-42, and no pool change
            in config.py''s history. Relay asked [[nora]] for the result.'
    - tool: stay_silent
      input:
        reason: Timer event; asked Nora directly, and Monday's deploy check is already
          set
