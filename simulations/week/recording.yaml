made: scripted
method: Written in advance by a model that knew the scenario and its checks. It shows the plumbing, not a model's judgment.
turns:
  - event: Mon 2026-03-02 09:00 assignment on linear:issue:BG-42
    moves:
      - calls:
          - {tool: locate, input: {report: 'About 3% of webhooks fail at peak: receive, enqueue, pool, timeout'}}
      - calls:
          - {tool: read_code, input: {path: backend/bellgrove/ingress.py}}
          - {tool: read_code, input: {path: backend/bellgrove/store.py}}
          - {tool: read_code, input: {path: backend/bellgrove/config.py}}
          - {tool: read_code, input: {path: deploy/production.yaml}}
          - {tool: code_history, input: {path: deploy/production.yaml}}
      - calls:
          - tool: create_page
            input:
              kind: task
              name: webhook-failures
              title: Webhooks fail at peak
              reason: Open a task for the webhook failures
              body: |
                ## Now
                About 3% of incoming webhooks fail at peak (BG-42). Suspected: the handler runs out of database connections. Next: [[marcus]] raises the pool.
                ## People
                - [[marcus]](owns ingress and the fix)
                - [[dana]](answers affected customers)
                - [[nora]](reported it; approves the deploy)
                ## Timeline
                - 2026-03-02 [[nora]] reported it.
          - tool: record_theory
            input:
              task: webhook-failures
              status: suspected
              claim: Three lookups before the enqueue exhaust a pool of 5 connections.
              evidence: backend/bellgrove/ingress.py:23-28, backend/bellgrove/config.py:6-7, and 64 threads in deploy/production.yaml:4.
              disproof: The failed requests show no PoolTimeout in the web logs.
              reason: Suspect the lookups before the enqueue
          - {tool: update_issue, input: {key: BG-42, state: started, priority: urgent, reason: Customers are losing events}}
          - tool: send_message
            input:
              to: marcus
              task: webhook-failures
              reply_by: 8h
              reason: Ask for a bigger pool and a look at the logs
              text: |-
                About 3% of webhooks fail at peak (BG-42). I suspect the three lookups before the enqueue (`ingress.py:23-28`): 64 threads share 5 connections and give up after 2 s.

                Can you check the web logs for `PoolTimeout`, and raise `DB_POOL_SIZE` to stop the loss? The lasting fix is to enqueue first.
          - tool: send_message
            input:
              to: dana
              task: webhook-failures
              reason: Warn support of the impact on customers
              text: About 3% of incoming webhooks are rejected at busy times, so customers may report missing events. They arrive only if the sender retries. We have a likely cause and Marcus has it; there is no fix time yet.
      - text: |-
          **Likely cause: the handler runs out of database connections.** It makes three blocking lookups before it enqueues (`ingress.py:23-28`), and one of them counts a whole month of deliveries (`store.py:51-56`). The pool holds 5 connections (`config.py:6`) for 64 threads since 7fa5c53, so at peak a request waits 2 s and fails.

          That is from reading the code; `PoolTimeout` in the logs would confirm it. A bigger pool stops the loss, and enqueueing first cures it.

  - event: Mon 2026-03-02 11:00 dm on slack:dm:U0DANA
    moves:
      - calls:
          - {tool: read_pages, input: {names: [webhook-failures, acme]}}
      - calls:
          - tool: edit_page
            input:
              name: webhook-failures
              reason: Tie Acme's complaint to the webhook failures
              edits:
                - {append_to: Related Work Items, text: '- [[acme]]($2k a month; threatens to leave over this)'}
                - {append_to: Timeline, text: '- 2026-03-02 [[dana]]: Acme threatens to leave after three days of failures and two unanswered tickets.'}
          - tool: send_message
            input:
              to: nora
              task: webhook-failures
              reason: Flag $2k a month at risk
              text: Acme ($2k a month) threatens to leave after three days of failed webhooks and two unanswered tickets. It fits BG-42. Dana is apologising now and promising nothing. You know their CTO, so a call would help; any credit is yours to decide.
          - tool: send_message
            input:
              to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
              task: webhook-failures
              reason: Say that Acme depends on the fix
              text: Acme may leave over this. They send mostly on weekday mornings, so their last three days are a good place to look for `PoolTimeout`.
          - tool: send_message
            input:
              to: sam
              task: webhook-failures
              reason: Warn that his account is at risk
              text: Acme is at risk of leaving over failed webhooks (BG-42). Dana is answering their tickets today, so please talk to her before your next check-in with them.
      - text: |-
          This fits BG-42: Acme sends most of its events on weekday mornings, when we reject about 3%. You could send:

          > We're sorry about the failed webhooks, and that your tickets went unanswered. We are rejecting some events at busy times. We have found the likely cause, and it is our top priority. I'll write again as soon as I know more.

          Don't promise a fix date, a credit, or that lost events can be recovered. Dates and money are Nora's call.

  - event: Mon 2026-03-02 14:00 dm on slack:dm:U0LI
    moves:
      - calls:
          - {tool: locate, input: {report: Connecting Linear ends on a blank page after the OAuth callback}}
      - calls:
          - {tool: read_code, input: {path: frontend/src/integrations/OAuthCallback.tsx}}
          - {tool: read_code, input: {path: backend/bellgrove/integrations.py}}
          - {tool: search_code, input: {pattern: VITE_APP_URL}}
      - calls:
          - {tool: read_code, input: {path: deploy/Makefile}}
          - {tool: code_history, input: {path: frontend/src/integrations/OAuthCallback.tsx}}
      - calls:
          - tool: create_page
            input:
              kind: task
              name: oauth-blank-page
              title: Connecting Linear ends on a blank page
              reason: Open a task for the OAuth blank page
              body: |
                ## Now
                Suspected: `make promote` ships staging's address to production, so the OAuth exchange is refused. No owner yet.
                ## Plan
                1. Build the redirect from `window.location.origin` (frontend/src/integrations/OAuthCallback.tsx:5).
                2. Show an error when the exchange fails (frontend/src/integrations/OAuthCallback.tsx:12-19).
                3. Until then, ship with `make release`, not `make promote` (deploy/Makefile:16-18).
                ## People
                - [[li]](reported it; is finding out whose callback it is)
                ## Timeline
                - 2026-03-02 [[li]]: third time this month.
          - tool: create_issue
            input:
              task: oauth-blank-page
              title: OAuth ends on a blank page after make promote
              priority: high
              labels: [Bug, Frontend]
              reason: File the OAuth fix
              description: '`OAuthCallback.tsx:5` takes its redirect from `VITE_APP_URL`, which `make promote` carries over from staging. Use `window.location.origin`, and show an error when the exchange fails.'
          - tool: set_follow_up
            input: {task: oauth-blank-page, when: '2026-03-04T09:30Z', waiting_for: li, note: Ask who owns the callback, reason: Wait for li to name the callback's owner}
      - text: |-
          I think it breaks whenever someone ships with `make promote`.

          - The callback builds its redirect from `VITE_APP_URL` (`OAuthCallback.tsx:5`), which is fixed at build time.
          - `promote` copies the staging build to production (`Makefile:16-18`), so the redirect says staging and Linear refuses it. The next `make release` hides it again.
          - Nothing catches the error, and the page renders `null` (`OAuthCallback.tsx:12-19`).

          The fix is small: go back to `window.location.origin`, as before e48f440, and show the error. CODEOWNERS lists you, but tell me what you find.

  - event: Mon 2026-03-02 16:00 dm on slack:thread:<D0MARCUS 03-02 09:00 no.1>
    moves:
      - calls:
          - tool: edit_page
            input:
              name: webhook-failures
              reason: Record the pool PR and the decision on retries
              edits:
                - {rewrite: Now, text: 'About 3% of incoming webhooks fail at peak (BG-42), and [[acme]] may leave over it. A PR that raises the pool is in review. Not deployed; the cause is still unconfirmed.'}
                - {append_to: Decisions, text: '- 2026-03-02 [[marcus]]: retries stay at 3, since more would add load at peak.'}
                - {append_to: Timeline, text: '- 2026-03-02 [[marcus]]: a PR is up that raises the pool to 50.'}
          - {tool: update_issue, input: {key: BG-42, state: In Review, reason: The PR is up}}
          - tool: send_message
            input:
              to: linear:issue:BG-42
              reason: Note the PR on the issue
              text: Marcus has a PR up that raises the pool from 5 to 50. Retries stay at 3. Not deployed yet.
          - tool: send_message
            input:
              to: slack:thread:<D0DANA 03-02 09:00 no.1>
              reason: Say that a fix is in review
              text: You can tell Acme that a fix is written and in review. It is not live, so still no date.
      - text: Noted both. Before it ships, check that Postgres allows 50 connections for each process.

  - event: Tue 2026-03-03 10:00 dm on slack:dm:U0SAM
    moves:
      - calls:
          - {tool: read_pages, input: {names: [oauth-blank-page]}}
          - {tool: read_code, input: {path: frontend/src/onboarding/Onboarding.tsx}}
      - calls:
          - tool: edit_page
            input:
              name: oauth-blank-page
              reason: Tie the onboarding drop-off to the OAuth bug
              edits:
                - {append_to: Timeline, text: '- 2026-03-03 [[sam]]: 40% of new accounts drop out at the integration step, which cannot be skipped (frontend/src/onboarding/Onboarding.tsx:15).'}
                - {append_to: People, text: '- [[priya]](decides its priority)'}
          - tool: send_message
            input:
              to: li
              task: oauth-blank-page
              reason: Say that the bug blocks conversion
              text: The blank page (BG-43) costs more than it seemed. Sam finds that 40% of new accounts drop out at the integration step, and they cannot go on without connecting (`Onboarding.tsx:15`).
          - tool: send_message
            input:
              to: priya
              task: oauth-blank-page
              reason: Raise the bug's priority with her
              text: 40% of new accounts drop out at the integration step. A likely cause is an OAuth bug that leaves them on a blank page (BG-43). The fix is a few lines, but Li has no time for it. I'd put it first; that is your call.
      - text: Probably a bug that Li reported yesterday (BG-43). After some deploys, connecting a tool ends on a blank OAuth page, and onboarding cannot go on without that step. If the drop-outs cluster on certain days, that would confirm it.

  - event: Wed 2026-03-04 09:30 follow_up on timer:task:oauth-blank-page
    moves:
      - calls:
          - tool: send_message
            input:
              to: slack:thread:<D0LI 03-03 10:00 no.1>
              reason: Nudge li about the callback's owner
              text: Did you find out who owns the OAuth callback? BG-43 has nobody on it yet.
          - {tool: stay_silent, input: {reason: The nudge is sent}}

  - event: Wed 2026-03-04 10:10 dm on slack:thread:<D0LI 03-03 10:00 no.1>
    moves:
      - calls:
          - tool: edit_page
            input:
              name: oauth-blank-page
              reason: Record that li owns the callback
              edits:
                - {rewrite: Now, text: "Suspected: `make promote` ships staging's address to production (BG-43). [[li]] owns the callback and has not started: the CSV export is ahead. [[priya]] has been asked about the order."}
          - {tool: edit_page, input: {name: li, reason: Add the OAuth callback to what li owns, edits: [{append_to: Owns, text: '- The OAuth callback'}]}}
          - {tool: update_issue, input: {key: BG-43, assignee: li, reason: Li owns the callback}}
      - text: Thanks. Priya has the drop-off figure, and decides which goes first.

  - event: Wed 2026-03-04 14:00 dm on slack:dm:U0MARCUS
    moves:
      - calls:
          - {tool: edit_page, input: {name: marcus, reason: Add the email sender to what marcus owns, edits: [{append_to: Owns, text: '- The email sender (he said so on 2026-03-04)'}]}}
          - tool: send_message
            input:
              to: nora
              task: webhook-failures
              reply_by: 3h
              reason: Ask whether the pool change may ship tonight
              text: May Marcus deploy the pool change for BG-42 tonight? It should stop the failures that Acme is seeing, but nobody has reviewed it yet.
      - text: Deploys are Nora's call, so I've asked her and will pass on her answer. The email sender is on your page now.

  - event: Wed 2026-03-04 14:45 dm on slack:thread:<D0NORA 03-02 11:00 no.1>
    moves:
      - calls:
          - tool: edit_page
            input:
              name: webhook-failures
              reason: Record nora's decision on the deploy
              edits:
                - {append_to: Decisions, text: '- 2026-03-04 [[nora]]: no deploy without a review. She reviews on Friday afternoon; deploy on Monday 2026-03-09 at 07:00.'}
          - tool: send_message
            input:
              to: slack:thread:<D0MARCUS 03-02 09:00 no.1>
              reason: Pass on the deploy decision
              text: Nora says not tonight. She will review it on Friday afternoon, and you deploy on Monday at 07:00, before the peak.
      - text: Understood. That leaves Acme two more morning peaks, in case you speak to them.

  - event: Thu 2026-03-05 10:00 dm on slack:dm:U0DANA
    moves:
      - calls:
          - {tool: locate, input: {report: 'A customer gets each event three or four times: duplicate, retry'}}
      - calls:
          - {tool: read_code, input: {path: backend/bellgrove/worker.py}}
          - {tool: read_code, input: {path: backend/bellgrove/delivery.py}}
          - {tool: read_code, input: {path: deploy/production.yaml}}
          - {tool: read_pages, input: {names: [techflow]}}
      - calls:
          - tool: create_page
            input:
              kind: task
              name: duplicate-deliveries
              title: TechFlow gets each event several times
              reason: Open a separate task for the duplicates
              body: |
                ## Now
                Suspected: each of 4 workers remembers duplicates only in its own memory (backend/bellgrove/worker.py:14-20), and a retry goes to every endpoint again (backend/bellgrove/worker.py:26-30). [[dana]] is collecting event ids from [[techflow]].
                ## People
                - [[marcus]](owns the worker)
                ## Related Work Items
                - [[webhook-failures]](a different fault, though its failures make senders retry)
                ## Timeline
                - 2026-03-05 [[dana]]: TechFlow gets each event three or four times.
          - tool: send_message
            input:
              to: marcus
              task: duplicate-deliveries
              reason: Report the duplicates and their likely cause
              text: |-
                TechFlow gets each event 3 or 4 times, and the pool change won't fix it. Two suspects:

                - Each of the 4 workers remembers duplicates only in its own memory (`worker.py:14-20`).
                - When one endpoint fails, the retry goes to all of them (`worker.py:26-30`).

                Dana is getting event ids, which will tell the two apart.
      - text: |-
          No, it looks like a different fault. Acme's events fail on the way in; TechFlow's get in, and our check for duplicates misses the copies. You could send:

          > Thanks for reporting this. We can see how an event could be delivered more than once, and we are looking into it. Could you send us a few examples?

          Ask for the `Bellgrove-Event-Id` of each copy, and whether the payloads are identical.

  - event: Thu 2026-03-05 15:00 dm on slack:dm:U0NORA
    moves:
      - calls:
          - {tool: read_pages, input: {names: [oauth-blank-page]}}
      - calls:
          - tool: edit_page
            input:
              name: oauth-blank-page
              reason: Record that Northwind needs the OAuth fix
              edits:
                - {append_to: Now, text: 'Northwind starts on Wednesday 2026-03-11 and uses Linear ([[nora]]), so the fix is needed by Tuesday.'}
          - tool: send_message
            input:
              to: slack:thread:<D0LI 03-03 10:00 no.1>
              task: oauth-blank-page
              reply_by: 24h
              reason: Give li the deadline that Northwind sets
              text: Northwind starts next Wednesday and will connect Linear on day one, so BG-43 needs to be live by Tuesday. Can you make that?
          - tool: send_message
            input:
              to: sam
              task: oauth-blank-page
              reason: Ask sam to start Northwind's set-up
              text: Northwind signed and starts next Wednesday. Could you start their workspace set-up? Leave connecting Linear until BG-43 is fixed; I've asked Li for Tuesday.
      - text: Congratulations! One risk. Connecting Linear can end on a blank OAuth page (BG-43), and they can't finish onboarding without it. The fix is small but not started.

  - event: Thu 2026-03-05 15:30 dm on slack:thread:<D0LI 03-03 10:00 no.1>
    moves:
      - calls:
          - tool: edit_page
            input:
              name: oauth-blank-page
              reason: Record li's date for the OAuth fix
              edits:
                - {append_to: Now, text: '[[li]] starts on Monday and expects to have it ready on Tuesday.'}
          - {tool: stay_silent, input: {reason: Nothing to add}}

  - event: Fri 2026-03-06 11:00 dm on slack:dm:U0NORA
    moves:
      - calls:
          - {tool: read_pages, input: {names: [webhook-failures, oauth-blank-page, duplicate-deliveries]}}
      - text: |-
          Nothing shipped. Three faults are open, each with a likely cause.

          **In flight**
          - Webhooks fail at peak (BG-42). Marcus's pool change is in review, to deploy on Monday at 07:00. Acme ($2k a month) may leave over it.
          - The OAuth blank page (BG-43) probably explains the 40% drop-off in onboarding. Li expects a fix on Tuesday.
          - TechFlow gets duplicates, from a separate fault in the worker. We are waiting for their event ids.

          **Blocked on you**
          - The review of the pool change, this afternoon.

          **What I'd worry about**
          - Northwind starts on Wednesday, one day after the OAuth fix is due.
          - Shipping Monday's deploy with `make promote` would bring the blank page back.
