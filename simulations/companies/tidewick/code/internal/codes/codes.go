// Package codes makes the codes that recipients type.
package codes

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math/big"
	"strings"
)

func New() (string, error) {
	number, err := rand.Int(rand.Reader, big.NewInt(100_000_000))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%08d", number), nil
}

func Hash(locker, code string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(locker+":"+strings.ReplaceAll(code, " ", ""))))
}
