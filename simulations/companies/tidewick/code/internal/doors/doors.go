// Package doors talks to the gateway that drives the locks.
package doors

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

type Client struct {
	base string
	http *http.Client
}

func New(base string) Client {
	return Client{base, &http.Client{Timeout: 3 * time.Second}}
}

func (c Client) Open(ctx context.Context, locker string, door int) error {
	address := fmt.Sprintf("%s/%s/%d/open", c.base, url.PathEscape(locker), door)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("door %d of %s: %s", door, locker, response.Status)
	}
	return nil
}
