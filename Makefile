# docs/testing.md describes these targets.
SHELL := bash
.SHELLFLAGS := -eo pipefail -c
MAKEFLAGS += --no-print-directory
export CGO_ENABLED := 0

GOLANGCI_VERSION := v2.14.0
GOLANGCI ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auscult-dev/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
LAB_PACKAGES = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build.*\blab\b' .)))
IMAGES := base full
LAB_TIMEOUT := 20m

.PHONY: build test test-full lint vet cross unit lab score bench docs packages images compile

build:
	go build -o bin/ ./cmd/...

# Downloads overlap compilation; tests start once the machine is quiet.
test: packages
	$(MAKE) -j4 images $(GOLANGCI) test/mcpclient/node_modules compile
	$(MAKE) --keep-going lint unit lab

test-full:
	LAB_FULL=1 $(MAKE) test LAB_TIMEOUT=60m IMAGES="$(IMAGES) managers vm"

compile: vet cross
	CGO_ENABLED=1 go build -race ./...

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...

vet:
	go vet -tags lab ./...

cross:
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/...
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/...

unit:
	CGO_ENABLED=1 go test -race ./...

# Verbose, so that each skipped test is named with its reason.
lab:
	go test -tags lab -count=1 -v -p 1 -parallel 4 -timeout $(LAB_TIMEOUT) $(LAB_PACKAGES) | grep --line-buffered -vE '^=== |^ +--- PASS'

FAULTS := faults/*.sh
score: images
	go test -tags lab -count=1 -parallel 3 -timeout 60m -v -run '^TestScore$$' ./test/lab -score '$(FAULTS)' | grep --line-buffered -vE '^=== |--- PASS'

bench: packages
	go run ./bench

docs:
	go generate ./...

packages:
	test/lab/prepare packages

images: packages
	test/lab/prepare images $(IMAGES)

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

test/mcpclient/node_modules: test/mcpclient/package-lock.json
	if command -v npm >/dev/null; then npm ci --prefix $(@D) --no-audit --no-fund; touch $@; fi
