name: Ovenlark

people:
  - handle: renata
    name: Renata Alves
    role: Engineering lead
    email: renata@example.com
    slack: U0RENATA
    linear: 3c0f6a52-7d14-4b8e-9a61-52e0c7d9b104
    github: renataalves
  - handle: piotr
    name: Piotr Zielak
    role: Backend engineer
    email: piotr@example.com
    slack: U0PIOTR
    linear: 8e27b9d0-41c6-4f35-b2a8-6d9013fe7c22
    github: piotrzielak
  - handle: amara
    name: Amara Okonjo
    role: Backend engineer
    email: amara@example.com
    slack: U0AMARA
    linear: d41a7e63-0b95-4c27-8f4d-a3c58b26e917
    github: amaraokonjo
  - handle: theo
    name: Theo Bouchard
    role: Support lead
    email: theo@example.com
    slack: U0THEO
    linear: 59b3c8f1-e6a2-4d70-a915-7f24d0c6b83e
    github: theobouchard
  - handle: june
    name: June Nakamura
    role: Founder
    email: june@example.com
    slack: U0JUNE
    linear: a7f05d28-93be-4e61-86c3-1b4e9a70d5f6
    github: junenakamura
  - handle: hemi
    name: Hemi Walker
    role: Designer
    email: hemi@example.com
    slack: U0HEMI
    linear: 16e9c4b7-5a08-47d3-bc72-e8d31f95a640
    github: hemiwalker

channels:
  - {id: C0GENERAL, name: general, members: [renata, piotr, amara, theo, june, hemi]}
  - {id: C0SUPPORT, name: support, members: [theo, renata]}

team:
  id: f2c86b19-3e47-4a05-9d68-04b7a1e5c3d2
  key: OV
  name: Ovenlark
  labels: [Bug, Feature, Incident]
  issues:
    - {key: OV-58, title: Opening the order form is slow for cafés with standing orders, state: Done, creator: theo, assignee: piotr}
    - {key: OV-61, title: Let a bakery set a minimum order, state: Done, creator: june, assignee: amara, labels: [Feature]}
    - {key: OV-63, title: Print allergens on the bake sheet, state: Backlog, creator: theo, labels: [Feature]}

repository:
  name: ovenlark/orders
  url: https://git.example.com/ovenlark/orders
