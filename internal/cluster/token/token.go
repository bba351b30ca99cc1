// Package token requests tokens for service accounts.
package token

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster"
)

// The server's bounds on a token's lifetime, in seconds.
const (
	minSeconds = 600
	maxSeconds = 1 << 32
)

// Request describes a token for the service account Name in Namespace.
type Request struct {
	Namespace, Name string
	// Audiences, if empty, default to the API server's own.
	Audiences []string
	// Seconds is the lifetime to ask for.
	Seconds int64
}

// Validate checks the request without contacting the server.
func (r Request) Validate() error {
	switch {
	case r.Name == "" || r.Namespace == "":
		return errors.New("name and namespace must not be empty")
	case r.Seconds < minSeconds || r.Seconds > maxSeconds:
		return fmt.Errorf("expiration_seconds must be from %d (10 minutes) to %d, but is %d", minSeconds, int64(maxSeconds), r.Seconds)
	case slices.Contains(r.Audiences, ""):
		return errors.New("an audience is empty; name it, or omit audiences for the API server's own")
	}
	return nil
}

// Issue returns a new token and its expiry, which may be earlier than was asked for.
func (r Request) Issue(ctx context.Context, client *cluster.Client) (token string, expires time.Time, err error) {
	response, err := client.Typed().CoreV1().ServiceAccounts(r.Namespace).CreateToken(ctx, r.Name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: r.Audiences, ExpirationSeconds: &r.Seconds},
	}, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w. Check name and namespace, or create the account first", err)
	} else if err == nil && response.Status.Token == "" {
		err = errors.New("the server's response holds no token")
	}
	if err != nil {
		return "", time.Time{}, fmt.Errorf("Failed to get a token for ServiceAccount %s/%s: %w", r.Namespace, r.Name, err)
	}
	return response.Status.Token, response.Status.ExpirationTimestamp.Time, nil
}
