// Package token asks the server for service accounts' tokens.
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

// The server's bounds on a token's life, in seconds.
const (
	shortestLife = 600
	longestLife  = 1 << 32
)

// Request describes one token.
type Request struct {
	Namespace, Name string
	// Audiences are the API server's own if empty.
	Audiences []string
	Seconds   int64
}

// Validate finds what is wrong without asking the server.
func (r Request) Validate() error {
	switch {
	case r.Name == "" || r.Namespace == "":
		return errors.New("name and namespace must not be empty")
	case r.Seconds < shortestLife || r.Seconds > longestLife:
		return fmt.Errorf("expiration_seconds must be from %d (10 minutes) to %d, but is %d", shortestLife, int64(longestLife), r.Seconds)
	case slices.Contains(r.Audiences, ""):
		return errors.New("an audience is empty; name it, or omit audiences for the API server's own")
	}
	return nil
}

// Issue returns a new token, and the end of its life, which the server may have brought forward.
func (r Request) Issue(ctx context.Context, client *cluster.Client) (token string, expires time.Time, err error) {
	answer, err := client.Typed().CoreV1().ServiceAccounts(r.Namespace).CreateToken(ctx, r.Name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: r.Audiences, ExpirationSeconds: &r.Seconds},
	}, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w. Check name and namespace, or create the account first", err)
	} else if err == nil && answer.Status.Token == "" {
		err = errors.New("the server's answer holds none")
	}
	if err != nil {
		return "", time.Time{}, fmt.Errorf("Failed to get a token for ServiceAccount %s/%s: %w", r.Namespace, r.Name, err)
	}
	return answer.Status.Token, answer.Status.ExpirationTimestamp.Time, nil
}
