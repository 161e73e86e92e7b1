# Oldest first. code/ holds the last version of each file; earlier ones come from undoing the edits.

- author: june
  date: 2025-09-08 10:15:00-07:00
  message: List our first bakeries
  add: [README.md, package.json, data/bakeries.json, src/bakeries.js]

- author: piotr
  date: 2025-09-23 11:40:00+02:00
  message: Take orders until each bakery's cutoff
  add: [src/refusal.js, src/cutoff.js, src/prices.js, src/orders.js, src/book.js, test/cutoff.test.js]

- author: amara
  date: 2025-10-07 15:20:00+01:00
  message: Serve orders and the bake sheet
  add: [src/sheet.js, src/server.js]

- author: renata
  date: 2025-11-03 14:05:00-03:00
  message: Add the deploy script, an alert and owners
  add: [bin/deploy, deploy/alerts.yaml, CODEOWNERS]

- author: renata
  date: 2026-01-19 11:30:00-03:00
  message: Log each refusal, so that support can look it up
  edit:
    - path: src/server.js
      after: "    console.info(JSON.stringify({ refused: error.message, bakery: id, cafe: wanted.cafe }));\n"

- author: amara
  date: 2026-03-24 10:10:00+01:00
  message: Refuse half a loaf
  edit:
    - path: src/prices.js
      after: "    if (!Number.isInteger(count) || count < 1) throw new Refusal(`Give a whole number for ${product}.`);\n"

- author: piotr
  date: 2026-04-13 10:35:00+02:00
  message: |
    Stop building a formatter on every request

    It was most of the time that the order form took to open (OV-58).
  edit:
    - path: src/cutoff.js
      before: |2
          const format = new Intl.DateTimeFormat("sv-SE", { timeZone: bakery.zone, dateStyle: "short", timeStyle: "short" });
          const [day, time] = format.format(now).split(" ");
          return { day, hour: Number(time.slice(0, 2)) };
      after: |2
          return { day: now.toISOString().slice(0, 10), hour: now.getUTCHours() };

- author: amara
  date: 2026-04-13 11:50:00+01:00
  message: Refuse orders below a bakery's minimum (OV-61)
  edit:
    - path: src/prices.js
      after: |2
          if (total < bakery.minimumCents) {
            throw new Refusal(`The smallest order is $${(bakery.minimumCents / 100).toFixed(2)}.`);
          }
    - {path: data/bakeries.json, after: "    \"minimumCents\": 3000,\n"}
    - {path: data/bakeries.json, after: "    \"minimumCents\": 2500,\n"}
    - {path: data/bakeries.json, after: "    \"minimumCents\": 0,\n"}

- author: amara
  date: 2026-04-13 13:25:00+01:00
  message: Put the largest batch first on the bake sheet
  edit:
    - {path: src/sheet.js, after: ".sort(([, a], [, b]) => b - a)"}
