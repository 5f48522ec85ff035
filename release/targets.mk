# docs/install.md describes these targets.
RELEASE_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auscult-dev/release
QEMU ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auscult-dev/qemu/qemu-aarch64-static

.PHONY: snapshot release release-tools reproducible test-arm64

snapshot release release-tools: export PATH := $(PATH):$(RELEASE_TOOLS)/bin

# What ships gets the security fixes of go.mod's toolchain, even where Go is set to stay at its own version.
release: export GOTOOLCHAIN := auto
release: MUST_CHECK := 1
release: vuln

# The free GoReleaser has no flag that narrows the platforms of a release.
snapshot release: release-tools
	sed '$(if $(TARGETS),s/targets: .*/targets: [$(TARGETS)]/)' .goreleaser.yaml | \
		goreleaser release --config - --clean --timeout 2h $(if $(filter snapshot,$@),--snapshot)

release-tools:
	@if hash goreleaser syft 2>/dev/null; then exit; fi; \
	hash micromamba 2>/dev/null || { echo "put goreleaser (2.11 or later) and syft on PATH, or micromamba to fetch them" >&2; exit 1; }; \
	micromamba create -qy -p "$(RELEASE_TOOLS)" -c conda-forge goreleaser=2.11.2 syft=1.44.0

reproducible: release-tools
	release/reproduce TARGETS='$(TARGETS)'

# TestCLI starts its own binary again, which the kernel cannot run without a binfmt entry.
PACKAGES := ./...
test-arm64: $(QEMU)
	GOARCH=arm64 go test -exec "$(QEMU)" -vet=off -timeout 60m -skip '^TestCLI$$' $(PACKAGES)

# Unpacked, since installing the package would register its emulators with the kernel.
$(QEMU):
	mkdir -p $(@D)
	cd $(@D) && apt-get download qemu-user-static && dpkg-deb --fsys-tarfile *.deb | tar -x --strip-components 3 ./usr/bin/$(@F) && rm *.deb
