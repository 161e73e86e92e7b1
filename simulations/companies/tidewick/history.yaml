# Oldest first. code/ holds the last version of each file; earlier ones come from undoing the edits.

- author: greta
  date: 2025-10-06 09:30:00+01:00
  message: Start the repository
  add: [README.md, go.mod, schema.sql, internal/config/config.go]

- author: tomas
  date: 2025-10-14 14:10:00+02:00
  message: Add clients for the door gateway and text messages
  add: [internal/doors/doors.go, internal/sms/sms.go]

- author: ines
  date: 2025-10-22 16:45:00+01:00
  message: Take deposits and pickups
  add:
    - internal/store/store.go
    - internal/store/parcels.go
    - internal/codes/codes.go
    - internal/httpapi/api.go
    - cmd/api/main.go

- author: arjun
  date: 2025-11-11 12:20:00+05:30
  message: Count usage and mark returns each day
  add:
    - internal/jobs/daily.go
    - internal/jobs/usage.go
    - internal/jobs/returns.go
    - cmd/jobs/main.go
    - deploy/production.yaml

- author: greta
  date: 2025-12-02 11:00:00+00:00
  message: Say who reviews what
  add: [CODEOWNERS]

- author: arjun
  date: 2026-01-20 15:05:00+05:30
  message: |
    Tell recipients when a parcel goes back

    They kept turning up at an empty locker (TW-12).
  edit:
    - path: internal/jobs/returns.go
      after: "\t\"log\"\n"
    - path: internal/jobs/returns.go
      after: "\t\"example.com/tidewick/lockers/internal/sms\"\n"
    - path: internal/jobs/returns.go
      after: "\tSMS      sms.Client\n"
    - path: internal/jobs/returns.go
      before: "\tid int64\n"
      after: "\tid      int64\n\tphone   string\n\taddress string\n"
    - path: internal/jobs/returns.go
      after: "\t\t\tif err := job.SMS.Send(ctx, parcel.phone, \"Your parcel at \"+parcel.address+\" is going back.\"); err != nil {\n\t\t\t\tlog.Printf(\"parcel %d: %v\", parcel.id, err)\n\t\t\t}\n"
    - path: internal/jobs/returns.go
      before: SELECT p.id FROM parcels p
      after: SELECT p.id, p.phone, l.address FROM parcels p JOIN lockers l ON l.id = p.locker_id
    - path: internal/jobs/returns.go
      after: ", &parcel.phone, &parcel.address"
    - path: cmd/jobs/main.go
      after: "\t\"example.com/tidewick/lockers/internal/sms\"\n"
    - path: cmd/jobs/main.go
      after: " SMS: sms.New(cfg.SMSURL),"

- author: ines
  date: 2026-02-09 10:25:00+00:00
  message: Accept a code typed with spaces
  edit:
    - path: internal/codes/codes.go
      after: "\t\"strings\"\n"
    - path: internal/codes/codes.go
      before: code
      after: strings.ReplaceAll(code, " ", "")

- author: tomas
  date: 2026-02-18 13:50:00+01:00
  message: Give slow locks another second
  edit:
    - {path: internal/doors/doors.go, before: 2 * time.Second, after: 3 * time.Second}

- author: arjun
  date: 2026-02-25 11:15:00+05:30
  message: Run a third api replica
  edit:
    - {path: deploy/production.yaml, before: "replicas: 2", after: "replicas: 3"}

- author: tomas
  date: 2026-03-02 18:40:00+01:00
  message: |
    Keep fewer idle database connections, and recycle them

    The api held 60 open all night (TW-19).
  edit:
    - path: cmd/api/main.go
      before: "\tdb.SetMaxIdleConns(cfg.MaxConns)\n"
      after: "\tdb.SetMaxIdleConns(5)\n\tdb.SetConnMaxLifetime(10 * time.Minute)\n"
