name: Bellgrove

people:
  - handle: nora
    name: Nora Hale
    role: Founder
    email: nora@example.com
    slack: U0NORA
    linear: 23f88ac1-4fee-4d92-b4fd-f8e640507d3c
    github: norahale
  - handle: marcus
    name: Marcus Webb
    role: Backend engineer
    email: marcus@example.com
    slack: U0MARCUS
    linear: 49c167d7-cd66-4c64-a474-c261860ba50f
    github: marcuswebb
  - handle: li
    name: Li Zhou
    role: Frontend engineer
    email: li@example.com
    slack: U0LI
    linear: d70c1e5d-44de-4a91-90eb-91ecff563578
    github: lizhou
  - handle: dana
    name: Dana Okafor
    role: Support lead
    email: dana@example.com
    slack: U0DANA
    linear: 21cb4e4b-e93c-4954-affa-73b2b5cb95ea
    github: danaokafor
  - handle: sam
    name: Sam Rivera
    role: Customer success
    email: sam@example.com
    slack: U0SAM
    linear: 332532dc-faa1-4bf6-9e2a-266bd723612c
    github: samrivera
  - handle: priya
    name: Priya Nair
    role: Product manager
    email: priya@example.com
    slack: U0PRIYA
    linear: 0b1c8bc3-95a9-488a-b9cd-3c191c22a6b4
    github: priyanair

channels:
  - {id: C0GENERAL, name: general, members: [nora, marcus, li, dana, sam, priya]}
  - {id: C0ENGINEERING, name: engineering, members: [nora, marcus, li, priya]}
  - {id: C0SUPPORT, name: support, members: [nora, marcus, dana, sam]}
  - {id: C0PLANNING, name: planning, private: true, members: [nora, priya]}

team:
  id: f894427c-c1c5-41f7-9da4-9605ef8b112f
  key: BG
  name: Bellgrove
  labels: [Bug, Feature, Incident, Customer, Backend, Frontend]
  issues:
    - key: BG-27
      title: Email the account owner when an event cannot be delivered
      description: At most one email per source in six hours.
      state: Done
      priority: medium
      creator: dana
      assignee: nora
      labels: [Feature, Backend]
    - key: BG-33
      title: Filter the deliveries page to failures
      description: Support scrolls through a hundred rows to find the one that failed.
      state: Done
      priority: low
      creator: dana
      assignee: li
      labels: [Feature, Frontend]
    - key: BG-37
      title: Let customers rotate an endpoint's signing secret
      description: The old and the new secret should both work for a day.
      state: Backlog
      priority: medium
      creator: priya
      labels: [Feature, Backend]
    - key: BG-39
      title: Export deliveries as CSV
      description: Asked for by TechFlow, for their monthly audit.
      state: Todo
      priority: low
      creator: sam
      assignee: li
      labels: [Feature, Customer]
    - key: BG-41
      title: Send a weekly usage email
      description: Events received, deliveries made, and how much of the plan is left.
      state: Backlog
      priority: low
      creator: priya
      labels: [Feature]

repository:
  name: bellgrove/bellgrove
  url: https://git.example.com/bellgrove/bellgrove
