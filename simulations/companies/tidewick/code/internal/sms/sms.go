// Package sms sends text messages.
package sms

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

type Client struct {
	address string
	http    *http.Client
}

func New(address string) Client {
	return Client{address, &http.Client{Timeout: 5 * time.Second}}
}

func (c Client) Send(ctx context.Context, phone, text string) error {
	form := url.Values{"to": {phone}, "text": {text}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("sms: %s", response.Status)
	}
	return nil
}
