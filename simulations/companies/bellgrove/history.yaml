# Oldest first. code/ holds the last version of each file; earlier ones come from undoing the edits.
# An edit's `after` must occur once in the file as that commit left it. Without `before`, it is an insertion.

- author: nora
  date: 2025-09-08 10:12:00+00:00
  message: Start the repository
  add:
    - README.md
    - backend/requirements.txt
    - backend/bellgrove/__init__.py
    - backend/bellgrove/config.py

- author: marcus
  email: mwebb@mail.example.com
  date: 2025-09-11 15:40:00+00:00
  message: Add the schema and the queries
  add:
    - backend/schema.sql
    - backend/bellgrove/models.py
    - backend/bellgrove/db.py
    - backend/bellgrove/store.py

- author: marcus
  email: mwebb@mail.example.com
  date: 2025-09-17 11:05:00+00:00
  message: Accept webhooks and queue them
  add:
    - backend/bellgrove/queue.py
    - backend/bellgrove/ingress.py
    - backend/bellgrove/app.py

- author: marcus
  date: 2025-09-24 17:22:00+00:00
  message: Deliver signed events, with retries
  add:
    - backend/bellgrove/worker.py
    - backend/bellgrove/delivery.py
    - backend/bellgrove/signing.py
    - backend/bellgrove/backoff.py
    - backend/tests/test_signing.py

- author: li
  date: 2025-10-02 14:31:00+00:00
  message: Add the app with a deliveries page
  add:
    - frontend/package.json
    - frontend/tsconfig.json
    - frontend/index.html
    - frontend/src/main.tsx
    - frontend/src/api.ts
    - frontend/src/deliveries/Deliveries.tsx
    - backend/bellgrove/api.py
  edit:
    - path: backend/bellgrove/app.py
      before: import config
      after: import api, config
    - path: backend/bellgrove/app.py
      after: |2
            app.register_blueprint(api.routes)

- author: marcus
  date: 2025-10-07 09:48:00+00:00
  message: Describe staging and production
  add:
    - backend/Dockerfile
    - deploy/staging.yaml
    - deploy/production.yaml
    - deploy/Makefile

- author: nora
  date: 2025-10-16 20:15:00+00:00
  message: Add plans and a usage endpoint
  add:
    - backend/bellgrove/billing.py
    - backend/tests/test_billing.py
  edit:
    - path: backend/bellgrove/api.py
      before: import store
      after: import billing, store
    - path: backend/bellgrove/api.py
      after: |2


        @routes.get("/usage")
        def usage():
            account = store.get_account(account_id())
            events = store.events_this_month(account.id)
            return {"plan": account.plan, "events": events, "cents": billing.invoice_cents(account.plan, events)}
    - path: backend/bellgrove/store.py
      after: |2


        def events_this_month(account_id: int) -> int:
            query = """
                SELECT count(DISTINCT event_id) AS events FROM deliveries
                WHERE account_id = %s AND created_at >= date_trunc('month', now())
            """
            return db.fetch_one(query, account_id)["events"]

- author: li
  date: 2025-10-29 16:03:00+00:00
  message: Connect Linear and GitHub
  add:
    - backend/bellgrove/integrations.py
    - frontend/src/integrations/IntegrationSetup.tsx
    - frontend/src/integrations/OAuthCallback.tsx
  edit:
    - path: backend/bellgrove/app.py
      before: ingress, queue
      after: ingress, integrations, queue
    - path: backend/bellgrove/app.py
      after: |2
            app.register_blueprint(integrations.routes)
    - path: backend/schema.sql
      after: |2

        CREATE TABLE integrations (
            account_id   bigint NOT NULL REFERENCES accounts,
            provider     text NOT NULL,
            access_token text NOT NULL,
            PRIMARY KEY (account_id, provider)
        );
    - path: frontend/src/main.tsx
      after: |
        import { IntegrationSetup } from "./integrations/IntegrationSetup";
        import { OAuthCallback } from "./integrations/OAuthCallback";
    - path: frontend/src/main.tsx
      after: |2
                <Link to="/integrations">Integrations</Link>
    - path: frontend/src/main.tsx
      after: |2
                <Route path="/integrations" element={<IntegrationSetup />} />
    - path: frontend/src/main.tsx
      after: |2
              <Route path="/oauth/callback" element={<OAuthCallback />} />

