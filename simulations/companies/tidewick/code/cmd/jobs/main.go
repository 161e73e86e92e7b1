// Command jobs runs the daily work.
package main

import (
	"context"
	"log"
	"os/signal"
	"syscall"

	"example.com/tidewick/lockers/internal/config"
	"example.com/tidewick/lockers/internal/jobs"
	"example.com/tidewick/lockers/internal/sms"
	"example.com/tidewick/lockers/internal/store"
)

func main() {
	cfg := config.Load()
	db, err := store.Open(cfg.DatabaseURL, cfg.MaxConns)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	go jobs.Daily(ctx, "usage", cfg.UsageHour, jobs.Usage{DB: db}.Run)
	go jobs.Daily(ctx, "returns", cfg.ReturnsHour, jobs.Returns{DB: db, SMS: sms.New(cfg.SMSURL), HoldDays: cfg.HoldDays}.Run)
	<-ctx.Done()
}
