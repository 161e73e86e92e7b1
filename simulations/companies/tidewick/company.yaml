name: Tidewick

people:
  - handle: ines
    name: Inês Carvalho
    role: Backend engineer, on call this week
    email: ines@example.com
    slack: U0INES
    linear: b5da11a3-b252-4dff-8364-a5d840ac5899
    github: inescarvalho
  - handle: arjun
    name: Arjun Menon
    role: Platform engineer
    email: arjun@example.com
    slack: U0ARJUN
    linear: ce8a93e9-5df8-44ab-ab15-9fc1971d91e7
    github: arjunmenon
  - handle: tomas
    name: Tomas Novak
    role: Backend engineer
    email: tomas@example.com
    slack: U0TOMAS
    linear: a5389ab1-78d0-43a5-8d08-01e0263a5f5d
    github: tomasnovak
  - handle: mei
    name: Mei Tan
    role: Support lead
    email: mei@example.com
    slack: U0MEI
    linear: a06d9765-e73a-4b5f-9760-2729f910a2d7
    github: meitan
  - handle: greta
    name: Greta Lindqvist
    role: Founder
    email: greta@example.com
    slack: U0GRETA
    linear: fd822fb9-8aca-4b04-855b-bd601719562c
    github: gretalindqvist

channels:
  - {id: C0GENERAL, name: general, members: [ines, arjun, tomas, mei, greta]}
  - {id: C0ALERTS, name: alerts, members: [ines, arjun, tomas]}

team:
  id: 71f1b87a-59ad-4d3a-99c8-9f0818c7b214
  key: TW
  name: Tidewick
  labels: [Bug, Feature, Incident]
  issues:
    - {key: TW-12, title: Tell recipients when a parcel goes back, state: Done, creator: mei, assignee: arjun}
    - {key: TW-19, title: The api holds idle database connections, state: Done, creator: ines, assignee: tomas}
    - {key: TW-21, title: Show the kiosk in Malay, state: Backlog, creator: mei, labels: [Feature]}

repository:
  name: tidewick/lockers
  url: https://git.example.com/tidewick/lockers
