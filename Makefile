# make test PACKAGES=./store/... ARGS='-run Reap -v'
PACKAGES ?= ./...
ARGS ?=

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -o legion ./cmd/legion

test:
	sh scripts/install-postgres
	go run ./internal/pgtest/withdb go test -race $(ARGS) $(PACKAGES)

lint:
	sh scripts/lint $(ARGS) $(PACKAGES)
