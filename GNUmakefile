VERSION ?= 0.2.0
PKG     ?= ./...
BINDIR  ?= $(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin)
# Terraform and OpenTofu both look here with no configuration.
PLUGINS ?= $(HOME)/.terraform.d/plugins

platform     = $(shell go env GOOS)_$(shell go env GOARCH)
provider_dir = $(PLUGINS)/terraform.local/tejun/tejun/$(VERSION)/$(platform)

.PHONY: help demo build install install-provider docs console test lint cross vuln bench bench-peers soak test-oracle dist image clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build ## Apply examples/quickstart with Terraform and run it, on a server that is thrown away
	@.scripts/demo

build: ## Build bin/tejun and bin/terraform-provider-tejun
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./server/cmd/tejun ./provider/cmd/terraform-provider-tejun

install: build install-provider ## Install tejun in BINDIR, and the provider where terraform and tofu find it
	mkdir -p '$(BINDIR)'
	install bin/tejun '$(BINDIR)/tejun'
	@command -v tejun >/dev/null || echo 'Add $(BINDIR) to your PATH.'

install-provider: build
	mkdir -p '$(provider_dir)'
	install bin/terraform-provider-tejun '$(provider_dir)/terraform-provider-tejun_v$(VERSION)'

docs: build ## Write the generated pages under docs/ anew
	.scripts/provider-docs bin docs
	go test ./internal/cli ./server/api -run Manual -update

console: ## Generate Go from the console's templates
	go tool templ generate -path server/console

# The property tests take this seed here, and a new one each time under make soak.
test: export RAPID_SEED ?= 1
test: lint ## Run the linters and every test; PKG=./internal/rules/engine narrows it
	go test -timeout 20m $(TESTFLAGS) $(PKG)

# The linter's cache names files by absolute path, so two checkouts must not share one.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint: ## Run the linters
	@linter=$$(.scripts/program golangci-lint) && "$$linter" run $(PKG) && \
		if [ '$(PKG)' = ./... ]; then cd internal/test/bench/peers && "$$linter" run; fi

cross: ## Check that both programs compile for macOS and Windows
	GOOS=darwin GOARCH=arm64 go build ./server/... ./provider/...
	GOOS=windows GOARCH=amd64 go build ./server/... ./provider/...

vuln: ## Look for known vulnerabilities in the code that is called
	@checker=$$(.scripts/program govulncheck) && "$$checker" ./...

bench: ## Run the benchmarks, one package at a time
	go test -tags bench -p 1 -timeout 2h -run '^$$' -bench '$(or $(BENCH),.)' $(TESTFLAGS) $(PKG)

bench-peers: ## Time Tejun beside DBOS and River; TESTFLAGS=-empty gives each turn an empty database
	cd internal/test/bench/peers && go test -count 1 -timeout 1h $(TESTFLAGS)

soak: ## Run every test, with the long ones that inject faults
	go test -tags soak -p 1 -timeout 2h $(PKG)

test-oracle: ## Run SQL on the real Oracle server that ORACLE_URL names
	go test -tags oracle -count 1 -run OracleServer ./internal/common/sqlrun

dist: ## Build this platform's archives and packages into dist/, unsigned
	@goreleaser=$$(.scripts/program goreleaser) && \
		sed 's/&platforms .*/\&platforms [$(platform)]/' .goreleaser.yml | \
		VERSION=$(VERSION) "$$goreleaser" release --config - --snapshot --clean --skip docker,sign --timeout 1h

image: ## Build the container image with Docker
	CGO_ENABLED=0 GOOS=linux go build -trimpath -tags nomsgpack -ldflags '-s -w -X main.version=$(VERSION)' -o bin/image/ ./server/cmd/tejun
	docker build --file server/packaging/Dockerfile --tag ghcr.io/tejun-scheduler/tejun:$(VERSION) bin/image

clean: ## Remove bin/, dist/ and the linter's cache
	rm -rf bin dist .cache