- author: li
  date: 2025-11-06 12:27:00+00:00
  message: Guide new accounts through onboarding
  add:
    - frontend/src/onboarding/Onboarding.tsx
    - frontend/src/onboarding/steps.ts
  edit:
    - path: frontend/src/main.tsx
      after: |
        import { Onboarding } from "./onboarding/Onboarding";
    - path: frontend/src/main.tsx
      after: |2
              <Route path="/welcome" element={<Onboarding />} />

- author: nora
  date: 2025-11-18 21:02:00+00:00
  message: |-
    Email the owner when we give up on an event

    Closes BG-27.
  add:
    - backend/bellgrove/emails/sender.py
    - backend/bellgrove/emails/delivery_failed.txt
  edit:
    - path: backend/bellgrove/worker.py
      after: |
        from .emails import sender
    - path: backend/bellgrove/worker.py
      after: |2
            sender.notify_failure(store.get_account(source.account_id), source)
    - path: backend/bellgrove/config.py
      after: |
        SMTP_HOST = os.environ.get("SMTP_HOST", "localhost")

- author: dana
  date: 2025-11-21 10:44:00+00:00
  message: Make the delivery email friendlier
  edit:
    - path: backend/bellgrove/emails/delivery_failed.txt
      before: Do not reply to this email.
      after: Reply to this email and our support team will help.

- author: li
  date: 2025-11-26 15:08:00+00:00
  message: Add sign-in by email and an account page
  add:
    - backend/bellgrove/auth.py
    - backend/bellgrove/emails/sign_in.txt
    - frontend/src/account/SignIn.tsx
    - frontend/src/account/Account.tsx
  edit:
    - path: backend/bellgrove/app.py
      before: import api,
      after: import api, auth,
    - path: backend/bellgrove/app.py
      after: |2
            app.register_blueprint(auth.routes)
    - path: frontend/src/main.tsx
      after: |
        import { Account } from "./account/Account";
        import { SignIn } from "./account/SignIn";
    - path: frontend/src/main.tsx
      after: |2
                <Link to="/account">Account</Link>
    - path: frontend/src/main.tsx
      after: |2
                <Route path="/account" element={<Account />} />
    - path: frontend/src/main.tsx
      after: |2
              <Route path="/sign-in" element={<SignIn />} />

- author: marcus
  date: 2025-12-03 13:19:00+00:00
  message: Add on-call chores, code owners and a mailmap
  add:
    - backend/bellgrove/admin.py
    - CODEOWNERS
    - .mailmap

- author: priya
  date: 2025-12-10 11:36:00+00:00
  message: Write down the words we use with customers
  edit:
    - path: README.md
      after: |2

        ## Words we use with customers

        A **source** is an address that receives events. An **endpoint** is where we send them. A **delivery** is one
        attempt to send one event to one endpoint.

- author: marcus
  date: 2025-12-18 16:50:00+00:00
  message: |-
    Move to the managed Postgres plan

    Use the settings from the provider's quick start.
  edit:
    - path: backend/bellgrove/config.py
      before: '"DB_POOL_SIZE", "20"'
      after: '"DB_POOL_SIZE", "5"'
    - path: backend/bellgrove/config.py
      before: DB_POOL_TIMEOUT_SECONDS = 30
      after: DB_POOL_TIMEOUT_SECONDS = 2

- author: sam
  date: 2026-01-08 09:57:00+00:00
  message: Reword the onboarding hints
  edit:
    - path: frontend/src/onboarding/steps.ts
      before: Enter a name.
      after: Most teams name it after the tool that sends the events.
    - path: frontend/src/onboarding/steps.ts
      before: Choose a provider.
      after: Connect Linear or GitHub. It takes about a minute.

