# CONTRIBUTING.md describes these targets.
.PHONY: build dist tools test test-old lint audit demo cluster bench compare fuzz soak reference
.NOTPARALLEL:

export CGO_ENABLED := 0
# The packages are built with this flag. With it everywhere, Go compiles each dependency only once.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
LINT := .tools/lint/bin
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

build:
	python3 -S -B -m scripts.package.binary bin/kubeplay

dist:
	scripts/tools packaging
	scripts/dist dist $(PLATFORMS)

tools:
	scripts/tools ansible-2.20 ansible-2.17 ansible-2.16 ansible-2.9 oc helm-3 helm-4 shells server-1.21 server-1.25 incumbent packaging

test: tools
	scripts/with-cluster scripts/test

test-old:
	scripts/tools ansible-2.20 ansible-2.16 helm-3
	for version in 1.21 1.25; do \
		KUBEPLAY_TEST_SERVER=$$version scripts/with-cluster go test ./tests/playbooks -tags=integration,nopods -count=1 -parallel=4 -timeout=20m -run 'TestPlaybooks' || exit; \
	done

# golangci-lint gets a cache of its own, since one that clones share gives false findings in files of the other clone.
lint: build
	scripts/tools lint ansible-lint
	$(LINT)/ruff check
	$(LINT)/ruff format --check
	$(LINT)/mypy
	$(LINT)/shellcheck --external-sources .ci/run internal/pod/stream/shell.sh $$(find scripts -type f ! -name '*.py*' ! -name '*.go')
	go mod tidy -diff
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" $(LINT)/golangci-lint run
	scripts/lint-examples

audit:
	scripts/tools audit
	.tools/audit/bin/govulncheck ./cmd/kubeplay

demo: build
	scripts/tools ansible-2.20
	scripts/with-cluster scripts/demo

cluster:
	@scripts/with-cluster sh -c 'echo "export KUBEPLAY_TEST_KUBECONFIG=$$KUBECONFIG  # until Ctrl-C"; exec sleep infinity'

bench:
	scripts/tools incumbent ssh operator runner
	scripts/with-cluster go run ./bench

reference:
	scripts/tools ansible-2.20
	go test ./tests/docs -tags=integration -count=1 -run TestReference -update

fuzz:
	scripts/fuzz

soak:
	scripts/tools ansible-2.20
	scripts/with-cluster go test ./tests/storm -tags=integration -v -count=1 -parallel=5 -timeout=1h -run 'TestStorm' -soak -seeds 200

compare:
	scripts/tools ansible-2.20 incumbent
	scripts/with-cluster go run ./bench/compare
