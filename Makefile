# make test PACKAGES=./store/... ARGS='-run Reap -v'
PACKAGES ?= ./...
ARGS ?=

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -o legion ./cmd/legion

test:
	sh scripts/install-postgres
	sh scripts/install-chromium
	PACKAGES='$(PACKAGES)' sh scripts/test $(ARGS)

lint:
	sh scripts/lint $(ARGS) $(PACKAGES)

# make bench ARGS='-parts steps -contenders legion,dbos -concurrency 64'; ARGS=-h lists the flags.
.PHONY: bench
bench:
	@sh scripts/install-postgres >&2
	@go run -C bench . $(ARGS)

# 1,500 kills in all, and a deploy under 200 conversations; ARGS='-seed 2' picks other faults.
.PHONY: soak simulate
soak:
	sh scripts/install-postgres
	go test -count=1 -timeout 2h -v -run '^TestSoak$$|^TestManyConversations' ./test/integration \
		-kills 500 -conversations 200 $(ARGS)

simulate:
	go test -count=1 -timeout 2h -v ./test/simulation -seeds 8 -every 1 $(ARGS)

# make dist PLATFORMS='linux/amd64 darwin/arm64'; all six by default.
.PHONY: dist
dist:
	PLATFORMS='$(PLATFORMS)' sh scripts/dist
