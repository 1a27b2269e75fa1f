GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
# The tests drive this binary, so that it is built once and not by each package.
WITH_BINARY = INTURN_BIN=$(CURDIR)/bin/inturn
MODULES = . harness/interop harness/peerbench harness/mcpbench
CONCURRENT = ./lanes/gateway ./events/store ./events/cluster ./channels/http ./channels/ssh ./channels/mcp ./channels/postgres \
	./cmd/internal/natsapi ./cmd/internal/mcpserver ./cmd/internal/proxy
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build demo test race interop lint soak bench compare dist clean

build:
	$(BUILD) -o bin/inturn ./cmd/inturn

demo: build
	bin/inturn demo

test: build
	$(WITH_BINARY) $(GO) test $(TESTFLAGS) ./...

# The race detector, on the packages whose tests run the gateway's goroutines in their own process.
# The tag spares compiling zstd in C.
race: build
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(WITH_BINARY) $(GO) test -race -tags pebblegozstd $(TESTFLAGS) $(CONCURRENT)

# Other people's clients and the recipes in the docs. Needs Node and curl, and uses kubectl if it is there.
interop: build harness/interop/node_modules
	cd harness/interop && $(WITH_BINARY) $(GO) test -count=1 ./...

harness/interop/node_modules: harness/interop/package-lock.json
	cd harness/interop && npm ci --no-audit --no-fund
	touch $@

lint:
	set -e; for module in $(MODULES); do (cd $$module && $(GO) vet ./... && golangci-lint run ./...); done

soak: build
	INTURN_SOAK_STEPS=1000000 $(GO) test -count=1 -timeout=1h -v -run Simulation ./lanes/gateway
	INTURN_SOAK_KILLS=1000 $(WITH_BINARY) $(GO) test -count=1 -timeout=2h -v -run Kill ./harness/e2e
	INTURN_SOAK_DAMAGE=2000 $(WITH_BINARY) $(GO) test -count=1 -timeout=1h -run DamageToAny ./harness/e2e
	INTURN_SOAK_ROUNDS=100 $(WITH_BINARY) $(GO) test -count=1 -timeout=2h -v -run Faults ./harness/cluster

bench: build
	$(WITH_BINARY) $(GO) test -p=1 -timeout=1h -run='^$$' -bench=. -benchtime=500ms ./...

# Side by side with other gateways and MCP proxies. Each folder's README says what it needs.
compare: build
	$(WITH_BINARY) harness/peerbench/run.sh -runs 3 inturn restate postgres
	$(WITH_BINARY) harness/mcpbench/run.sh -runs 3 -duration 3s inturn direct hoop supergateway mcp-proxy

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=inturn-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o dist/$$name/inturn ./cmd/inturn; \
		cp -R LICENSE README.md CHANGELOG.md docs dist/$$name/; \
		CGO_ENABLED=0 GOOS=$${platform%/*} $(GO) list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}' ./cmd/inturn | sort -u | \
			xargs -I{} find {} -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | \
			xargs tail -n +1 $$($(GO) env GOROOT)/LICENSE | sed "s|$$($(GO) env GOMODCACHE)/||; s|$$($(GO) env GOROOT)|go|" > dist/$$name/THIRD_PARTY_LICENSES; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist
