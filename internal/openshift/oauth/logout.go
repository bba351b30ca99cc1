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
	token = strings.TrimSpace(token)
	if !tokenForm.MatchString(token) {
		return false, errors.New(`api_key is not a token from a login, which starts with sha256~, so nothing was revoked. ` +
			`If it is a variable without braces, write api_key: "{{ name }}". A service account's token cannot be revoked this way`)
	}
	client, err := s.connect(ctx, s.api, token)
	if err != nil {
		return false, err
	}
	api := client.Typed().Discovery().RESTClient()
	name := objectName(token)
	good := true
	ask := func(ctx context.Context, request *rest.Request) error {
		err := request.Do(ctx).Error()
		good = !apierrors.IsUnauthorized(err) && !isGone(err, name)
		return err
	}
	whoAmI := api.Get().AbsPath("/apis/user.openshift.io/v1/users/~")
	_, revoked, err := edit.Edit[bool]{
		Client: client,
		Send: func(ctx context.Context, _ bool) (bool, error) {
			if dryRun {
				return false, ask(ctx, whoAmI)
			}
			return false, ask(ctx, api.Delete().AbsPath("/apis/oauth.openshift.io/v1/oauthaccesstokens", name))
		},
		IsRace: func(error) bool { return !good },
		Read: func(ctx context.Context) (bool, error) {
			if good {
				_ = ask(ctx, whoAmI) // Any other failure leaves the token to be revoked again.
			}
			return good, nil
		},
		Done: func(_ context.Context, good, _ bool) (bool, error) { return !good, nil },
	}.Run(ctx, true)
	if err != nil {
		return false, fmt.Errorf("Couldn't revoke the token, which may still be good: %w", withoutURL(err))
	}
	return revoked, nil
}

// isGone tells a missing token, which the API server still accepts for some seconds, from a missing API.
func isGone(err error, name string) bool {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	return refused && apierrors.IsNotFound(err) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Name == name
}
