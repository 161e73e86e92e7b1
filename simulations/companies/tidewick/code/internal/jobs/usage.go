package jobs

import (
	"context"
	"database/sql"

	"example.com/tidewick/lockers/internal/store"
)

// Usage counts yesterday's parcels for each carrier's invoice.
type Usage struct {
	DB *sql.DB
}

func (job Usage) Run(ctx context.Context) error {
	return store.Atomically(ctx, job.DB, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM usage WHERE day = current_date - 1`); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx,
			`INSERT INTO usage SELECT current_date - 1, carrier, count(*) FROM parcels
			 WHERE deposited_at::date = current_date - 1 GROUP BY carrier`)
		return err
	})
}
