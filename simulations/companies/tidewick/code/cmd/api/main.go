// Command api answers the kiosks.
package main

import (
	"log"
	"net/http"
	"time"

	"example.com/tidewick/lockers/internal/config"
	"example.com/tidewick/lockers/internal/doors"
	"example.com/tidewick/lockers/internal/httpapi"
	"example.com/tidewick/lockers/internal/sms"
	"example.com/tidewick/lockers/internal/store"
)

func main() {
	cfg := config.Load()
	db, err := store.Open(cfg.DatabaseURL, cfg.MaxConns)
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxIdleConns(5)
	db.SetConnMaxLifetime(10 * time.Minute)

	api := httpapi.API{DB: db, Doors: doors.New(cfg.DoorsURL), SMS: sms.New(cfg.SMSURL)}
	server := http.Server{
		Addr:              cfg.Listen,
		Handler:           http.TimeoutHandler(api.Routes(), 8*time.Second, "try again"),
		ReadHeaderTimeout: 2 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}
