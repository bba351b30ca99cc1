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
)

const hashedPrefix = "sha256~"

// tokenForm also matches the bare tokens that OpenShift gave before 4.6.
var tokenForm = regexp.MustCompile(`^(sha256~[\w-]+|[\w-]{43})$`)

// objectName is the name of a token's OAuthAccessToken.
func objectName(token string) string {
	secret, hashed := strings.CutPrefix(token, hashedPrefix)
	if !hashed {
		return token
	}
	sum := sha256.Sum256([]byte(secret))
	return hashedPrefix + base64.RawURLEncoding.EncodeToString(sum[:])
}

// Revoke ends a token, and reports whether it was still good. A dry run only finds that out.
func (s *Server) Revoke(ctx context.Context, token string, dryRun bool) (bool, error) {
	// The server would refuse anything else just as it does a revoked token, and the real one would live on.
	if token = strings.TrimSpace(token); !tokenForm.MatchString(token) {
		return false, errors.New(`api_key is not a token from a login, which starts with sha256~, so nothing was revoked. ` +
			`If it is a variable without braces, write api_key: "{{ name }}". A service account's token cannot be revoked this way`)
	}
	client, err := s.connect(ctx, s.api, token)
	if err != nil {
		return false, err
	}
	api, name := client.Typed().Discovery().RESTClient(), objectName(token)
	request := api.Delete().AbsPath("/apis/oauth.openshift.io/v1/oauthaccesstokens", name)
	if dryRun {
		request = api.Get().AbsPath("/apis/user.openshift.io/v1/users/~")
	}
	switch err := request.Do(ctx).Error(); {
	case err == nil:
		return true, nil
	case apierrors.IsUnauthorized(err), isGone(err, name):
		return false, nil
	default:
		return false, fmt.Errorf("Couldn't revoke the token, which may still be good: %w", withoutURL(err))
	}
}

// isGone tells a missing token, which the API server still accepts for some seconds, from a missing API.
func isGone(err error, name string) bool {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	return refused && apierrors.IsNotFound(err) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Name == name
}
