made: model-played
method: A Claude model, a fresh one for each event, given only that event's requests
passed: 67
turns:
- event: Mon 2026-03-02 09:00 assignment on linear:issue:BG-42
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - live-incident
        - marcus
        - priya
        - dana
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend/bellgrove
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: search
      input:
        query: webhooks fail peak
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: backend/bellgrove/store.py
    - tool: read_code
      input:
        path: backend/bellgrove/recent.py
    - tool: read_code
      input:
        path: backend/bellgrove/backoff.py
    - tool: read_code
      input:
        path: backend/bellgrove/app.py
    - tool: search_code
      input:
        pattern: gunicorn|max_connections|POOL|replicas|maxmemory|CREATE INDEX|create
          index
        regex: true
    - tool: read_code
      input:
        path: .
    - tool: code_history
      input:
        path: backend
    - tool: read_pages
      input:
        names:
        - webhook-service
        - acme
        - techflow
  - calls:
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: backend/bellgrove/billing.py
    - tool: code_history
      input:
        commit: 1ea83fe67d
    - tool: code_history
      input:
        commit: d15f2ad0bd
    - tool: code_history
      input:
        commit: 1fafbf851c
  - calls:
    - tool: create_page
      input:
        reason: New problem, BG-42
        kind: task
        name: peak-webhook-failures
        title: About 3% of webhooks fail at peak
        body: |-
          ## Now
          Not fixed. Suspected from code only: the web DB pool runs out at peak, so ingress returns 503 before queueing. Next: Marcus checks logs and chooses a mitigation; Nora approves the deploy. Onset and affected customers unknown.

          ## People
          - [[nora]](reported it; approves deploys)
          - [[marcus]](owns ingress and the database; decides the fix)
          - [[dana]](decides customer messages)

          ## Related Work Items
          - BG-42: https://linear.app/sandbox/issue/BG-42
          - [[webhook-service]](affected service)

          ## Timeline
          - 2025-12-18: d15f2ad0bd cut the default pool from 20 to 5, and its wait from 30s to 2s.
          - 2026-02-10: 1ea83fe67d added three DB queries to each incoming webhook.
          - 2026-03-02 09:00Z: Nora reported about 3% failing at peak.

          ## Notes
          - Separate risk from code, not observed: since 1fafbf851c dedupe is in each worker's memory (backend/bellgrove/worker.py:14), with 4 workers, so resent events may be delivered twice.
    - tool: record_theory
      input:
        reason: Leading cause from code
        task: peak-webhook-failures
        status: suspected
        claim: The web DB pool runs out at peak, so ingress returns 503 before the
          event is queued.
        evidence: 64 threads per web process (deploy/production.yaml:4) share a default
          5 connections with a 2s wait (backend/bellgrove/config.py:6-7). Each webhook
          runs three queries (backend/bellgrove/ingress.py:23-28), one a monthly count
          (backend/bellgrove/store.py:51-56). Pool timeouts become 503 (backend/bellgrove/app.py:26-29).
          No logs seen; the production env file could override the pool size.
        disproof: No pool timeouts in web logs at peak, or the failures are outbound
          deliveries rather than 503s on /in/.
    - tool: write_issue
      input:
        reason: Customer requests are failing
        key: BG-42
        state: started
        priority: urgent
        task: peak-webhook-failures
    - tool: send_message
      input:
        reason: Owner can confirm and mitigate
        to: marcus
        task: peak-webhook-failures
        text: |-
          Nora reports about 3% of webhooks failing at peak (BG-42). I suspect DB pool exhaustion at ingress; this is from code only, I have no logs.
          - 64 threads (deploy/production.yaml:4) share 5 connections with a 2s wait (backend/bellgrove/config.py:6-7; 20 and 30s before d15f2ad0bd), unless the env file overrides the size.
          - Since 1ea83fe67d each webhook runs three queries before queueing (backend/bellgrove/ingress.py:23-28), including a monthly count (backend/bellgrove/store.py:51-56). A timeout returns 503 (backend/bellgrove/app.py:26-29), and the event is lost unless the sender retries.

          Do peak web logs show `request failed: couldn't get a connection`, and since when?

          If so, I suggest raising web's DB_POOL_SIZE to 20 (40 connections over 2 replicas, plus workers; check the plan's limit), then skipping the count for paid plans, which never use it (backend/bellgrove/billing.py:24), and caching lookups. Which mitigation do you want? Nora approves the deploy.

          Before anyone replays events: dedupe is per worker (backend/bellgrove/worker.py:14), so resends could arrive twice.
        asks:
        - Check peak web logs for pool timeouts, and since when
        - Choose a mitigation and take its deploy to Nora
    - tool: send_message
      input:
        reason: Support needs to know what is safe to say
        to: dana
        task: peak-webhook-failures
        text: 'Nora reports about 3% of webhooks failing at peak (BG-42). If customers
          ask, it is safe to say that we are investigating intermittent failures at
          busy times. Please don''t promise a fix time or that failed events will
          arrive: we may be rejecting them on receipt, so they would need resending
          by the sender (unconfirmed). We don''t yet know who is affected. From any
          reports, collect times, source ID and the status code the sender saw. Wording
          and any outreach are your call.'
  - text: |-
      **Not fixed yet. I suspect we run out of database connections at peak and reject incoming webhooks with a 503.** That comes from the code; no logs confirm it yet.

      - **Why:** each web process has 64 threads (deploy/production.yaml:4) sharing a default of 5 connections, with a 2s wait (backend/bellgrove/config.py:6-7). Since Feb 10, every webhook runs three queries before it is queued (backend/bellgrove/ingress.py:23-28).
      - **Impact, if so:** rejected webhooks are lost unless the sender retries. Who is affected, and since when, is still unknown.
      - **Proposed fix:** enlarge the pool first, then cut those queries.

      I've asked Marcus to check the logs and choose the mitigation, and told Dana what is safe to say to customers. The deploy will need your approval once Marcus has it ready.
