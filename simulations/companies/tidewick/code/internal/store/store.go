// Package store holds the queries that the kiosks need.
package store

import (
	"context"
	"database/sql"
)

// Open expects the build to have linked a driver named postgres.
func Open(url string, maxConns int) (*sql.DB, error) {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConns)
	return db, db.Ping()
}

// Atomically commits what work did, unless it fails.
func Atomically(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
