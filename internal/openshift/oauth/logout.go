package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/cluster/transport"
)

const hashedPrefix = "sha256~"

// tokenPattern matches an OAuth access token, including the unprefixed ones that OpenShift issued before 4.6.
var tokenPattern = regexp.MustCompile(`^(sha256~[\w-]+|[\w-]{43})$`)

// objectName returns the name of a token's OAuthAccessToken.
func objectName(token string) string {
	secret, hashed := strings.CutPrefix(token, hashedPrefix)
	if !hashed {
		return token
	}
	sum := sha256.Sum256([]byte(secret))
	return hashedPrefix + base64.RawURLEncoding.EncodeToString(sum[:])
}

// Revoke deletes a token, and reports whether it was still valid. A dry run only checks that.
func (s *Server) Revoke(ctx context.Context, token string, dryRun bool) (bool, error) {
	// A malformed token would get the same 401 as a revoked one, so the task would pass while the real token stayed valid.
	token = strings.TrimSpace(token)
	if !tokenPattern.MatchString(token) {
		return false, errors.New(`api_key is not a token from a login, which starts with sha256~, so nothing was revoked. ` +
			`If it is a variable without braces, write api_key: "{{ name }}". A service account's token cannot be revoked this way`)
	}
	client, err := s.connect(ctx, s.apiHost, token)
	if err != nil {
		return false, err
	}
	api := client.Typed().Discovery().RESTClient()
	name := objectName(token)
	valid := true
	// send also records in valid whether the server still accepts the token.
	send := func(ctx context.Context, request *rest.Request) error {
		err := request.Do(ctx).Error()
		// The API server still accepts a deleted token for some seconds, so a revoked one can get a 404 instead of a 401.
		valid = !apierrors.IsUnauthorized(err) && !transport.IsObjectNotFound(err, name)
		return err
	}
	whoAmI := api.Get().AbsPath("/apis/user.openshift.io/v1/users/~")
	_, revoked, err := edit.Edit[bool]{
		Client: client,
		Send: func(ctx context.Context, _ bool) (bool, error) {
			if dryRun {
				return false, send(ctx, whoAmI)
			}
			return false, send(ctx, api.Delete().AbsPath("/apis/oauth.openshift.io/v1/oauthaccesstokens", name))
		},
		IsRace: func(error) bool { return !valid },
		Read: func(ctx context.Context) (bool, error) {
			if valid {
				_ = send(ctx, whoAmI) // Any other failure leaves the token to be revoked again.
			}
			return valid, nil
		},
		Done: func(_ context.Context, valid, _ bool) (bool, error) { return !valid, nil },
	}.Run(ctx, true)
	if err != nil {
		return false, fmt.Errorf("Couldn't revoke the token, which may still be good: %w", withoutURL(err))
	}
	return revoked, nil
}
