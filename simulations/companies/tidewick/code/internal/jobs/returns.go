package jobs

import (
	"context"
	"database/sql"
	"log"

	"example.com/tidewick/lockers/internal/sms"
	"example.com/tidewick/lockers/internal/store"
)

// Returns marks uncollected parcels for the couriers' afternoon round.
type Returns struct {
	DB       *sql.DB
	SMS      sms.Client
	HoldDays int
}

type overdue struct {
	id      int64
	phone   string
	address string
}

func (job Returns) Run(ctx context.Context) error {
	return store.Atomically(ctx, job.DB, func(tx *sql.Tx) error {
		parcels, err := job.find(ctx, tx)
		if err != nil {
			return err
		}
		for _, parcel := range parcels {
			if _, err := tx.ExecContext(ctx, `UPDATE parcels SET state = 'returning' WHERE id = $1`, parcel.id); err != nil {
				return err
			}
			if err := job.SMS.Send(ctx, parcel.phone, "Your parcel at "+parcel.address+" is going back."); err != nil {
				log.Printf("parcel %d: %v", parcel.id, err)
			}
		}
		return nil
	})
}

func (job Returns) find(ctx context.Context, tx *sql.Tx) ([]overdue, error) {
	rows, err := tx.QueryContext(ctx,
		`SELECT p.id, p.phone, l.address FROM parcels p JOIN lockers l ON l.id = p.locker_id
		 WHERE p.state = 'waiting' AND p.deposited_at < now() - make_interval(days => $1)
		 FOR UPDATE`, job.HoldDays)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var parcels []overdue
	for rows.Next() {
		var parcel overdue
		if err := rows.Scan(&parcel.id, &parcel.phone, &parcel.address); err != nil {
			return nil, err
		}
		parcels = append(parcels, parcel)
	}
	return parcels, rows.Err()
}
