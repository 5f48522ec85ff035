# docs/testing.md describes these targets.
SHELL := bash
.SHELLFLAGS := -eo pipefail -c
MAKEFLAGS += --no-print-directory
export CGO_ENABLED := 0
# Without paths in them, builds are alike in every clone, and share one cache.
export GOFLAGS := $(sort $(GOFLAGS) -trimpath)

GOLANGCI_VERSION := 2.12.2
GOLANGCI ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auscult-dev/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint
NODE24 ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auscult-dev/node24
GOVULNCHECK_VERSION := v1.11.0
VULNDB := https://vuln.go.dev
LAB_PACKAGES = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build.*\blab\b' .)))
IMAGES := base full
LAB_TIMEOUT := 20m

.PHONY: build test test-full lint vuln vet cross unit lab score bench fuzz docs packages images compile

build:
	go build -o bin/ ./cmd/...

# Downloads overlap compilation; tests start once the machine is quiet.
test: packages
	$(MAKE) -j4 images $(GOLANGCI) test/mcpclient/node_modules test/mcpcheck/node_modules compile
	$(MAKE) --keep-going lint vuln unit lab

test-full: cross
	LAB_FULL=1 $(MAKE) test LAB_TIMEOUT=60m IMAGES="$(IMAGES) managers vm"

compile: vet
	CGO_ENABLED=1 go build -race ./...

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...

vuln:
	@if why=$$(curl -fsSL -m 5 -o /dev/null $(VULNDB)/index/db.json 2>&1); \
	then go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION) -db $(VULNDB) ./cmd/...; \
	else echo "govulncheck did not run, since its database is out of reach: $$why"; test -z "$(MUST_CHECK)"; fi

vet:
	go vet -tags lab ./...

cross:
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/...
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/...

unit:
	CGO_ENABLED=1 go test -race ./...

# Verbose, so that each skipped test is named with its reason.
lab:
	PATH="$(NODE24)/bin:$$PATH" go test -tags lab -count=1 -v -p 1 -parallel 4 -timeout $(LAB_TIMEOUT) $(LAB_PACKAGES) | grep --line-buffered -vE '^=== |^ +--- PASS'

FAULTS := faults/*.sh
score: images
	go test -tags lab -count=1 -parallel 3 -timeout 60m -v -run '^TestScore$$' ./test/lab -score '$(FAULTS)' | grep --line-buffered -vE '^=== |--- PASS'

FUZZ := .
FUZZTIME := 30s
# By default, go would spend up to a minute on shortening each new input.
fuzz:
	grep -roE --include='*_test.go' '^func Fuzz\w+' internal | sed -E 's|/[^/]+:func | |' | grep -E '$(FUZZ)' | sort | while read -r dir target; do \
		echo "$$dir $$target"; go test "./$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
	done

bench: packages
	go run ./bench

docs:
	go generate ./...

packages:
	test/lab/prepare packages

images: packages
	test/lab/prepare images $(IMAGES)

# Compiling it takes minutes.
$(GOLANGCI):
	if command -v micromamba >/dev/null; then micromamba create -qy -p $(dir $(@D)) -c conda-forge golangci-lint=$(GOLANGCI_VERSION); \
	else GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION); fi

test/mcpclient/node_modules: test/mcpclient/package-lock.json
	if command -v npm >/dev/null; then npm ci --prefix $(@D) --no-audit --no-fund; touch $@; fi

# The conformance suite and the Inspector need a newer Node than Debian 12's. Without one, their tests skip.
NEW_NODE = node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null
test/mcpcheck/node_modules: test/mcpcheck/package-lock.json
	export PATH="$(NODE24)/bin:$$PATH"; \
	if ! $(NEW_NODE) && command -v micromamba >/dev/null; then micromamba create -qy -p "$(NODE24)" -c conda-forge nodejs=24; hash -r; fi; \
	if $(NEW_NODE); then npm ci --prefix $(@D) --no-audit --no-fund --ignore-scripts; touch $@; fi

include release/targets.mk