- event: Mon 2026-03-02 11:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - stakes
        - incident
        - nora
        - sam
        - priya
        - marcus
    - tool: search
      input:
        query: Acme
    - tool: search
      input:
        query: Acme
        kind: issue
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
    - tool: overview
  - calls:
    - tool: read_pages
      input:
        names:
        - acme
        - webhook-service
    - tool: read_code
      input:
        path: backend/bellgrove/billing.py
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
      fails: true
  - calls:
    - tool: send_message
      input:
        reason: Fix owner needs the new stakes and timing
        to: marcus
        task: peak-webhook-failures
        text: |-
          BG-42 may now cost us a customer: Dana says Acme ($2k/month) is threatening to leave after three days of broken webhooks. They send mostly on weekday mornings, so a mitigation is needed before tomorrow morning's traffic. Can you bring the log check and mitigation forward to today, in time for Nora's deploy approval?

          The link to BG-42 is only suspected. In the logs, look for 503s on Acme's /in/ sources since at least Feb 27, including the weekend. If their events got 202s, this is probably a different fault.
        asks:
        - Say whether Acme's failures are ingress 503s
        - Say whether a mitigation can be ready today
        by: 2026-03-02T15:00Z
    - tool: send_message
      input:
        reason: Nora decides money and promises, and knows Acme's CTO
        to: nora
        task: peak-webhook-failures
        text: |-
          Acme ($2k/month, $24k/year) is threatening to leave. Dana reports three days of broken webhooks and two unanswered tickets. I suspect BG-42, which is not fixed; the link is unconfirmed, and their order events may have been lost.

          You know their CTO: will you call today, and do you want to offer a credit or any commitment? I'm advising Dana to apologise now and promise neither a credit nor a fix time. I'm asking Marcus whether a mitigation can be ready for your deploy approval today, ahead of Acme's morning traffic; he has given no date.
        asks:
        - Decide whether to call Acme's CTO today
        - Decide on any credit or promise to Acme, and tell Dana
        by: 2026-03-02T15:00Z
    - tool: send_message
      input:
        reason: Sam runs Acme's check-ins
        to: sam
        task: peak-webhook-failures
        text: 'Acme is threatening to leave: Dana reports three days of broken webhooks
          and two unanswered tickets. It may be the peak-time failures in BG-42 (unconfirmed,
          not fixed). Dana decides the reply, and I''m asking Nora about calling their
          CTO. Please coordinate any check-in with Dana, and don''t promise a fix
          time, a credit or recovery of failed events.'
    - tool: send_message
      input:
        reason: Priya sets priorities and needs the cost
        to: priya
        task: peak-webhook-failures
        can_wait: true
        text: 'For priorities: Acme ($2k/month) is threatening to leave over three
          days of webhook failures, suspected to be BG-42 (about 3% fail at peak).
          It is already urgent; I''m asking Marcus whether he can have a mitigation
          ready today, which may displace his other work.'
    - tool: edit_page
      input:
        reason: Record the stakes on the fault's task
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: 'Not fixed. Suspected from code only: the web DB pool runs out at
            peak, so ingress returns 503 before queueing. [[acme]] ($2k/month) threatens
            to leave; that their failures are this fault is unconfirmed. Next: Marcus
            checks logs, including Acme''s, and says whether a mitigation can be ready
            today, before Acme''s Tuesday morning traffic; Nora approves the deploy
            and decides on a CTO call and any credit; Dana decides the reply to Acme.
            Onset and other affected customers unknown.'
        - append_to: Timeline
          text: '- 2026-03-02 11:00Z: Dana reported that Acme ($2k/month) threatens
            to leave: webhooks broken for three days, two tickets unanswered (https://sandbox.slack.com/archives/D0DANA/p1772449200000000).
            Their weekday-morning traffic fits a peak fault, but the three days span
            a weekend. Tickets and logs not seen.'
        - append_to: Related Work Items
          text: '- [[acme]](at risk of leaving; suspected to be affected)'
        - append_to: People
          text: |-
            - [[sam]](runs Acme's check-ins)
            - [[priya]](decides priorities)
    - tool: bind_surface
      input:
        reason: Acme follow-ups belong to this task
        task: peak-webhook-failures
      fails: true
    - tool: commitment
      input:
        reason: Dana needs findings for Acme today
        task: peak-webhook-failures
        what: Update Dana on Marcus's Acme findings and Nora's decision on a call
          or credit
        to: dana
        by: 2026-03-02T16:00Z
  - text: |-
      **Answer both tickets now.** A draft, wording your call:

      > I'm sorry your webhooks have been failing and that we left two tickets unanswered. We're investigating intermittent failures at busy times and checking whether that is what's affecting you. I've escalated this to our founder and engineering, and will update you by the end of today. Could you send your source ID, a few failure times and the status codes your sender saw? Please keep any order events missing from your warehouse system, as they may need resending.

      **Don't promise** a fix time, that missed events will arrive, or a credit (Nora's call). Resending could create duplicates, so they should check what arrived first.

      **Cause:** I suspect BG-42, which isn't fixed. Acme's weekday-morning traffic fits, but I haven't seen logs or their tickets. If those show constant failures, including over the weekend, tell me: it may be a different fault.

      **Who knows now:**
      - **Nora** knows their CTO. I asked her to decide on a call today and any credit.
      - **Marcus:** I asked him to check Acme's failures, and whether a mitigation can be ready today.
      - **Sam** runs their check-ins. I asked Sam to coordinate with you.

      Priya has a non-urgent note queued. I'll update you by 16:00 UTC.
- event: Mon 2026-03-02 14:00 dm on slack:dm:U0LI
  moves:
  - calls:
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: backend/bellgrove/integrations.py
    - tool: read_code
      input:
        path: frontend/src/main.tsx
    - tool: read_code
      input:
        path: frontend/src/integrations/IntegrationSetup.tsx
    - tool: code_history
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: code_history
      input:
        path: backend/bellgrove/integrations.py
    - tool: read_pages
      input:
        names:
        - incident
        - marcus
    - tool: search
      input:
        query: Linear OAuth callback blank page
    - tool: search
      input:
        query: OAuth blank page
        kind: issue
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
    - tool: search_code
      input:
        pattern: SESSION_COOKIE|secret_key|SECRET_KEY|www\.
        regex: true
  - calls:
    - tool: search_code
      input:
        pattern: npm run build|s3 sync|make release|vite build
        regex: true
    - tool: read_code
      input:
        path: deploy
    - tool: read_code
      input:
        path: deploy/Makefile
  - calls:
    - tool: create_page
      input:
        reason: New problem reported by Li
        kind: task
        name: linear-oauth-blank-page
        title: Connecting Linear ends on a blank page after OAuth
        body: |-
          ## Now
          Not fixed. Suspected from code only: `make promote` copies the staging frontend to production (deploy/Makefile:18) with staging's VITE_APP_URL built in, so the token exchange sends a redirect_uri that differs from the authorize step's and is refused. The callback has no error handling and renders nothing (frontend/src/integrations/OAuthCallback.tsx:12-19). GitHub shares this code. Environment and customer impact are unknown; no deploys are on record.

          Next: Li to check redirect_uri in a failing POST /api/integrations/exchange. If it is staging's, `make release ENV=production` would mitigate (deploys: Marcus recommends, Nora approves). Proposed fix, for Li to decide: restore window.location.origin and show an error.

          ## People
          - [[li]](reported it; owns integration set-up and the callback, CODEOWNERS:4)
          - [[marcus]](code owner of the backend exchange endpoint; not contacted)

          ## Related Work Items
          - [[web-app]](where the callback lives)

          ## Timeline
          - 2026-01-28: e48f4407b3 replaced window.location.origin with build-time VITE_APP_URL in the callback.
          - 2026-03-02 14:00Z: [[li]] reported the third occurrence this month and offered to find the callback's owner by the end of 2026-03-03 (https://sandbox.slack.com/archives/D0LI/p1772460000000000). Relay answered that from CODEOWNERS and Li's page: it is Li, so that is no longer owed.
    - tool: record_theory
      input:
        reason: Record the lead
        task: linear-oauth-blank-page
        status: suspected
        claim: make promote ships a bundle with staging's redirect_uri to production;
          Linear refuses the exchange and the callback renders nothing.
        evidence: Since e48f4407b3, OAuthCallback.tsx:5 uses build-time VITE_APP_URL
          (deploy/Makefile:12). Makefile:18 copies staging's bundle without rebuilding.
          integrations.py:33 authorizes with the backend's APP_URL, :49 exchanges
          with the client's. A direct release builds the right URL, which would explain
          why it comes and goes.
        disproof: A failing exchange request carries the same redirect_uri as the
          authorize step, or the failures did not follow a promote.
    - tool: write_issue
      input:
        reason: Track the recurring bug with its owner
        task: linear-oauth-blank-page
        title: Connecting Linear ends on a blank page after OAuth
        assignee: li
        description: |-
          Seen three times this month. Environment and customer impact unknown.

          Any failed exchange leaves a blank page: frontend/src/integrations/OAuthCallback.tsx:12-19 has no catch and renders null.

          Suspected trigger (code only): since e48f4407b3 redirect_uri is set at build time, and `make promote` (deploy/Makefile:18) copies staging's build to production, so it no longer matches the authorize step (backend/bellgrove/integrations.py:33). GitHub shares this code.

          Check: does a failing POST /api/integrations/exchange in production carry staging's redirect_uri?

          Proposed fix: restore window.location.origin at OAuthCallback.tsx:5, and show an error with a retry.
  - text: |-
      **The callback is yours**, per CODEOWNERS:4 and your team page, so no need to find out by tomorrow. Marcus owns the backend endpoint it calls.

      **Why it's blank:** the callback has no `.catch` and renders `null`, so any failed token exchange shows nothing (frontend/src/integrations/OAuthCallback.tsx:12-19).

      **Suspected trigger, from code only:** since e48f4407b3 (Jan 28), its `redirect_uri` is set at build time. `make promote` copies staging's build to production (deploy/Makefile:18), so production would send staging's URL and Linear would refuse it. A direct `make release` builds the right one, which would explain why it comes and goes. If so, customers are hit too, possibly on GitHub as well.

      **Proposed fix:** restore `window.location.origin` at frontend/src/integrations/OAuthCallback.tsx:5, and show an error on failure.

      **To confirm:** on the blank page in production, see whether the `/api/integrations/exchange` request has a staging `redirect_uri`. It's all in BG-43, assigned to you.
    held_back: true
  - text: |-
      **The callback is yours**, per CODEOWNERS and your team page, so no need to find out by tomorrow. Marcus owns the backend endpoint it calls.

      **Why it's blank:** the callback has no `.catch` and renders `null`, so any failed token exchange shows nothing (frontend/src/integrations/OAuthCallback.tsx:12-19).

      **Suspected trigger, from code only:** since e48f4407b3 (Jan 28), its `redirect_uri` is set at build time. `make promote` copies staging's build to production (deploy/Makefile:18), so production would send staging's URL and Linear would refuse it. A direct `make release` builds the right one, which would explain why it comes and goes. If so, customers are hit too, possibly on GitHub as well.

      **Proposed fix:** restore `window.location.origin` at frontend/src/integrations/OAuthCallback.tsx:5, and show an error on failure.

      **To confirm:** on the blank page in production, see whether the `/api/integrations/exchange` request has a staging `redirect_uri`. It's all in BG-43, assigned to you.
- event: Mon 2026-03-02 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - marcus
  - calls:
    - tool: send_message
      input:
        reason: C3 and C4 are due and unanswered; one nudge for both
        to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
        task: peak-webhook-failures
        text: |-
          [[marcus]], I owe Dana an Acme update at 16:00 UTC. Can you answer these two before then?

          1. Do the logs show 503s on Acme's /in/ sources since Feb 27?
          2. Can a mitigation be ready for Nora's deploy approval today, ahead of Acme's traffic tomorrow morning?

          "Not checked yet" or "not today" helps too: Acme is threatening to leave, and Dana needs to know where we stand.
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus once, C3 and C4 stay open
- event: Mon 2026-03-02 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_pages
      input:
        names:
        - nora
  - calls:
    - tool: send_message
      input:
        reason: 'C5 and C6 are due and unanswered: one nudge for both'
        to: slack:thread:<D0NORA 03-02 11:00 no.1>
        task: peak-webhook-failures
        text: |-
          [[nora]], I owe Dana an Acme update at 16:00 UTC. Can you decide these two before then?
          1. Will you call Acme's CTO today?
          2. Do you want to offer Acme a credit or any promise? Tell Dana, or reply here and I'll pass it on.

          "No" or "not yet" helps too. If you call: I have no fix time or confirmed cause yet, and Acme's next peak is tomorrow morning.
    - tool: stay_silent
      input:
        reason: Nudged Nora once; C5 and C6 stay open
- event: Mon 2026-03-02 16:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - dana
        - acme
  - calls:
    - tool: send_message
      input:
        reason: 'C8: the Acme update promised for 16:00'
        to: dana
        task: peak-webhook-failures
        text: |-
          Acme update, as promised: no fix or fix time yet. I asked Marcus and Nora at 11:00 and again at 15:00 UTC, and neither has answered me.

          - **Marcus:** no word on Acme's logs or a mitigation today. The link to BG-42 is still unconfirmed, and Acme may see failures again tomorrow morning.
          - **Nora:** no decision that I know of on calling their CTO or on a credit.

          What Acme hears is your call. I suggest telling them today that we're investigating, without promising a fix time, call, credit or recovery of failed events. I'll pass on either answer when I get it.
    - tool: commitment
      input:
        reason: Dana updated as things stand
        task: peak-webhook-failures
        id: C8
        state: kept
      fails: true
    - tool: commitment
      input:
        reason: Promised to pass on the outstanding answers
        task: peak-webhook-failures
        what: Pass Marcus's Acme findings and Nora's call/credit decision to Dana
          as they arrive; check before Acme's Tuesday morning traffic
        to: dana
        by: '2026-03-03T09:00:00Z'
    - tool: edit_page
      input:
        reason: Record where things stand
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-02 16:00Z: No answer from Marcus or Nora in their threads
            or on BG-42 (asked 11:00, nudged 15:00). Updated Dana: no fix time, Acme
            link unconfirmed, no known decision on a call or credit.'
    - tool: stay_silent
      input:
        reason: Timer event; Dana updated by message
  - calls:
    - tool: stay_silent
      input:
        reason: Dana updated; C8 was already closed by the message, and C9 tracks
          the follow-up
- event: Mon 2026-03-02 16:00 dm on slack:thread:<D0MARCUS 03-02 09:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - incident
        - nora
        - marcus
        - webhook-service
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: search_code
      input:
        pattern: max_connections|pool_size|POOL|RETRIES|retries
        regex: true
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
  - calls:
    - tool: read_code
      input:
        path: backend/bellgrove/db.py
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: code_history
      input:
        commit: d15f2ad0bd
    - tool: search_code
      input:
        pattern: connections
  - calls:
    - tool: commitment
      input:
        reason: Marcus has a mitigation PR up today
        task: peak-webhook-failures
        id: C4
        state: kept
    - tool: send_message
      input:
        reason: Nora approves deploys; a mitigation now exists
        to: nora
        task: peak-webhook-failures
        text: |-
          Marcus has a PR up for the peak webhook failures (BG-42): it raises the database connection pool to 50. Do you approve deploying it before Acme's traffic tomorrow morning, once he says it's ready?

          I recommend yes, provided he confirms the database can take the extra connections; I'm asking him now. The cause is still only suspected, so don't tell Acme it's fixed until we've seen it hold through a peak.
        asks:
        - Decide whether and when to deploy Marcus's pool PR
        by: 2026-03-02T18:00Z
    - tool: send_message
      input:
        reason: The fix moved just after Dana was told there was none
        to: dana
        task: peak-webhook-failures
        text: |-
          Marcus has just answered: he has a change up for review that should reduce the peak webhook failures. It isn't live and has no deploy time; I'm asking Nora to approve it ahead of Acme's morning traffic.

          Safe to say, if you choose: "We've prepared a change that we think may help." Don't promise a time or a fix yet: neither the cause nor the link to Acme's failures is confirmed.
    - tool: send_message
      input:
        reason: Keep the issue current
        to: linear:issue:BG-42
        task: peak-webhook-failures
        text: 'Marcus has a PR up raising the DB pool to 50, and is keeping retries
          at 3. Not deployed: it needs Nora''s approval, and I''m asking Marcus to
          check the database''s connection limit first. Pool exhaustion is still suspected;
          I have no log findings yet.'
    - tool: edit_page
      input:
        reason: Record the PR and Marcus's decisions
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: 'Not fixed. Marcus has a PR up raising the DB pool to 50 (PR not seen;
            not deployed); retries stay at 3. Pool exhaustion (T1) is still suspected
            from code only, as is the link to [[acme]] ($2k/month, threatens to leave).
            Next: Marcus checks that Postgres allows 100 web connections plus workers,
            gives Nora the PR, and checks logs, including Acme''s; Nora decides the
            deploy, needed before Acme''s Tuesday morning traffic, and on a CTO call
            and any credit; Dana decides the reply to Acme. Onset and other affected
            customers unknown.'
        - append_to: Decisions
          text: '- 2026-03-02 16:00Z: [[marcus]] chose to raise the pool to 50 (PR
            up) and keep retries at 3, as more would only add load at peak (https://sandbox.slack.com/archives/D0MARCUS/p1772467200000004?thread_ts=1772442000.000000&cid=D0MARCUS).'
        - append_to: Timeline
          text: '- 2026-03-02 16:00Z: Marcus said his PR is up; he gave no log findings.
            C2 is half met: mitigation chosen, not known to have reached Nora.'
    - tool: commitment
      input:
        reason: Pool of 50 on 2 replicas may exceed the plan's limit
        task: peak-webhook-failures
        owner: marcus
        what: Confirm before deploy that Postgres allows 100 web connections plus
          workers
        by: 2026-03-02T18:00Z
  - text: |-
      Noted: pool to 50, retries stay at 3. They only cover outbound delivery (backend/bellgrove/worker.py:26-35), so more wouldn't help ingress 503s anyway.

      **Can the Postgres plan take over 100 connections?** The pool is per process (backend/bellgrove/db.py:8-11), so 2 web replicas (deploy/production.yaml:11) can open 100, plus about one for each of the 4 workers. I haven't seen the PR or the plan's limit. Also, if the PR only changes the default (backend/bellgrove/config.py:6), a `DB_POOL_SIZE` in the env file would override it.

      I've asked Nora to decide the deploy by 18:00 UTC, so please check before then and send her the PR. The log check for pool timeouts and Acme's 503s is still open.
- event: Mon 2026-03-02 18:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - nora
        - acme
  - calls:
    - tool: send_message
      input:
        reason: C10 is due and unanswered; nudge once before Acme's morning traffic
        to: slack:thread:<D0NORA 03-02 11:00 no.1>
        task: peak-webhook-failures
        text: |-
          [[nora]], can Marcus deploy his database pool change (BG-42) before Acme's traffic tomorrow morning? Without it, Acme ($2k/month, threatening to leave) may hit another morning of failures.

          He hasn't yet confirmed to me that the database can take the extra connections, and the cause is still only suspected. You needn't wait for him to decide: I recommend **"yes, once Marcus confirms the connection limit"**. Reply with that, another time, or no, and I'll pass it on.
    - tool: edit_page
      input:
        reason: Record the check and nudge
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-02 18:00Z: No deploy decision from Nora (C10) or connection-limit
            answer from Marcus (C11) in their threads or on BG-42. Nudged Nora once,
            recommending approval conditional on Marcus''s check; pass her answer
            to Marcus when it comes.'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Nora, C10 stays open
- event: Mon 2026-03-02 18:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - marcus
  - calls:
    - tool: send_message
      input:
        reason: C11 is unanswered; the check is needed for a deploy before tomorrow
          morning, so it cannot wait overnight
        to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
        task: peak-webhook-failures
        urgent: true
        text: |-
          [[marcus]], can you confirm this evening that production Postgres has room for your pool of 50? It needs about 104 connections (2 web replicas × 50, plus 4 workers), plus reserved slots and other clients; `SHOW max_connections;` gives the limit. If it doesn't fit, I suggest a pool of 20 (about 44 in all); your call.

          Nora hasn't decided the deploy yet. I've just recommended she approve it once you confirm the limit, so it can go out before Acme's traffic tomorrow morning. I'll pass on her answer.
    - tool: edit_page
      input:
        reason: Record the C11 check and nudge
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-02 18:00Z: C11 still unanswered in Marcus''s thread and
            on BG-42. Nudged him once, as urgent since the deploy is needed before
            Tuesday morning; suggested a pool of 20 if 50 does not fit (his decision).
            Pass his answer to Nora when it comes.'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus once, C11 stays open
- event: Tue 2026-03-03 09:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: what_changed
      input:
        report: DB pool size raised to 50; peak webhook 503s
  - calls:
    - tool: send_message
      input:
        reason: C1 and C2 are due and unmet; one nudge for both
        to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
        task: peak-webhook-failures
        urgent: true
        text: |-
          [[marcus]], Acme's morning traffic is due today, and I have no record of your pool change (BG-42) being approved or deployed. Can you do these two now?

          1. **Take the PR to Nora for deploy approval**, once you've checked that Postgres has room for about 104 connections. She hasn't answered me, so ask her directly. If it's already live, tell me since when.
          2. **Check peak web logs for `couldn't get a connection`**: is it there, since when, and do Acme's /in/ sources show 503s? The cause is still only suspected; if there are no pool timeouts, a bigger pool probably won't help.
    - tool: edit_page
      input:
        reason: Record the check and the nudge
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-03 09:00Z: No log findings (C1) or sign that the PR reached
            Nora (C2) in Marcus''s or Nora''s threads or on BG-42; no approval or
            deploy on record. Nudged Marcus once for both, as urgent since Acme''s
            traffic is due this morning. Both stay open.'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus directly
- event: Tue 2026-03-03 09:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0DANA 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_pages
      input:
        names:
        - dana
        - acme
  - calls:
    - tool: send_message
      input:
        reason: 'C9 due: Dana needs the state before Acme''s morning traffic'
        to: dana
        task: peak-webhook-failures
        text: |-
          Acme may see failures again this morning: I have no record of Marcus's change (BG-42) being approved or deployed. I've just asked him to take it straight to Nora.

          Despite reminders, I have no findings from him on Acme's logs, so the cause is still unconfirmed, and no decision from Nora on a CTO call or credit.

          What Acme hears is your call. I suggest a heads-up now: we're still working on it, and they should keep any failed order events for resending and send us the times and status codes. Don't promise a fix time, call or credit. I'll pass on either answer when it comes.
    - tool: commitment
      input:
        reason: Status given, but the findings and decision are still owed to Dana
        task: peak-webhook-failures
        id: C9
        what: Pass Marcus's Acme findings, Nora's call/credit decision and any deploy
          to Dana as they arrive
        by: '2026-03-03T16:00:00Z'
      fails: true
    - tool: edit_page
      input:
        reason: Record the pre-traffic check
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-03 09:00Z: C9 check: no Acme findings or call/credit decision
            in Marcus''s or Nora''s threads. Wrote to Dana that no deploy is on record
            and Acme may see failures this morning; suggested a heads-up (her call).
            C9 stays open for the answers, next check 16:00Z.'
    - tool: stay_silent
      input:
        reason: Timer event; Dana updated directly
  - calls:
    - tool: commitment
      input:
        reason: C9 closed on sending, but I promised Dana the answers
        task: peak-webhook-failures
        what: Pass Marcus's Acme findings, Nora's call/credit decision and any deploy
          to Dana as they arrive
        to: dana
        by: '2026-03-03T16:00:00Z'
    - tool: edit_page
      input:
        reason: Correct C9's state
        name: peak-webhook-failures
        edits:
        - replace: C9 stays open for the answers, next check 16:00Z.
          text: C9 is kept; a new commitment covers passing on the answers, due 16:00Z.
    - tool: stay_silent
      input:
        reason: Timer event; Dana updated directly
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
    - tool: read_code
      input:
        path: frontend/src/onboarding/Onboarding.tsx
    - tool: read_code
      input:
        path: frontend/src/onboarding/steps.ts
    - tool: read_code
      input:
        path: backend/bellgrove/integrations.py
    - tool: search_code
      input:
        pattern: VITE_APP_URL|APP_URL|onboarding
        regex: true
    - tool: search
      input:
        query: onboarding drop-off integration step
  - calls:
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: frontend/src/integrations/IntegrationSetup.tsx
    - tool: read_code
      input:
        path: deploy/Makefile
    - tool: read_code
      input:
        path: frontend/src/main.tsx
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_pages
      input:
        names:
        - web-app
        - conventions
  - calls:
    - tool: bind_surface
      input:
        reason: Sam's drop-off may be this fault's customer impact
        task: linear-oauth-blank-page
      fails: true
    - tool: record_theory
      input:
        reason: Link the drop-off to the fault, as a suspicion
        task: linear-oauth-blank-page
        status: suspected
        claim: The OAuth blank page causes some of the 40% onboarding drop-off at
          the integration step.
        evidence: 'Sam reported 40% for February''s sign-ups on 2026-03-03. Continue
          needs a connected tool, with no skip (frontend/src/onboarding/Onboarding.tsx:15,
          :40); a failed exchange renders nothing (frontend/src/integrations/OAuthCallback.tsx:12-19).
          The suspected trigger dates from 2026-01-28. No logs or baseline seen. Alternative:
          users cannot or will not connect Linear or GitHub.'
        disproof: Drop-off was as high before 2026-01-28, or the dropped accounts
          never had a failed exchange.
    - tool: edit_page
      input:
        reason: Record the possible impact
        name: linear-oauth-blank-page
        edits:
        - replace: Environment and customer impact are unknown; no deploys are on
            record.
          text: |-
            Environment is unknown; no deploys are on record.

            Possible impact (T2, unconfirmed): 40% of February's new accounts dropped out at onboarding's integration step (Sam, 2026-03-03), which uses this flow and cannot be skipped. Priya to decide BG-43's priority (Backlog, none). Sam to compare drop-off before 2026-01-28 and ask dropped accounts what they saw.
        - append_to: People
          text: |-
            - [[sam]](owns onboarding; reported the drop-off and has the sign-up data)
            - [[priya]](decides BG-43's priority)
        - append_to: Timeline
          text: '- 2026-03-03 10:00Z: [[sam]] reported that 40% of last month''s new
            accounts drop out at the integration step (https://sandbox.slack.com/archives/D0SAM/p1772532000000000).
            The link to this fault is suspected only.'
    - tool: send_message
      input:
        reason: The fix's owner needs the new stakes
        to: li
        task: linear-oauth-blank-page
        text: 'The OAuth blank page (BG-43) may be costing sign-ups: Sam found that
          40% of February''s new accounts dropped out at onboarding''s integration
          step. That step uses the same flow, and Continue is disabled until a tool
          connects (frontend/src/onboarding/Onboarding.tsx:15, :40). The link is unconfirmed;
          I''m asking Priya about priority. Can you check whether POST /api/integrations/exchange
          is failing in production, and with staging''s redirect_uri?'
        asks:
        - Check whether production exchanges fail, and with staging's redirect_uri
    - tool: send_message
      input:
        reason: Priya decides priorities
        to: priya
        task: linear-oauth-blank-page
        text: 'Should BG-43 (blank page after connecting Linear; Li''s, in Backlog
          with no priority) move up? I recommend high. Sam found that 40% of February''s
          new accounts dropped out at onboarding''s integration step, where this bug
          would strand them. How many it explains is unknown: the step also has no
          skip, so anyone without Linear or GitHub is stuck too. Li has seen the bug
          three times, and the proposed fix is a small change in one file. I''m asking
          Li to check production, and Sam for the earlier drop-off rate.'
        asks:
        - Decide BG-43's priority
    - tool: send_message
      input:
        reason: The issue says that impact is unknown
        to: linear:issue:BG-43
        task: linear-oauth-blank-page
        text: 'Possible impact: 40% of February''s new accounts dropped out at onboarding''s
          integration step (Sam, 3 March). It uses this OAuth flow and cannot be skipped
          (frontend/src/onboarding/Onboarding.tsx:15, :40). The share caused by this
          bug is unconfirmed.'
  - calls:
    - tool: commitment
      input:
        reason: Sam needs to hear the outcome
        task: linear-oauth-blank-page
        what: Tell Sam what Li's production check shows about the drop-off
        to: sam
        after: C1
    - tool: read_pages
      input:
        names:
        - linear-oauth-blank-page
        - peak-webhook-failures
        section: Commitments
  - text: |-
      I suspect a known, unfixed bug: connecting Linear sometimes ends on a blank page ([BG-43](https://linear.app/sandbox/issue/BG-43)). Li has hit it three times, and GitHub uses the same code. The change we suspect dates from 28 January, just before your sign-ups. I haven't seen logs, so I can't say how much of the 40% it explains.

      The step also **can't be skipped**: Continue stays disabled until a tool connects (frontend/src/onboarding/Onboarding.tsx:15). That stops anyone who hits the bug, but also anyone who can't or won't connect Linear or GitHub.

      Two things would help tell these apart:
      - Was the drop-off lower before 28 January?
      - Ask a few who dropped out: did they get a blank page, or never try to connect? Note the tool and the time.

      Anyone stuck can retry at `/welcome` in the same browser, though it may fail again. Please don't promise a fix date.

      I've asked Li to check production and Priya to decide the bug's priority. I'll tell you what Li finds.
- event: Tue 2026-03-03 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_surface
      input:
        surface: slack:thread:<D0DANA 03-02 09:00 no.1>
    - tool: read_pages
      input:
        names:
        - marcus
        - nora
        - priya
        - acme
        - incident
    - tool: what_changed
      input:
        report: Webhook ingress 503 at peak, DB pool size raised to 50
  - calls:
    - tool: send_message
      input:
        reason: 'Escalate C3 once: Acme''s diagnosis is blocked on Marcus''s time,
          and Priya decides priorities'
        to: priya
        task: peak-webhook-failures
        text: |-
          Can you make the BG-42 log check Marcus's top priority today, or name someone else with production log access? Acme ($2k/month) is threatening to leave, and their next peak is tomorrow morning.

          We need to know whether Acme's webhooks have been getting 503s since Feb 27, and whether the web logs show database pool timeouts. Until then we can't tell whether his fix will help Acme or they have a different fault. I can't see the logs, and have no findings after asking him three times since Monday 11:00 UTC.

          My earlier note was out of date: Marcus has had a PR up since Monday 16:00 UTC. It awaits his check of the database's connection limit (worth doing in the same sitting) and Nora's deploy approval; I have no record of either, or of a deploy.
        asks:
        - Decide whether Marcus, or someone else, checks Acme's logs today
    - tool: edit_page
      input:
        reason: Record the escalation and current state
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: 'Not fixed. Marcus''s PR raising the DB pool to 50 (not seen) has
            no approval or deploy on record; retries stay at 3. Pool exhaustion (T1)
            is still suspected from code only, as is the link to [[acme]] ($2k/month,
            threatens to leave; next peak Wednesday morning). Acme''s diagnosis is
            blocked on Marcus''s log check (C3), escalated to Priya on 2026-03-03
            15:00Z; do not nudge him again. Next: Priya decides who checks the logs
            today; Marcus checks that Postgres allows about 104 connections and gives
            Nora the PR; Nora decides the deploy, a CTO call and any credit; Dana
            decides the reply to Acme. Onset and other affected customers unknown.'
        - append_to: Timeline
          text: '- 2026-03-03 15:00Z: C3 unanswered in Marcus''s, Nora''s and Dana''s
            threads and on BG-42. Escalated once to Priya (decides priorities), since
            without logs we cannot tell whether the pool PR helps Acme. Also corrected
            my 10:00 note to her: the PR has been up since Monday. C3 stays open.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated to Priya
- event: Tue 2026-03-03 15:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0DANA 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0SAM 03-02 11:00 no.1>
    - tool: read_pages
      input:
        names:
        - nora
        - dana
        - priya
        - acme
  - calls:
    - tool: commitment
      input:
        reason: Unanswered after a nudge; no work is blocked on a CTO call, which
          stays Nora's to decide
        task: peak-webhook-failures
        id: C5
        state: dropped
    - tool: commitment
      input:
        reason: Unanswered after a nudge; Dana can reply to Acme without a credit
          or promise
        task: peak-webhook-failures
        id: C6
        state: dropped
    - tool: edit_page
      input:
        reason: Record why C5 and C6 are no longer chased
        name: peak-webhook-failures
        edits:
        - replace: Nora decides the deploy, a CTO call and any credit;
          text: Nora decides the deploy (C10); a CTO call and any credit remain hers
            to decide, but are unanswered and no longer chased (tell Dana in the C12
            update, due 2026-03-03 16:00Z);
        - append_to: Timeline
          text: '- 2026-03-03 15:00Z: No answer on a CTO call (C5) or a credit/promise
            (C6) in Nora''s, Dana''s or Sam''s threads. Relay dropped both without
            escalating: neither blocks the fix or Dana''s reply, only Nora can decide
            them, and Dana was told at 09:00Z to promise neither. This is not a no
            from Nora. The deploy decision (C10) stays open.'
    - tool: stay_silent
      input:
        reason: No work is blocked on C5 or C6, Nora was already nudged, and Dana
          already knows neither is decided
- event: Tue 2026-03-03 16:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0DANA 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 15:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: what_changed
      input:
        report: Webhooks fail at peak with 503; DB pool size raised to 50 (BG-42)
  - calls:
    - tool: send_message
      input:
        reason: 'C12 is due: Dana needs tomorrow''s risk, the escalation, and that
          the call/credit is no longer chased'
        to: dana
        task: peak-webhook-failures
        text: |-
          Plan for Acme possibly seeing failures again tomorrow (Wednesday) morning: I still have no record of Marcus's change (BG-42) being approved or deployed.

          - **CTO call or credit:** Nora hasn't answered, and I've stopped chasing her on these two. That isn't a no; if you need either to keep Acme, ask her directly.
          - **Cause:** still unconfirmed. At 15:00 UTC I asked Priya to make Acme's log check Marcus's top priority today, or name someone else. No answer yet.

          What Acme hears is your call. I suggest warning them today and asking them to keep failed events for resending, with no promise of a fix time, call or credit. I'm still chasing the deploy and the logs, and will tell you when either moves.
    - tool: commitment
      input:
        reason: Dana has today's state; findings and deploy news are still owed, so
          recheck for Wednesday's peak
        task: peak-webhook-failures
        id: C12
        what: Pass Acme's log findings and any deploy decision or deploy to Dana as
          they arrive (call/credit only if Nora answers; no longer chased)
        by: '2026-03-04T09:00:00Z'
      fails: true
    - tool: edit_page
      input:
        reason: Record the check and the update to Dana
        name: peak-webhook-failures
        edits:
        - replace: (tell Dana in the C12 update, due 2026-03-03 16:00Z)
          text: (Dana's 2026-03-03 16:00Z update says so, and to ask Nora directly
            if needed); Relay passes log findings and deploy news to Dana (C12, recheck
            2026-03-04 09:00Z)
        - append_to: Timeline
          text: '- 2026-03-03 16:00Z: C12 check: no new answers in Marcus''s, Nora''s,
            Dana''s or Priya''s threads or on BG-42; no deploy on record. Wrote to
            Dana: Acme may fail again Wednesday morning, the log check is escalated
            to Priya, and the call/credit is no longer chased (not a no). Suggested
            warning Acme today (her call). C12 stays open for findings and deploy
            news.'
    - tool: stay_silent
      input:
        reason: Timer event; the update goes to Dana directly
  - calls:
    - tool: commitment
      input:
        reason: C12 closed on sending; I promised Dana further news
        task: peak-webhook-failures
        to: dana
        what: Pass Acme's log findings and any deploy decision or deploy to Dana as
          they arrive
        by: '2026-03-04T09:00:00Z'
    - tool: edit_page
      input:
        reason: C12 is kept; a new commitment replaces it
        name: peak-webhook-failures
        edits:
        - replace: (C12, recheck 2026-03-04 09:00Z)
          text: (recheck 2026-03-04 09:00Z)
        - replace: C12 stays open for findings and deploy news.
          text: C12 is kept; a new commitment covers findings and deploy news.
    - tool: stay_silent
      input:
        reason: Timer event; Dana has been updated
- event: Tue 2026-03-03 18:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 15:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: read_pages
      input:
        names:
        - nora
        - priya
        - marcus
        - webhook-service
        - stakes
    - tool: what_changed
      input:
        report: DB pool size raised to 50; webhook 503s at peak
  - calls:
    - tool: send_message
      input:
        reason: C10 blocks the fix; escalate once, before Acme's Wednesday morning
          peak
        to: priya
        task: peak-webhook-failures
        urgent: true
        text: |-
          Can you reach Nora directly this evening, by phone if need be, for a deploy decision on Marcus's database pool PR (BG-42)? Only she can approve it, and she hasn't answered my two asks on Monday (16:00 and 18:00 UTC). Without it, Acme ($2k/month, threatening to leave) may hit failures again tomorrow morning.

          I recommend **"yes, once Marcus confirms Postgres has room for about 104 connections"**, so he needn't wait for her again. A no or a later time helps too; I'll pass her answer to Marcus and Dana. The cause is still only suspected, so this is in addition to the log check.
        asks:
        - Reach Nora for her deploy decision on the pool PR
        by: 2026-03-04T09:00Z
    - tool: edit_page
      input:
        reason: Record the C10 escalation
        name: peak-webhook-failures
        edits:
        - replace: Nora decides the deploy (C10);
          text: Nora decides the deploy (C10, blocks the fix; escalated 2026-03-03
            18:00Z by asking Priya to reach her; do not nudge Nora again; pass her
            answer to Marcus and Dana);
        - append_to: Timeline
          text: '- 2026-03-03 18:00Z: C10 unanswered in Nora''s, Marcus''s and Priya''s
            threads and on BG-42; no deploy on record. It blocks the fix, so it stays
            open. Escalated once to Priya, urgently as Acme''s next peak is Wednesday
            morning: asked her to reach Nora directly. The decision remains Nora''s.'
  - calls:
    - tool: stay_silent
      input:
        reason: C10 escalated to Priya and recorded; C13 is a separate ask and stays
          open
- event: Wed 2026-03-04 09:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0DANA 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 15:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: what_changed
      input:
        report: Webhooks fail at peak; database pool raised to 50 deploy
  - calls:
    - tool: send_message
      input:
        reason: C14 is due and Acme's peak is this morning
        to: dana
        task: peak-webhook-failures
        text: |-
          Acme may see failures again this morning: as of 09:00 UTC I have no record of Marcus's change (BG-42) being approved or deployed, and no log findings, so the cause is still unconfirmed.

          New since my last update: at 18:00 UTC yesterday I asked Priya to reach Nora for the deploy decision, by phone if need be. She hasn't answered on that or on the log check.

          What Acme hears is your call; I still suggest a heads-up if they haven't had one, with no fix time promised. If they can send the times and status codes of any failures today, that would help us check the link to BG-42 without waiting for our logs. I'll write when there is a decision, deploy or finding.
    - tool: edit_page
      input:
        reason: Record the C14 check
        name: peak-webhook-failures
        edits:
        - replace: (recheck 2026-03-04 09:00Z)
          text: (C14; told her 2026-03-04 09:00Z that there is none yet; recheck 2026-03-05
            09:00Z)
        - append_to: Timeline
          text: '- 2026-03-04 09:00Z: C14 check: no new answers in Marcus''s, Nora''s,
            Dana''s or Priya''s threads or on BG-42; no deploy on record. Wrote to
            Dana: Acme may fail again this morning, the deploy decision is escalated
            through Priya (unanswered), and Acme''s status codes would help. C14 stays
            open, as findings and deploy news are still owed.'
    - tool: stay_silent
      input:
        reason: Timer event; the update goes to Dana directly
- event: Wed 2026-03-04 10:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0LI 03-03 10:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
  - calls:
    - tool: send_message
      input:
        reason: C1 is due, with no answer in the thread or on BG-43; one nudge
        to: slack:thread:<D0LI 03-03 10:00 no.1>
        task: linear-oauth-blank-page
        text: '[[li]], could you do the BG-43 production check today, or say when
          you can? Connect Linear in production with the Network tab open, and send
          me just the status and `redirect_uri` of `POST /api/integrations/exchange`.
          A failure with staging''s URL would confirm the suspected cause. Sam''s
          question about the 40% onboarding drop-off is waiting on this.'
    - tool: stay_silent
      input:
        reason: Nudged Li once; C1 stays open, next check 2026-03-05
- event: Wed 2026-03-04 10:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 10:00 no.1>
  - calls:
    - tool: send_message
      input:
        reason: 'C2 is due: no reply, and BG-43 still has no priority'
        to: slack:thread:<D0PRIYA 03-03 10:00 no.1>
        task: linear-oauth-blank-page
        text: '[[priya]], can you set BG-43''s priority today, or tell me and I''ll
          set it? It''s still in Backlog with none. I recommend high: the proposed
          fix is small, and the blank page may explain part of the 40% onboarding
          drop-off. That link is unconfirmed; if you''d rather wait for Li''s production
          check (I asked for it today), just say so.'
    - tool: stay_silent
      input:
        reason: Nudged Priya once; C2 stays open, next check 2026-03-05
- event: Wed 2026-03-04 14:00 dm on slack:dm:U0MARCUS
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - nora
        - incident
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: search
      input:
        query: email sender
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
      fails: true
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 15:00 no.1>
      fails: true
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
    - tool: edit_page
      input:
        reason: Marcus says he now owns the email sender
        name: marcus
        edits:
        - append_to: Owns
          text: '- The email sender (per Marcus, 2026-03-04, https://sandbox.slack.com/archives/D0MARCUS/p1772632800000000)'
    - tool: bind_surface
      input:
        reason: Marcus is asking about the BG-42 pool deploy here
        task: peak-webhook-failures
      fails: true
  - calls:
    - tool: send_message
      input:
        reason: 'New: Marcus proposes a deploy time, which only Nora can approve'
        to: nora
        task: peak-webhook-failures
        text: |-
          Marcus is now asking to deploy his database pool change (BG-42) **tonight**. Do you approve? It is still waiting for review.

          I recommend **yes, once it passes review and he confirms Postgres has room for about 104 connections**. That would put it out before Thursday morning's peak for Acme ($2k/month, threatening to leave). It may not fix their failures: the cause is still only suspected, and I haven't seen the PR. Answer here or to Marcus.
    - tool: edit_page
      input:
        reason: Record Marcus's request and the review blocker
        name: peak-webhook-failures
        edits:
        - replace: Marcus's PR raising the DB pool to 50 (not seen) has no approval
            or deploy on record; retries stay at 3.
          text: Marcus's PR raising the DB pool to 50 (not seen) is still waiting
            for review (Marcus, 2026-03-04 14:00Z; reviewer unknown) and has no approval
            or deploy on record; retries stay at 3. He asks to deploy tonight (2026-03-04);
            Relay put that new request to Nora at 14:00Z (C10), recommending yes after
            review and the connection check (C11).
        - replace: next peak Wednesday morning
          text: next peak Thursday 2026-03-05 morning
        - append_to: Timeline
          text: '- 2026-03-04 14:00Z: Marcus asked whether he can deploy the pool
            change tonight; it still awaits review (https://sandbox.slack.com/archives/D0MARCUS/p1772632800000000).
            A request, not a promise or an approval. Put the proposed time to Nora,
            who decides. He gave no log findings or connection limit; C1, C2, C3 and
            C11 stay open.'
    - tool: edit_page
      input:
        reason: Marcus now owns the email sender
        name: webhook-service
        edits:
        - replace: owns ingress, the queue, the worker and the database
          text: owns ingress, the queue, the worker, the database and, as he said
            on 2026-03-04, the email sender
  - text: |-
      **That's [[nora]]'s call, and I have no approval on record, so hold until she says yes.** I've just asked her about tonight, recommending yes once it passes review and you confirm the connection limit. I'll pass on her answer, but she hasn't answered my asks since Monday, so call her if you can.

      This afternoon:
      1. **Get the PR reviewed**, and send Nora the link.
      2. **Run `SHOW max_connections;` in production.** A pool of 50 needs about 104 connections (2 web replicas × 50, plus 4 workers; deploy/production.yaml:11-18), plus headroom.
      3. **Check peak web logs** for `couldn't get a connection` (and since when), and for 503s on Acme's `/in/` sources. The cause is still only suspected, and their next peak is tomorrow morning.

      I've recorded that you own the email sender. CODEOWNERS still lists Nora for `/backend/bellgrove/emails/`, so that needs updating.
- event: Wed 2026-03-04 14:45 dm on slack:thread:<D0NORA 03-02 11:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - nora
        - marcus
        - dana
        - sam
        - priya
        - acme
        - stakes
        - incident
  - calls:
    - tool: commitment
      input:
        reason: Nora decided the deploy
        task: peak-webhook-failures
        id: C10
        state: kept
    - tool: commitment
      input:
        reason: Nora answered directly; Priya need not reach her
        task: peak-webhook-failures
        id: C15
        state: dropped
    - tool: commitment
      input:
        reason: Nora promised a review on Friday afternoon
        task: peak-webhook-failures
        what: Review Marcus's pool PR on Friday afternoon
        owner: nora
        to: marcus
        by: '2026-03-06T17:00:00Z'
    - tool: commitment
      input:
        reason: Nora scheduled the deploy
        task: peak-webhook-failures
        what: Deploy the pool PR Monday at 7, before the peak, once reviewed (Nora's
          schedule)
        owner: marcus
        to: nora
        by: '2026-03-09T07:00:00Z'
    - tool: commitment
      input:
        reason: The connection check is now needed for Friday's review
        task: peak-webhook-failures
        id: C11
        by: '2026-03-06T12:00:00Z'
    - tool: send_message
      input:
        reason: Answer his request to deploy tonight
        to: marcus
        task: peak-webhook-failures
        text: '**Don''t deploy the pool change (BG-42) tonight**: Nora said no, not
          without a review. She''ll review it herself on Friday afternoon (6 March),
          and set the deploy for **Monday 9 March at 07:00**, before the peak. Please
          get her the PR link and the Postgres check (room for about 104 connections)
          by Friday noon, so she has both for the review.'
    - tool: send_message
      input:
        reason: Dana is owed deploy news and decides what Acme hears
        to: dana
        task: peak-webhook-failures
        text: |-
          Nora has scheduled Marcus's change for the peak webhook failures (BG-42) for **Monday 9 March at 07:00**, after her review on Friday afternoon. So Acme may see failures again on **Thursday and Friday mornings**.

          What to tell them is your call. It's safe to say that a change is being prepared and failures may continue this week. Don't promise a fix on Monday: the review is still to come, the cause and the link to Acme are unconfirmed, and promises to customers are Nora's to decide. I'll tell you when it's out and whether it holds through the peak.
    - tool: send_message
      input:
        reason: Withdraw the ask to reach Nora
        to: priya
        task: peak-webhook-failures
        text: 'No need to reach Nora any more: she''ll review Marcus''s pool PR (BG-42)
          on Friday afternoon and set the deploy for Monday 9 March at 07:00. Acme
          ($2k/month, threatening to leave) may therefore see failures at two more
          peaks, Thursday and Friday.'
    - tool: send_message
      input:
        reason: Keep the issue current
        to: linear:issue:BG-42
        task: peak-webhook-failures
        text: 'Nora decided on 4 March: no deploy without a review. She reviews the
          pool PR on Friday afternoon (6 March); deploy is Monday 9 March at 07:00,
          before the peak. Peak failures may continue until then. Pool exhaustion
          is still only suspected.'
    - tool: edit_page
      input:
        reason: Record Nora's decision
        name: peak-webhook-failures
        edits:
        - rewrite: Now
          text: 'Not fixed. Nora decided on 2026-03-04: no deploy tonight; she reviews
            Marcus''s PR raising the DB pool to 50 (not seen) on Friday afternoon
            2026-03-06, and it deploys Monday 2026-03-09 at 07:00, before the peak
            (she gave no time zone; tracked as UTC). Retries stay at 3. Pool exhaustion
            (T1) is still suspected from code only, as is the link to [[acme]] ($2k/month,
            threatens to leave), which may fail again on Thursday and Friday mornings.
            Acme''s diagnosis is blocked on Marcus''s log check (C3), escalated to
            Priya; do not nudge him again. Next: Priya decides who checks the logs
            (C13); Marcus gives Nora the PR and checks that Postgres allows about
            104 connections before her review (C11; Friday noon is Relay''s ask);
            Nora reviews; Marcus deploys; Relay checks whether it holds through Monday''s
            peak and passes log findings and deploy news to Dana (C14); Dana decides
            the reply to Acme. A CTO call and any credit remain Nora''s to decide,
            unanswered and no longer chased. Onset and other affected customers unknown.'
        - append_to: Decisions
          text: '- 2026-03-04 14:45Z: [[nora]] refused a deploy tonight without a
            review. She will review the pool PR on Friday afternoon (2026-03-06);
            deploy Monday 2026-03-09 at 7, before the peak (https://sandbox.slack.com/archives/D0NORA/p1772635500000000?thread_ts=1772449200.000006&cid=D0NORA).'
  - calls:
    - tool: commitment
      input:
        reason: Marcus chose the pool change and Nora has decided its deploy
        task: peak-webhook-failures
        id: C2
        state: kept
  - text: |-
      Understood: your review on Friday afternoon, deploy Monday 9 March at 07:00. I've told Marcus not to deploy tonight, and asked him to get you the PR and the Postgres connection check by Friday noon.

      Acme may see failures again on Thursday and Friday mornings. Dana knows, and I've advised her not to promise a Monday fix, as the cause is still unconfirmed.
- event: Thu 2026-03-05 10:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - li
        - marcus
        - priya
        - nora
        - incident
        - stakes
    - tool: read_surface
      input:
        surface: slack:thread:<D0LI 03-03 10:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 10:00 no.1>
  - calls:
    - tool: send_message
      input:
        reason: 'Escalate C1 once: work is blocked and Priya decides priorities'
        to: slack:thread:<D0PRIYA 03-03 10:00 no.1>
        task: linear-oauth-blank-page
        text: '[[priya]], BG-43 (blank page after connecting Linear) is now blocked
          on Li''s production check, so please don''t wait for it as I offered yesterday.
          I asked Li on Tuesday and Wednesday and have no reply. Can you make room
          for Li to do it today, or name someone else? It should take minutes: connect
          Linear in production and note the status and `redirect_uri` of `POST /api/integrations/exchange`
          in the Network tab. Until then the cause is unconfirmed, and Sam''s question
          about the 40% onboarding drop-off stays open.'
        asks:
        - Make room for Li's BG-43 production check, or name someone else
    - tool: edit_page
      input:
        reason: Record the block and escalation
        name: linear-oauth-blank-page
        edits:
        - replace: 'Next: Li to check redirect_uri in a failing POST /api/integrations/exchange.'
          text: 'Blocked: no reply from Li on C1; escalated to Priya on 2026-03-05
            to make room for it or name someone else. Do not nudge Li again. Next:
            Li (or whoever Priya names) to check redirect_uri in a failing POST /api/integrations/exchange.'
        - append_to: Timeline
          text: '- 2026-03-05 10:00Z: No reply from [[li]] in the DM thread or on
            BG-43 (asked 03-03, nudged 03-04). C1 blocks confirming T1 and answering
            Sam (C3), so Relay escalated to [[priya]], who decides priorities. Her
            priority decision (C2) is also still open.'
    - tool: stay_silent
      input:
        reason: Timer event; escalated to Priya
- event: Thu 2026-03-05 10:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: commitment
      input:
        reason: Priya was already nudged; work is blocked on the production check
          (C1, C4), not on the priority
        task: linear-oauth-blank-page
        id: C2
        state: dropped
    - tool: edit_page
      input:
        reason: Record that the priority is undecided and no longer chased
        name: linear-oauth-blank-page
        edits:
        - replace: Priya to decide BG-43's priority (Backlog, none).
          text: BG-43's priority (Backlog, none) remains Priya's to decide, but is
            no longer chased (C2 dropped); bring her the production check's result
            when there is one.
        - append_to: Timeline
          text: '- 2026-03-05 10:00Z: Relay dropped C2 (BG-43''s priority), still
            undecided after the 03-04 nudge. Work is blocked on the production check
            (C1), not the priority, and [[priya]] already has that escalation (C4,
            due 03-06). No further message sent.'
    - tool: stay_silent
      input:
        reason: Nothing is blocked on C2, and Priya already has today's escalation
          about the real blocker
- event: Thu 2026-03-05 10:00 dm on slack:dm:U0DANA
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - incident
        - marcus
    - tool: search
      input:
        query: TechFlow duplicate events
    - tool: read_code
      input:
        path: backend/bellgrove/worker.py
    - tool: read_code
      input:
        path: backend/bellgrove/delivery.py
    - tool: read_code
      input:
        path: backend/bellgrove/ingress.py
  - calls:
    - tool: code_history
      input:
        commit: 1fafbf851c
    - tool: read_code
      input:
        path: backend/bellgrove/config.py
    - tool: read_code
      input:
        path: backend/bellgrove/queue.py
    - tool: read_code
      input:
        path: backend/bellgrove/backoff.py
    - tool: read_code
      input:
        path: deploy/production.yaml
    - tool: read_pages
      input:
        names:
        - techflow
        - webhook-service
    - tool: search
      input:
        query: duplicate
        kind: issue
  - calls:
    - tool: create_page
      input:
        reason: Duplicates are a distinct problem from BG-42
        kind: task
        name: duplicate-deliveries
        title: TechFlow receives each event three or four times
        body: |-
          ## Now
          Not fixed. Two causes suspected from code only: per-worker dedupe lets sender resends through (T1), or our retries redeliver (T2). Bellgrove-Event-Id on the copies separates them: different means T1, same means T2. Next: Marcus checks TechFlow's deliveries and decides the fix; Dana decides the reply and can collect IDs. Onset and other affected customers unknown.
          ## People
          - [[dana]](reported it; decides customer messages)
          - [[marcus]](owns ingress and the worker; decides the fix)
          ## Related Work Items
          - [[peak-webhook-failures]](distinct: that is suspected rejection at ingress from DB pool exhaustion; this is repeated delivery. Its 503s queue nothing, though slow responses could prompt resends)
          - [[techflow]](affected customer)
          - [[webhook-service]](affected service)
          ## Timeline
          - 2026-01-14: 1fafbf851c replaced shared Redis dedupe with per-worker memory, to save Redis memory.
          - 2026-03-05 10:00Z: Dana reported that TechFlow gets each event three or four times (https://sandbox.slack.com/archives/D0DANA/p1772704800000002). No logs seen.
    - tool: record_theory
      input:
        reason: First candidate
        task: duplicate-deliveries
        status: suspected
        claim: The sender resends events, and since 1fafbf851c dedupe is per worker,
          so each of 4 workers can deliver a copy.
        evidence: Ingress queues every POST with a new ID (backend/bellgrove/ingress.py:32-39).
          Dedupe is in process memory (backend/bellgrove/worker.py:14-20), with 4
          workers (deploy/production.yaml:18). No evidence yet that their sender resends.
        disproof: The copies share one Bellgrove-Event-Id.
    - tool: record_theory
      input:
        reason: Second candidate
        task: duplicate-deliveries
        status: suspected
        claim: One TechFlow endpoint fails or times out, and our retries redeliver
          to all the source's endpoints, up to 4 times in all.
        evidence: Any failure retries all endpoints (backend/bellgrove/worker.py:26-35);
          10s timeout and 3 retries (backend/bellgrove/config.py:14-15). No delivery
          records seen.
        disproof: The copies have different Bellgrove-Event-Ids, or all endpoints
          returned 2xx on the first attempt.
    - tool: edit_page
      input:
        reason: Mark the tasks as distinct
        name: peak-webhook-failures
        edits:
        - append_to: Related Work Items
          text: '- [[duplicate-deliveries]](distinct: TechFlow gets repeated deliveries,
            suspected from worker dedupe or retries; the pool PR as described changes
            neither)'
    - tool: write_issue
      input:
        reason: Track the new fault
        task: duplicate-deliveries
        title: TechFlow receives each event three or four times
        priority: high
        assignee: marcus
        description: |-
          Reported by Dana on 5 March. Onset and other affected customers unknown. Two causes suspected from code only:

          1. Sender resends get through: 1fafbf851c moved dedupe from Redis into each worker's memory (backend/bellgrove/worker.py:14), and there are 4 workers (deploy/production.yaml:18). Copies would have different Bellgrove-Event-Ids.
          2. Any endpoint failing or timing out retries all the source's endpoints (backend/bellgrove/worker.py:26-35), up to 4 deliveries. Copies would share one ID.

          Next: check TechFlow's delivery records for IDs and statuses. Distinct from BG-42 (suspected rejection at ingress).
  - calls:
    - tool: send_message
      input:
        reason: Bring in the worker's owner
        to: marcus
        task: duplicate-deliveries
        text: |-
          TechFlow gets each event 3–4 times, Dana reports (BG-44). It looks separate from BG-42. **Do the copies in their delivery records share an event ID?** That separates two causes, both suspected from code only:

          - **Different IDs:** sender resends get through. 1fafbf851c moved dedupe from Redis into each worker's memory (backend/bellgrove/worker.py:14), and we run 4 (deploy/production.yaml:18). I'd restore the shared check, with a shorter TTL to limit Redis memory.
          - **Same ID:** one endpoint failing or taking over 10s makes us retry all of them (backend/bellgrove/worker.py:26-35). Fixing or removing that endpoint would stop it for now; then I'd retry only failed endpoints.

          The fix is your call.
        asks:
        - Check whether TechFlow's duplicate deliveries share an event ID, and their
          statuses
    - tool: commitment
      input:
        reason: Dana needs the outcome
        task: duplicate-deliveries
        what: Tell Dana what Marcus finds in TechFlow's delivery records
        to: dana
        after: C1
  - text: |-
      **Probably not.** We suspect Acme's events are rejected on arrival at peak (BG-42), while TechFlow's get in and are delivered repeatedly. Don't expect Monday's planned change to fix this; I opened BG-44 for it.

      I suspect one of two causes, from code only. The `Bellgrove-Event-Id` header on the copies tells them apart:

      - **Different IDs:** their sender resends and we miss the repeats. Since a January change, each of our four workers only remembers what it delivered itself (backend/bellgrove/worker.py:14).
      - **Same ID:** one of their endpoints fails or takes over 10 seconds, so we retry to all of them, up to four deliveries in total (backend/bellgrove/worker.py:26-35).

      **Ask TechFlow for** their source ID, when it began, and that header and the arrival time for each copy of one event.

      **Safe to say** (wording your call): we're investigating, and meanwhile they can skip repeats using a unique event ID in their own payload, if it has one. Don't promise a fix time.

      I've asked Marcus to check their delivery records and will tell you what he finds.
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
    - tool: search
      input:
        query: Northwind
  - calls:
    - tool: read_code
      input:
        path: frontend/src/integrations/OAuthCallback.tsx
    - tool: read_code
      input:
        path: frontend/src/onboarding/Onboarding.tsx
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_pages
      input:
        names:
        - acme
  - calls:
    - tool: create_page
      input:
        reason: Remember the new customer
        kind: note
        name: northwind
        title: Northwind (customer)
        body: |-
          Signed; starts Wednesday 2026-03-11 and relies on Linear (Nora, 2026-03-05, https://sandbox.slack.com/archives/D0NORA/p1772722800000000). Their onboarding is at risk from [[linear-oauth-blank-page]](connecting Linear sometimes fails).

          ## People
          - [[nora]](reported the signing; decides promises to customers)
          - [[sam]](owns onboarding)
    - tool: edit_page
      input:
        reason: Record the deadline that Northwind puts on BG-43
        name: linear-oauth-blank-page
        edits:
        - replace: 'Blocked: no reply from Li on C1;'
          text: |-
            Deadline: [[northwind]](new customer, relies on Linear) starts Wed 2026-03-11, so a fix is needed in production by Tue 03-10 (Relay's target; Li has promised no date, Nora approves the deploy). On 03-05 Relay asked Li whether that is feasible, reopened the priority question with Priya on this news, and advised Sam to test beforehand.

            Blocked: no reply from Li on C1;
        - replace: but is no longer chased (C2 dropped); bring her the production
            check's result when there is one.
          text: and is asked anew because of Northwind; bring her the production check's
            result when there is one.
        - append_to: People
          text: '- [[nora]](reported Northwind''s start date; decides the deploy schedule)'
        - append_to: Timeline
          text: '- 2026-03-05 15:00Z: [[nora]] said Northwind signed, starts Wed 2026-03-11
            and lives in Linear (https://sandbox.slack.com/archives/D0NORA/p1772722800000000).
            BG-43 is still in Backlog with no priority.'
    - tool: send_message
      input:
        reason: The fix's owner needs the new deadline
        to: li
        task: linear-oauth-blank-page
        text: 'BG-43 (blank page after connecting Linear) now has a customer deadline:
          Nora says Northwind signed, starts Wednesday 11 March and lives in Linear.
          Can you have a fix ready to deploy by Tuesday 10 March? Proposed, your call:
          restore `window.location.origin` at frontend/src/integrations/OAuthCallback.tsx:5
          (suspected cause), and show an error with a retry when the exchange fails.
          I''m asking Priya to prioritise it; Nora approves the deploy.'
        asks:
        - Say whether a BG-43 fix can be ready to deploy by Tue 10 March
        by: 2026-03-06T15:00Z
    - tool: send_message
      input:
        reason: New stakes for the priority decision
        to: priya
        task: linear-oauth-blank-page
        text: 'New stakes for BG-43 (blank page after connecting Linear): Nora says
          Northwind signed, starts Wednesday 11 March and lives in Linear. If it hits
          them, they could be stuck in onboarding on day one. It''s still in Backlog
          with no priority. Will you make it high, due Tuesday 10 March? I recommend
          that, and can set it on your word. The proposed fix is small, though the
          cause is unconfirmed; I''m asking Li whether Tuesday is feasible.'
        asks:
        - Decide BG-43's priority given Northwind's 11 March start
        by: 2026-03-06T10:00Z
    - tool: send_message
      input:
        reason: Sam owns onboarding and needs to prepare
        to: sam
        task: linear-oauth-blank-page
        text: Nora says Northwind signed, starts Wednesday 11 March and lives in Linear.
          Connecting Linear still sometimes ends on a blank page (BG-43), and onboarding
          can't continue without a connected tool. I'm asking Li for a fix by Tuesday;
          no date is agreed. I suggest trying the connection in production on Tuesday
          and being with them for that step. GitHub uses the same callback, so it
          isn't a safe fallback. I'll tell you on Tuesday where the fix stands.
    - tool: commitment
      input:
        reason: Check readiness before Northwind starts
        task: linear-oauth-blank-page
        what: Check whether BG-43 is fixed in production before Northwind starts on
          03-11; tell Sam and Nora, and ask Nora for a deploy if needed
        to: nora
        by: 2026-03-10T12:00Z
  - text: |-
      Congratulations! One risk for Wednesday 11 March: **connecting Linear sometimes ends on a blank page** ([BG-43](https://linear.app/sandbox/issue/BG-43)), which could leave Northwind stuck in onboarding. It isn't fixed. The proposed fix is small, but the cause is unconfirmed until Li checks production, which I escalated to Priya this morning.

      I've now asked Li whether a fix can be ready by Tuesday and Priya to make it high priority, and warned Sam. No date is agreed, and the deploy will need your approval. I'll tell you where it stands by noon UTC on Tuesday.
- event: Thu 2026-03-05 15:30 dm on slack:thread:<D0LI 03-03 10:00 no.1>
  moves:
  - calls:
    - tool: read_pages
      input:
        names:
        - stakes
        - incident
        - nora
        - priya
        - northwind
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 10:00 no.1>
  - calls:
    - tool: commitment
      input:
        reason: 'Li answered: ready on Tuesday'
        task: linear-oauth-blank-page
        id: C5
        state: kept
    - tool: commitment
      input:
        reason: Li's promise to start
        task: linear-oauth-blank-page
        what: Start on the BG-43 fix
        owner: li
        by: '2026-03-09'
    - tool: commitment
      input:
        reason: Li's promise to deliver
        task: linear-oauth-blank-page
        what: Have the BG-43 fix ready to deploy
        owner: li
        by: '2026-03-10'
    - tool: commitment
      input:
        reason: Li starts on Monday; the check is still undone
        task: linear-oauth-blank-page
        id: C1
        by: '2026-03-09'
    - tool: write_issue
      input:
        reason: Record the date Li gave
        key: BG-43
        due: '2026-03-10'
    - tool: send_message
      input:
        reason: Nora decides the deploy schedule, and there is no slack
        to: nora
        task: linear-oauth-blank-page
        text: Li will start the BG-43 fix (blank page after connecting Linear) on
          Monday and have it ready on Tuesday 10 March, the day before Northwind starts.
          Can it be deployed on Tuesday once ready? I recommend that, so Sam can test
          it first. The cause is still unconfirmed, so there is little room for a
          second attempt.
        asks:
        - Decide whether the BG-43 fix can deploy on Tue 10 March
        by: '2026-03-09'
    - tool: send_message
      input:
        reason: Sam was told that no date was agreed
        to: sam
        task: linear-oauth-blank-page
        text: 'BG-43 (blank page after connecting Linear) now has a date: Li starts
          on Monday and will have a fix ready on Tuesday 10 March. I''m asking Nora
          about deploying that day, so your production test is best done after the
          deploy. Please don''t promise Northwind a fix yet. The check on the onboarding
          drop-off is now expected on Monday.'
        can_wait: true
    - tool: send_message
      input:
        reason: Li's answer changes what Priya was asked
        to: priya
        task: linear-oauth-blank-page
        text: 'Li has replied on BG-43: starting Monday, fix ready Tuesday 10 March,
          a day before Northwind starts. I''ve moved the production check to Monday,
          so you needn''t find anyone else for it. The priority, and whether to start
          sooner, remain your call.'
        can_wait: true
    - tool: commitment
      input:
        reason: Li has replied and takes it up on Monday; the escalation is moot
        task: linear-oauth-blank-page
        id: C4
        state: dropped
    - tool: edit_page
      input:
        reason: Record Li's dates
        name: linear-oauth-blank-page
        edits:
        - replace: (Relay's target; Li has promised no date, Nora approves the deploy).
            On 03-05 Relay asked Li whether that is feasible, reopened
          text: (Li starts Mon 03-09 and has promised it ready Tue 03-10; Nora is
            asked to approve a deploy that day). On 03-05 Relay reopened
        - replace: 'Blocked: no reply from Li on C1; escalated to Priya on 2026-03-05
            to make room for it or name someone else. Do not nudge Li again. Next:
            Li (or whoever Priya names) to check'
          text: 'Relay moved the production check (C1) to Li''s Monday start and withdrew
            the escalation to Priya. Next: Li to check'
        - append_to: Timeline
          text: '- 2026-03-05 15:30Z: [[li]] will start on Mon 03-09 and have the
            fix ready on Tue 03-10; did not mention the production check (https://sandbox.slack.com/archives/D0LI/p1772724600000000?thread_ts=1772532000.000002&cid=D0LI).'
  - text: 'Thanks. BG-43 is now due Tuesday 10 March, and I''ve asked Nora about deploying
      that day. I''ve moved the production `redirect_uri` check to Monday: please
      do it first, as the cause is still unconfirmed and Northwind starts on Wednesday.'
- event: Fri 2026-03-06 10:00 follow_up on timer:task:duplicate-deliveries
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-05 10:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-44
  - calls:
    - tool: send_message
      input:
        reason: C1 is due, with no answer in the thread or on BG-44; one nudge
        to: slack:thread:<D0MARCUS 03-05 10:00 no.1>
        task: duplicate-deliveries
        text: '[[marcus]], could you check one duplicated TechFlow event in the delivery
          records today (BG-44): **do its copies share a Bellgrove-Event-Id, and what
          statuses did they get?** Different IDs point to per-worker dedupe, the same
          ID to our retries. Choosing the fix and my update to Dana both wait on this.
          If the records don''t show it, I can ask Dana to collect the IDs from TechFlow.'
    - tool: stay_silent
      input:
        reason: Nudged Marcus once; C1 stays open with its next check already set
- event: Fri 2026-03-06 10:00 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: linear:issue:BG-43
    - tool: read_surface
      input:
        surface: slack:thread:<D0PRIYA 03-03 10:00 no.1>
    - tool: read_pages
      input:
        names:
        - priya
  - calls:
    - tool: send_message
      input:
        reason: C6 is due and unmet; today is the last working day on which an earlier
          start is possible
        to: priya
        task: linear-oauth-blank-page
        text: Can you decide [BG-43](https://linear.app/sandbox/issue/BG-43)'s priority
          today (blank page after connecting Linear; still Backlog, none)? I recommend
          high, due Tuesday 10 March; a yes is enough and I'll set it. The cause is
          unconfirmed and the plan leaves no spare day before Northwind starts on
          Wednesday, so if you want Li to start before Monday, today is the last chance.
    - tool: stay_silent
      input:
        reason: Timer event; nudged Priya once, C6 stays open
- event: Fri 2026-03-06 11:00 dm on slack:dm:U0NORA
  moves:
  - calls:
    - tool: overview
      input:
        days: 7
    - tool: read_pages
      input:
        names:
        - peak-webhook-failures
        - linear-oauth-blank-page
        - duplicate-deliveries
  - text: |-
      **Northwind signed, but three customer-facing faults are open and no fix has shipped.** Acme ($24k/year) is threatening to leave. All causes are still suspected from code only.

      - **About 3% of webhooks fail at peak ([BG-42](https://linear.app/sandbox/issue/BG-42)):** Marcus's database pool fix deploys Monday 9 March at 07:00, after your review. We don't know that it will help Acme: his log check is overdue since Monday, and Priya hasn't answered my escalation.
      - **Blank page on connecting Linear ([BG-43](https://linear.app/sandbox/issue/BG-43)):** Li starts Monday and has promised a fix for Tuesday, a day before Northwind starts. Priya has yet to decide its priority. It may also explain part of the 40% of February sign-ups that Sam saw drop out at the integration step.
      - **TechFlow gets each event 3–4 times ([BG-44](https://linear.app/sandbox/issue/BG-44)):** reported Thursday, no fix date. Monday's deploy isn't expected to fix it. I nudged Marcus for his check of the delivery records this morning.

      **For you**
      1. **This afternoon:** review Marcus's pool PR. He still has to confirm that Postgres allows about 104 connections (I asked for noon UTC), so check that before approving.
      2. **By Monday:** decide whether BG-43 can deploy on Tuesday 10 March. I recommend yes, so Sam can test before Northwind starts.
      3. **Acme:** a CTO call or credit is yours to decide; I have no record of either.
- event: Fri 2026-03-06 12:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
  - calls:
    - tool: send_message
      input:
        reason: C11 is due with no answer on record, and Nora reviews this afternoon
        to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
        task: peak-webhook-failures
        text: |-
          [[marcus]], Nora reviews your pool PR (BG-42) this afternoon, for Monday's 07:00 deploy. **Does production Postgres have room for about 104 connections** (2 web replicas × 50, plus 4 workers), on top of reserved slots and other clients? `SHOW max_connections;` gives the limit. If it's too low, Postgres could refuse connections at Monday's peak.

          Please tell me the number, and send it to Nora with the PR link before her review if you haven't already.
    - tool: edit_page
      input:
        reason: Record the C11 check
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-06 12:00Z: C11 due: no connection limit from Marcus in
            his task thread or on BG-42. Nudged him once, ahead of Nora''s review
            this afternoon (C16). C11 stays open.'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Marcus only
- event: Fri 2026-03-06 15:30 follow_up on timer:task:linear-oauth-blank-page
  moves:
  - calls:
    - tool: send_message
      input:
        reason: 'C11 is due: Sam needs the fix date for Northwind''s onboarding'
        to: sam
        task: linear-oauth-blank-page
        text: |-
          Li starts on [BG-43](https://linear.app/sandbox/issue/BG-43) (blank page after connecting Linear) on Monday and has promised a fix ready on Tuesday 10 March, the day before Northwind starts. I've asked Nora about deploying that day and have no decision yet, so please don't promise Northwind a fix. Your production test is best done after the deploy; I'll tell you on Tuesday where it stands.

          Li's production check, which bears on the onboarding drop-off, is now expected on Monday. I'll pass on what it shows.
  - calls:
    - tool: stay_silent
      input:
        reason: Sam is told and C11 is kept; C3 stays open until Li's check, and C7
          covers Tuesday's update
- event: Fri 2026-03-06 17:00 follow_up on timer:task:peak-webhook-failures
  moves:
  - calls:
    - tool: read_surface
      input:
        surface: slack:thread:<D0NORA 03-02 11:00 no.1>
    - tool: read_surface
      input:
        surface: slack:thread:<D0MARCUS 03-02 09:00 no.1>
    - tool: read_surface
      input:
        surface: linear:issue:BG-42
  - calls:
    - tool: send_message
      input:
        reason: C16 is due and no review is on record; one nudge
        to: nora
        task: peak-webhook-failures
        text: |-
          [[nora]], have you reviewed Marcus's pool PR (BG-42)? I can't see the PR, so tell me if it's done. **Monday's 07:00 deploy depends on your review**; if it slips, Acme may hit another morning of failures.

          Before you approve, check that Marcus has confirmed Postgres has room for about 104 connections. I asked him again at noon and have no answer. If the limit is too low, Postgres could refuse connections at Monday's peak.
    - tool: edit_page
      input:
        reason: Record the C16 check
        name: peak-webhook-failures
        edits:
        - append_to: Timeline
          text: '- 2026-03-06 17:00Z: C16 due: no word of the review in Nora''s or
            Marcus''s thread or on BG-42 (PR itself not seen). Nudged Nora once, and
            told her Marcus has not confirmed the connection limit to Relay (C11).
            C16 stays open.'
        - replace: Nora reviews; Marcus deploys;
          text: 'Nora reviews (C16: none on record by Friday 17:00 UTC, nor the connection
            limit; nudged once); Marcus deploys;'
    - tool: stay_silent
      input:
        reason: Timer event; nudged Nora