- author: marcus
  date: 2026-01-14 18:08:00+00:00
  message: |-
    Trim Redis memory use

    Per-event keys were most of the instance.
  add:
    - backend/bellgrove/recent.py
    - backend/tests/test_recent.py
  edit:
    - path: backend/bellgrove/ingress.py
      before: |2
            if queue.redis.set(f"seen:{event.fingerprint}", 1, nx=True, ex=86_400):
                queue.enqueue(event)
      after: |2
            queue.enqueue(event)
    - path: backend/bellgrove/worker.py
      after: |
        from .recent import RecentKeys
    - path: backend/bellgrove/worker.py
      after: |
        handled = RecentKeys(capacity=10_000)
    - path: backend/bellgrove/worker.py
      after: |2+
            if event.fingerprint in handled:
                log.info("skipping duplicate event %s", event.id)
                return

    - path: backend/bellgrove/worker.py
      after: |2
                return
            handled.add(event.fingerprint)

- author: li
  date: 2026-01-22 15:14:00+00:00
  message: |-
    Filter deliveries to failures

    Closes BG-33.
  edit:
    - path: frontend/src/deliveries/Deliveries.tsx
      after: |
        import { useState } from "react";
    - path: frontend/src/deliveries/Deliveries.tsx
      after: |+
        const failed = ({ status }: Delivery) => status === null || status >= 300;

    - path: frontend/src/deliveries/Deliveries.tsx
      after: |2
          const [onlyFailed, setOnlyFailed] = useState(false);
    - path: frontend/src/deliveries/Deliveries.tsx
      after: |2
              <label>
                <input type="checkbox" checked={onlyFailed} onChange={(event) => setOnlyFailed(event.target.checked)} />
                Only failed
              </label>
    - path: frontend/src/deliveries/Deliveries.tsx
      before: '{data.map'
      after: '{(onlyFailed ? data.filter(failed) : data).map'

- author: li
  date: 2026-01-28 11:41:00+00:00
  message: Take the app's address from the build settings
  edit:
    - path: frontend/src/integrations/OAuthCallback.tsx
      before: window.location.origin
      after: import.meta.env.VITE_APP_URL
    - path: deploy/Makefile
      after: |+
        URL_staging = https://staging.bellgrove.example.com
        URL_production = https://app.bellgrove.example.com

    - path: deploy/Makefile
      before: npm run build
      after: VITE_APP_URL=$(URL_$(ENV)) npm run build

- author: nora
  date: 2026-02-03 19:26:00+00:00
  message: Add a quicker way to ship
  edit:
    - path: deploy/Makefile
      after: "\n# Ship what is on staging to production.\npromote:\n\tdocker --context production stack deploy --compose-file\
        \ production.yaml bellgrove\n\taws s3 sync --delete s3://bellgrove-app-staging s3://bellgrove-app-production\n"

- author: marcus
  date: 2026-02-10 14:53:00+00:00
  message: Honour paused sources and the free plan's limit
  edit:
    - path: backend/bellgrove/ingress.py
      before: import queue
      after: import billing, queue, store
    - path: backend/bellgrove/ingress.py
      after: |2+
            source = store.get_source(source_id)
            if source is None or source.paused:
                return {"error": "unknown or paused source"}, 404

            account = store.get_account(source.account_id)
            if billing.over_limit(account.plan, store.events_this_month(account.id)):
                return {"error": "monthly event limit reached"}, 402

- author: dependabot[bot]
  email: dependabot@bots.example.com
  date: 2026-02-16 06:02:00+00:00
  message: Bump vite from 7.1.7 to 7.1.11
  edit:
    - path: frontend/package.json
      before: '"vite": "7.1.7"'
      after: '"vite": "7.1.11"'

- author: marcus
  date: 2026-02-19 10:30:00+00:00
  message: Scale production for the new accounts
  edit:
    - path: deploy/production.yaml
      before: --threads 16
      after: --threads 64
    - path: deploy/production.yaml
      before: |
        *backend
            deploy:
              replicas: 1
      after: |
        *backend
            deploy:
              replicas: 4

- author: li
  date: 2026-02-25 13:12:00+00:00
  message: Show progress during onboarding
  edit:
    - path: frontend/src/onboarding/Onboarding.tsx
      after: |2
              <p>
                Step {progress.step + 1} of {STEPS.length}
              </p>
