// Package jobs is the work that no kiosk asks for.
package jobs

import (
	"context"
	"log"
	"time"
)

// Daily calls run at that hour of each local day, until ctx ends.
func Daily(ctx context.Context, name string, hour int, run func(context.Context) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next(time.Now(), hour))):
		}
		if err := run(ctx); err != nil {
			log.Printf("%s: %v", name, err)
		}
	}
}

func next(now time.Time, hour int) time.Time {
	today := time.Date(now.Year(), now.Month(), now.Day(), hour, 0, 0, 0, now.Location())
	if today.After(now) {
		return today
	}
	return today.AddDate(0, 0, 1)
}
