// Package config reads the settings of both programs from the environment.
package config

import (
	"log"
	"os"
	"strconv"
)

type Config struct {
	Listen      string
	DatabaseURL string
	MaxConns    int
	DoorsURL    string
	SMSURL      string
	HoldDays    int
	UsageHour   int
	ReturnsHour int
}

func Load() Config {
	return Config{
		Listen:      os.Getenv("LISTEN"),
		DatabaseURL: os.Getenv("DATABASE_URL"),
		MaxConns:    number("DB_MAX_CONNS", 10),
		DoorsURL:    os.Getenv("DOORS_URL"),
		SMSURL:      os.Getenv("SMS_URL"),
		HoldDays:    number("HOLD_DAYS", 3),
		UsageHour:   number("USAGE_HOUR", 1),
		ReturnsHour: number("RETURNS_HOUR", 6),
	}
}

func number(name string, fallback int) int {
	text, ok := os.LookupEnv(name)
	if !ok {
		return fallback
	}
	value, err := strconv.Atoi(text)
	if err != nil {
		log.Fatalf("%s must be a whole number: %v", name, err)
	}
	return value
}
