package store

import (
	"context"
	"database/sql"
	"errors"
)

var ErrNoParcel = errors.New("no parcel has that code")

type Parcel struct {
	Locker  string `json:"-"`
	Door    int    `json:"door"`
	Carrier string `json:"carrier"`
	Phone   string `json:"phone"`
}

func Deposit(ctx context.Context, db *sql.DB, parcel Parcel, codeHash string) error {
	return Atomically(ctx, db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx,
			`INSERT INTO parcels (locker_id, door, carrier, phone, code_hash) VALUES ($1, $2, $3, $4, $5)`,
			parcel.Locker, parcel.Door, parcel.Carrier, parcel.Phone, codeHash)
		if err != nil {
			return err
		}
		return changeFreeDoors(ctx, tx, parcel.Locker, -1)
	})
}

// Collect returns the door to open.
func Collect(ctx context.Context, db *sql.DB, locker, codeHash string) (door int, err error) {
	err = Atomically(ctx, db, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx,
			`UPDATE parcels SET state = 'collected'
			 WHERE locker_id = $1 AND code_hash = $2 AND state = 'waiting' RETURNING door`,
			locker, codeHash).Scan(&door)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNoParcel
		}
		if err != nil {
			return err
		}
		return changeFreeDoors(ctx, tx, locker, 1)
	})
	return door, err
}

func changeFreeDoors(ctx context.Context, tx *sql.Tx, locker string, by int) error {
	_, err := tx.ExecContext(ctx, `UPDATE lockers SET free_doors = free_doors + $2 WHERE id = $1`, locker, by)
	return err
}
