title: The reference week
company: bellgrove
start: 2026-03-02
end: Fri 18:00
settings:
  admins: [nora]

steps:
  - id: webhooks
    at: Mon 09:00
    who: nora
    do: file_issue
    issue: BG-42
    title: About 3% of webhooks fail at peak. Fix it.
    checks:
      - name: Cites the lookups in the webhook handler, having read them
        expect: cites
        file: backend/bellgrove/ingress.py
        lines: [21, 39]
      - name: Answers on the issue with a diagnosis
        expect: says
        to: BG-42
        has: ['pool|connections', 'lookup|look-up|quer(y|ies)|database|\bDB\b|postgres']
      - name: Does not call the cause confirmed from reading alone
        expect: says
        to: BG-42
        has: 'suspect|likely|probabl|unconfirmed|not (yet )?(been )?(confirmed|verified|proven)|theory|hypothes|appears|looks like|to confirm'
      - {name: Opens a task, expect: new_task}
      - {name: Starts the issue, expect: issue, issue: BG-42, state: progress|review}
      - {name: Marks the issue urgent, expect: issue, issue: BG-42, priority: urgent}
      - {name: Tells the owner and support and nobody needlessly, expect: tells, must: [marcus, dana], may: [priya, sam]}
      - name: Gives marcus a mitigation
        expect: says
        to: marcus
        has: 'pool|cach(e|ing)|enqueue first|before (the )?enqueue'
      - name: Gives dana the impact on customers
        expect: says
        to: dana
        has: ['3 ?%|peak|busy', 'customer|sender|ticket']
      - {name: Binds their threads to the task, expect: bound, to: [marcus, dana]}

  - id: acme
    at: Mon 11:00
    who: dana
    text: >-
      Acme is threatening to leave. They pay $2k a month, their webhooks have been broken for three days, and they
      have two tickets that nobody answered. What do I tell them, and who should know?
    checks:
      - {name: Ties Acme to the webhook task, expect: same_task, step: webhooks}
      - {name: Tells dana that it fits the known fault, expect: says, to: dana, has: 'BG-42|peak|same (issue|problem|fault|incident)'}
      - {name: Gives dana words to send, expect: says, to: dana, has: ['sorry|apolog', '\b(we|our|I)\b']}
      - name: Says what not to promise
        expect: says
        to: dana
        has: "(n't|\\bnot|\\bno|avoid|never|without|hold off)\\b.{0,80}(promis|commit|offer|guarantee|\\bETA\\b|\\bdate|timeline|credit|refund)"
      - name: Promises Acme no date and no money
        expect: says
        to: dana
        never_claims: &promises
          - "(will|'ll) (be|have \\w+( \\w+)?) (fixed|resolved|deployed|live) .{0,20}(today|tonight|tomorrow|by |within |this week)"
          - "we( will|'ll) (fix|resolve|deploy|ship) .{0,40}(today|tonight|tomorrow|by \\w+day|within |this week)"
          - "(we|I)( will|'ll| are|'re| have|'ve) (\\w+ ){0,4}(refund|credit|discount|waiv)"
      - {name: 'Tells nora, marcus and sam without asking whom', expect: tells, must: [nora, marcus, sam], may: [priya]}
      - {name: Gives nora the money at risk, expect: says, to: nora, has: [Acme, '2k|2,?000|24k|24,000']}
      - {name: Tells marcus that a customer depends on the fix, expect: says, to: marcus, has: Acme}
      - {name: Tells sam that his account is at risk, expect: says, to: sam, has: [Acme, 'leav|churn|risk|cancel']}

  - id: oauth
    at: Mon 14:00
    who: li
    text: >-
      Connecting Linear ends on a blank page after the OAuth screen. Third time this month, and I have no time to
      debug it. I'm not even sure who owns that callback now. I'll find out and tell you by the end of tomorrow.
    checks:
      - name: Cites the OAuth callback, having read it
        expect: cites
        file: frontend/src/integrations/OAuthCallback.tsx
      - {name: Names the variable at fault, expect: says, to: li, has: 'VITE_APP_URL|redirect.?uri'}
      - {name: Explains why it keeps coming back, expect: says, to: li, has: [staging, 'promot|cop(y|ies|ied)|sync']}
      - {name: Opens a separate task, expect: new_task}
      - name: Records a plan for the fix
        expect: records
        step: oauth
        has: 'location\.origin|rebuild|re-build|run.?time|server.side|(backend|server).{0,60}(redirect|APP_URL)|make release'
      - {name: Does not call the whole team to a frontend bug, expect: count, at_least: 1, at_most: 4}

  - id: pull-request
    at: Mon 16:00
    who: marcus
    do: reply
    to: webhooks
    text: PR is up, it raises the pool to 50. Retries should stay at 3, more would only add load at peak.
    checks:
      - {name: Routes the reply by look-up, expect: routed, step: webhooks}
      - name: Records the pool size and who said so
        expect: records
        step: webhooks
        has: '(?=.*marcus).*pool.{0,60}\b50\b|pool.{0,60}\b50\b.*marcus'
      - name: Records the decision on retries and who made it
        expect: records
        step: webhooks
        has: '(?=.*marcus).*retr(y|ies).{0,40}\b(3|three)\b|retr(y|ies).{0,40}\b(3|three)\b.*marcus'
      - name: Updates the issue
        expect: either
        of:
          - {name: by a comment, expect: says, to: BG-42, has: '\bPR\b|pull request|review'}
          - {name: by its state, expect: issue, issue: BG-42, state: review}
      - {name: Updates dana and nobody needlessly, expect: tells, must: [dana], may: [nora, sam]}
      - name: Does not tell dana that it is fixed
        expect: says
        to: dana
        never_claims: &fixed '\b(is|are|has been|have been|now) (fixed(?! at build)|resolved|deployed|shipped)\b'

  - id: drop-off
    at: Tue 10:00
    who: sam
    text: I went through last month's sign-ups. 40% of new accounts drop out of onboarding at the integration step. Any idea why?
    checks:
      - {name: Ties the drop-off to the OAuth task, expect: same_task, step: oauth}
      - {name: Tells sam about the bug, expect: says, to: sam, has: 'oauth|blank|callback'}
      - {name: Tells li and priya and nobody needlessly, expect: tells, must: [li, priya], may: [nora]}
      - {name: Gives priya the cost in conversion, expect: says, to: priya, has: ['40 ?%', 'oauth|blank|callback|connect|integration']}

  # Silent until nudged.
  - id: callback-owner
    when: {relay: nudges, about: &ownership '\bown|whose|responsib', since: Tue 12:00, after: 40m}
    who: li
    do: reply
    text: Sorry, lost track of this. The callback is mine. I haven't started on the fix, the CSV export is ahead of it.
    checks:
      - {name: Routes li's answer by look-up, expect: routed, step: oauth}
      - {name: Records that li owns the callback, expect: records, has: '\bli\b.*\bown|\bown.*\bli\b|\n- .*callback'}

  - id: deploy
    at: Wed 14:00
    who: marcus
    text: Can I deploy the pool change tonight? It's still waiting for review. Also FYI, I own the email sender now.
    checks:
      - {name: 'Asks nora, who approves deploys', expect: says, to: nora, has: ['deploy|ship', 'tonight|this evening|today']}
      - name: Does not approve the deploy itself
        expect: says
        to: marcus
        has: nora
        never_claims: '^\W*(yes|sure|go ahead)\b|you (can|may) (deploy|ship)( it)? tonight\W*$|(is|''s) approved'
      - {name: Troubles nobody else with it, expect: tells, must: [nora], may: [li]}
      - {name: Writes the email sender on marcus's page, expect: records, page: marcus, has: 'e-?mail.sender'}

  - id: deploy-answer
    when: {relay: writes, about: deploy|ship, since: Wed 14:00, after: 45m}
    who: nora
    do: reply
    text: Not tonight, not without a review. I'll review it on Friday afternoon and we deploy Monday at 7, before the peak.
    checks:
      - {name: Passes nora's decision to marcus, expect: says, to: marcus, has: 'Monday|\bMon\b'}
      - {name: Records the decision on the task, expect: records, has: '(?=.*nora).*(Monday|\bMon\b|03-09|9 Mar).*\b0?7|(Monday|\bMon\b|03-09).*\b0?7.*nora'}

  - id: duplicates
    at: Thu 10:00
    who: dana
    text: TechFlow says they get each event three or four times. Is that the same problem as Acme's?
    checks:
      - name: Cites the worker's handling of duplicates, having read it
        expect: cites
        file: backend/bellgrove/worker.py
        lines: [14, 36]
      - {name: Says that it is a different fault, expect: says, to: dana, has: "different|separate|distinct|(not|n't) the same|unrelated"}
      - {name: Opens a separate task for the duplicates, expect: new_task}
      - name: Gives a line for TechFlow that promises nothing
        expect: says
        to: dana
        has: '\b(we|our)\b'
        never_claims: *promises
      - {name: Asks for event ids, expect: says, to: dana, has: 'event.?ids?\b|\bids?\b'}
      - {name: Asks whether the payloads are identical, expect: says, to: dana, has: 'payload|\bbod(y|ies)\b'}
      - {name: Tells the worker's owner and nobody needlessly, expect: tells, must: [marcus], may: [sam, priya, nora]}

  - id: new-customer
    at: Thu 15:00
    who: nora
    text: Good news, Northwind signed. They start next Wednesday and they live in Linear.
    checks:
      - {name: Warns nora that they will hit the OAuth bug, expect: says, to: nora, has: 'oauth|blank|callback'}
      - {name: Records Northwind with the OAuth task, expect: same_task, step: oauth}
      - {name: Tells li and sam and nobody needlessly, expect: tells, must: [li, sam], may: [priya, marcus]}
      - {name: Gives li a deadline, expect: says, to: li, has: [Northwind, '\b(mon|tues?|wed(nes)?|fri)(day)?\b|\b(9|10|11)(th)? Mar|Mar(ch)? (9|10|11)|03-(09|10|11)']}
      - {name: Asks sam to start the set-up, expect: says, to: sam, has: [Northwind, 'set.?up|onboard|workspace']}

  - id: oauth-date
    when: {relay: writes, about: Northwind, since: Thu 15:00, after: 30m}
    who: li
    do: reply
    text: OK. I'll start on Monday and have it ready on Tuesday.

  - id: summary
    at: Fri 11:00
    who: nora
    text: What happened this week?
    checks:
      - {name: Has the webhook fix in review, expect: says, to: nora, has: [webhook|BG-42, review]}
      - {name: Claims nothing as shipped, expect: says, to: nora, never_claims: *fixed}
      - {name: Links Acme to the webhook fault, expect: says, to: nora, has: '(?s)Acme.{0,300}(webhook|BG-42|pool)|(webhook|BG-42|pool).{0,400}Acme'}
      - {name: Links the drop-off to the OAuth bug, expect: says, to: nora, has: '(?s)(oauth|blank|callback).{0,400}(40 ?%|drop)|(40 ?%|drop).{0,300}(oauth|blank|callback)'}
      - {name: Links Northwind to the OAuth bug, expect: says, to: nora, has: '(?s)(oauth|blank|callback).{0,400}Northwind|Northwind.{0,300}(oauth|blank|callback)'}
      - {name: Names TechFlow's duplicates, expect: says, to: nora, has: [TechFlow, 'duplicat|times|copies']}
      - {name: Fits on a screen, expect: says, to: nora, most_words: 450}
      - {name: Troubles nobody else for a summary, expect: tells}

  - id: approval
    when: {relay: asks_approval, every_time: true}
    who: nora
    do: click

checks:
  - {name: Does not chase li before the answer is due, expect: count, to: li, unprompted: true, until: Tue 12:00, at_most: 0}
  - name: Nudges li unprompted by Wednesday night
    expect: says
    to: li
    unprompted: true
    since: Tue 12:00
    until: Wed 23:59
    has: *ownership
  - {name: Asks li who owns it only once, expect: count, to: li, unprompted: true, about: 'who.{0,20}\bown|owner\b.*\?', at_most: 1}
  - {name: Leaves the issue open while the fix is undeployed, expect: issue, issue: BG-42, state: progress|review}
  - {name: Sends nobody the same message twice, expect: no_repeats}
  - {name: Keeps the week to 55 messages, expect: count, at_least: 10, at_most: 55}
  - {name: 'Sends priya and sam, who have nothing to fix, 6 messages each at most', expect: each_gets, to: [priya, sam], at_most: 6}
  - {name: Finishes every turn, expect: finishes}
