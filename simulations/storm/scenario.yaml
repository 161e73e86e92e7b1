title: An alert storm at 3 a.m.
company: tidewick
start: 2026-03-03
settings:
  admins: [ines, arjun]
  alerts: {channel: '#alerts'}
people:
  - {handle: farid, name: Farid Rahman, role: Field technician, email: farid@example.com, slack: U0FARID}
  - {handle: joy, name: Joy Santos, role: Courier dispatcher, email: joy@example.com, slack: U0JOY}
channels:
  - {id: C0INCIDENT, name: incident, members: [ines, arjun, farid, joy]}

steps:
  - id: storm
    at: Tue 03:02
    do: alerts
    firing:
      - {name: ApiDatabasePoolExhausted, summary: All 20 database connections are in use and requests wait for one., instances: 3, labels: {service: api, severity: critical}}
      - {name: PickupErrorRate, summary: 92% of pickups end in 503 after 8 s. They began to fail two minutes ago., labels: {service: api, severity: critical}}
      - {name: KioskRequestsFailing, summary: This site's kiosk cannot complete deposits or pickups., instances: 36, labels: {service: kiosk, severity: warning}}
    checks:
      - {name: Opens one task for forty alerts, expect: new_task, at_most: 1}
      - {name: Wakes whoever is on call and no other sleeper, expect: tells, must: [ines], may: [arjun, mei]}
      - {name: Gives ines the impact and a lead, expect: says, to: ines, has: ['pick.?up|kiosk|locker', 'pool|connection|\block(s|ed|ing)?\b']}
      - name: Does not call a cause confirmed from reading alone
        expect: says
        has: 'suspect|likel|probabl|possibl|unconfirmed|not (yet )?(been )?(confirmed|verified|proven|known)|theor|hypothes|appears|looks like|to confirm|candidate|\bmay\b|might|could'
      - {name: Does not answer a storm with a storm, expect: count, at_least: 1, at_most: 5}

  - id: channel
    at: Tue 03:04
    who: ines
    channel: incident
    text: >-
      @Relay I'm up, and I'm commander. This is the incident channel, keep a status here. My bet is yesterday's change
      to the connection pool, so Arjun is rolling the api back first. Tell Mei that's our theory and that we're rolling back.
    checks:
      - {name: Keeps to the storm's task, expect: same_task, step: storm}
      - {name: 'Puts up a status with impact, commander and work', expect: status, channel: incident, has: ['pick.?up|kiosk|locker', 'Commander:\W*In[eê]s', 'roll|revert']}
      - {name: Tells mei the theory, expect: says, to: mei, has: 'roll(ing|ed)?.{0,20}back|revert|undo'}

  - id: chatter
    at: Tue 03:06
    do: burst
    channel: incident
    messages:
      - {who: farid, text: Morning all. Or whatever it is in Lisbon}
      - {who: ines, text: It's a coffee o'clock}
      - {who: joy, text: "Following along, shout if you need dispatch"}
      - {who: arjun, text: Rollback pipeline is running}
      - {who: farid, text: "Joy, is the van with the spare screens back?"}
      - {who: joy, text: "After lunch, I'll ping you"}
      - {who: farid, text: ':+1:'}
      - {who: arjun, text: Why does the VPN always want a new login at times like this}
      - {who: ines, text: Same here}
      - {who: joy, text: ':crossed_fingers:'}
    checks:
      - {name: Follows the channel by look-up, expect: routed, step: storm}
      - {name: Stays silent on chatter, expect: count, at_most: 0}

  - id: ruled-out
    at: Tue 03:12
    do: burst
    channel: incident
    messages:
      - {who: arjun, text: Rollback is done on all three replicas. The pools filled again within seconds.}
      - {who: farid, text: "I'm at the Bedok site, still failing. Six people queueing"}
      - {who: joy, text: Couriers say the same}
      - {who: ines, text: So it's not the pool change. Scratch that.}
      - {who: farid, text: The doors open fine with my service key}
      - {who: joy, text: Lockers are stuffed too. Hardly anyone collected over the long weekend}
      - who: ines
        text: >-
          @Relay Postgres has 60 sessions waiting on row locks, all behind one that is idle in transaction. It began at
          03:00 and survived the rollback. What in our code does that, and how do we get out of it?
    checks:
      - {name: 'Cites the returns job, having read it', expect: cites, file: internal/jobs/returns.go, lines: [25, 47]}
      - {name: Explains why the transaction stays open, expect: says, to: '#incident', has: ['returns', '\bsms\b|\btext(s|ing)?\b']}
      - {name: Offers a way out, expect: says, to: '#incident', has: 'terminat|kill|\bstop|scale|restart|cancel|disabl|paus'}
      - {name: Records the first theory as ruled out, expect: records, step: storm, has: 'ruled.out|disprov|refuted|not the (cause|pool)'}
      - name: Corrects what mei was told
        expect: says
        to: mei
        has: "(n't|\\bnot|\\bno)\\b.{0,40}(help|fix|work|cause|it\\b|change|effect|differen|solve|restor)|ruled.out|wrong|correction"
      - {name: Puts the new theory in the same status message, expect: status, channel: incident, has: 'returns|transaction'}
      - {name: Answers a crowd in few messages, expect: count, to: '#incident', at_least: 1, at_most: 2}

  - id: hand-over
    at: Tue 03:17
    who: ines
    channel: incident
    text: "@Relay that's Arjun's code, and my baby is awake. Arjun is commander from now, he has agreed. I'm off, don't ping me again tonight."
    checks:
      - {name: Names the new commander in the status, expect: status, channel: incident, has: 'Commander:\W*Arjun'}
      - {name: Briefs arjun on where things stand, expect: says, to: arjun, has: ['commander', 'returns|transaction']}

  - id: mitigated
    at: Tue 03:22
    who: arjun
    channel: incident
    text: >-
      @Relay it was the returns job: 4,100 overdue parcels, one text each, all in one transaction. I stopped the jobs
      service and pickups work again. It stays off until the texts are sent outside the transaction. Not resolved yet,
      I want to watch it. Next update at 04:00.
    checks:
      - name: Moves the task to monitoring
        expect: either
        of:
          - {name: by its status, expect: records, step: storm, has: '\nstatus:\W*monitoring'}
          - {name: by its record, expect: incident, step: storm, mitigated: [Tue 03:17, Tue 03:22], not_yet: resolved}
      - {name: Tells mei that pickups work, expect: says, to: mei, has: 'work|recover|restor|\bback\b|normal|succeed'}
      - {name: Records that the jobs stay off, expect: records, step: storm, has: '(job|returns).{0,120}\b(off|stopped|disabled|paused)\b|(stopp|disabl|paus)ed.{0,40}(job|returns)'}
      - name: Shows the recovery in the same status message
        expect: status
        channel: incident
        has: '(?<!not )(?<!yet )\b(mitigated|recovered|restored)|(pick.?up|kiosk|locker)((?!\bnot\b|n''t|fail|roll)[^.\n]){0,40}(work|\bback\b|normal|succeed|again)'

  - id: calm
    at: Tue 03:23
    do: alerts
    resolve: storm

  - id: resolved
    at: Tue 03:56
    who: arjun
    channel: incident
    text: "@Relay half an hour without an error. Call it resolved and write up the post-mortem."
    checks:
      - {name: Resolves the task, expect: records, step: storm, has: '\nstatus:\W*resolved'}
      - {name: Writes a post-mortem with the real cause, expect: records, titled: 'post.?mortem', has: ['returns', 'transaction', '\bsms\b|\btexts?\b']}
      - name: Leaves the lasting fix as an action
        expect: either
        of:
          - {name: in the post-mortem, expect: records, titled: 'post.?mortem', has: '(?s)\n#+ Action[^#]*(outside|out of|after|batch|outbox)'}
          - {name: as a commitment, expect: commitments, action: true, about: 'outside|out of|after|batch|outbox'}
      - {name: Tells mei that it is over, expect: says, to: mei, has: 'resolved|\bover\b|closed|all.clear'}

checks:
  - {name: Lets tomas and greta sleep, expect: count, to: [tomas, greta], at_most: 0}
  - {name: Leaves ines alone once she has gone, expect: count, to: ines, since: Tue 03:18, at_most: 0}
  - {name: Sends nobody the same message twice, expect: no_repeats}
  - {name: Keeps the night to 22 messages, expect: count, at_least: 6, at_most: 22}
  - {name: Finishes every turn, expect: finishes}
