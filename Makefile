# GoMLX's fast CPU kernels use Go's experimental simd package. Without it a training step is about 25 times slower.
export GOEXPERIMENT := simd
export CGO_ENABLED := 0

GOLANGCI_LINT := bin/tools/golangci-lint
WORKFLOWCHECK := bin/tools/workflowcheck
PYTHON ?= python3
# The interpreter for python/tests. The default is a virtual environment that make creates, without PyTorch and AnnData.
TEST_PYTHON ?= bin/venv/bin/python
# The interpreters into whose virtual environments test-wheel installs the wheel.
WHEEL_PYTHONS ?= $(PYTHON)
# The script in bench/ to run: compare, orchestration, halving, commands or gpu.
BENCH ?= compare
# A Python interpreter with JAX, for the JAX rows of bench/compare.py.
JAX_PYTHON ?=
COMPOSE ?= $(if $(shell command -v docker-compose),docker-compose,docker compose)
SEED ?= 1
FAULTS ?= 100

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build install dist demo test test-go test-python test-wheel chaos topology lint lint-python lint-compose crosscheck bench bin/devicecheck

build:
	go build -ldflags=-s -o bin/isosweep ./cmd/isosweep

install:
	go install -ldflags=-s ./cmd/isosweep

# Builds a wheel and an archive (binary, manual, examples, schema and shell completions) for each platform, and SHA256SUMS.
dist: build
	rm -rf dist
	set -e; version=$$(git describe --tags --always --dirty); for platform in $(PLATFORMS); do \
		name=isosweep-$$version-$$platform; mkdir -p "dist/$$name/completions" "dist/$$name/licences"; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -buildvcs=true -ldflags=-s -o "dist/$$name/isosweep" ./cmd/isosweep; \
		WHEEL_BINARY="dist/$$name/isosweep" WHEEL_PLATFORM=$$platform $(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .; \
		git archive HEAD README.md CHANGELOG.md LICENSE docs examples | tar -x -C "dist/$$name"; \
		cp ml/datasets/fashionsample/LICENSE "dist/$$name/licences/fashion-mnist"; \
		cp internal/report/html/d3/LICENSE "dist/$$name/licences/d3"; \
		bin/isosweep schema >"dist/$$name/study.schema.json"; \
		for shell in bash zsh fish; do bin/isosweep completion $$shell >"dist/$$name/completions/isosweep.$$shell"; done; \
		tar -czf "dist/$$name.tar.gz" -C dist "$$name"; rm -r "dist/$$name"; \
	done
	cd dist && shasum -a 256 *.tar.gz *.whl >SHA256SUMS

demo: build
	bin/isosweep run examples/demo.yaml

test: test-go test-python

# -v shows which tests were skipped because a server is not installed; the filter keeps those lines and the failures.
test-go: SHELL := bash
test-go:
	set -o pipefail; go test -v -timeout 20m $(TESTFLAGS) ./... | grep -Ev '^ *(=== |--- PASS)|^PASS$$|no test files'

test-python: build $(filter bin/venv/%,$(TEST_PYTHON))
	PATH="$(CURDIR)/bin:$$PATH" $(TEST_PYTHON) -m pytest $(PYTESTFLAGS)

# Builds this machine's wheel, and installs it with its dependencies in a new virtual environment of each of WHEEL_PYTHONS.
test-wheel: build $(filter bin/venv/%,$(TEST_PYTHON))
	PATH="$(CURDIR)/bin:$$PATH" WHEEL_PYTHONS="$(WHEEL_PYTHONS)" $(TEST_PYTHON) -m pytest -m wheel $(PYTESTFLAGS)

chaos:
	CI=true go test -v -count=1 -timeout=0 ./cmd/isosweep -run '^TestChaos$$' -args -seed=$(SEED) -faults=$(FAULTS)

# Runs the services of docker-compose.yml as local processes. Needs PostgreSQL's programs, minio, temporal, nc and wget on PATH.
topology: bin/tools/temporal-server
	CI=true PATH="$(CURDIR)/bin/tools:$$PATH" go test -v -count=1 -tags topology ./cmd/isosweep -run '^TestTopology_'

# Generates random secrets for docker-compose.yml, and the settings for a client on the same machine.
.env:
	@umask 077; random_hex() { od -An -N$$1 -tx1 /dev/urandom | tr -d ' \n'; }; printf '%s\n' \
		"POSTGRES_PASSWORD=$$(random_hex 16)" \
		"ISOSWEEP_STORE_ACCESS_KEY=$$(random_hex 8)" "ISOSWEEP_STORE_SECRET_KEY=$$(random_hex 16)" \
		ISOSWEEP_STORE_ENDPOINT=http://localhost:9000 ISOSWEEP_TEMPORAL_ADDRESS=localhost:7233 ISOSWEEP_TEMPORAL_UI=http://localhost:8233 >$@
	@echo "Wrote $@. Keep it: the database volume cannot be opened without its POSTGRES_PASSWORD."

lint: $(GOLANGCI_LINT) $(WORKFLOWCHECK)
	go vet ./...
	$(GOLANGCI_LINT) run
	$(WORKFLOWCHECK) -test=false ./workflows/...

lint-python:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m mypy bench scripts examples python/isosweep python/hatch_build.py

lint-compose: export POSTGRES_PASSWORD := unused
lint-compose: export ISOSWEEP_STORE_ACCESS_KEY := unused
lint-compose: export ISOSWEEP_STORE_SECRET_KEY := unused
lint-compose:
	$(COMPOSE) config --quiet
	$(COMPOSE) --profile gpu config --quiet

crosscheck: build
	$(PYTHON) scripts/crosscheck.py $(CHECKS)

bench: build
	$(PYTHON) bench/$(BENCH).py $(if $(filter compare,$(BENCH)),$(JAX_PYTHON:%=--jax-python=%)) $(BENCHFLAGS)

# The stamp is written last, so that an interrupted installation is repeated.
bin/venv/bin/python: bin/venv/installed ;
bin/venv/installed: pyproject.toml
	$(PYTHON) -m venv bin/venv
	bin/venv/bin/python -m pip install --quiet --editable '.[test]'
	touch $@

bin/devicecheck:
	go test -c -ldflags=-s -o $@ ./ml/internal/devicecheck

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin/tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

$(WORKFLOWCHECK):
	GOBIN="$(CURDIR)/bin/tools" go install go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0

# Builds Temporal's binaries at the versions in go.mod. The modules that only they need are added to a copy of go.mod.
bin/tools/temporal-server: go.mod
	mkdir -p bin/tools && cp go.mod bin/tools/temporal.mod && cp go.sum bin/tools/temporal.sum
	go build -modfile=bin/tools/temporal.mod -mod=mod -ldflags=-s -o bin/tools/temporal-sql-tool go.temporal.io/server/cmd/tools/sql
	go build -modfile=bin/tools/temporal.mod -mod=mod -ldflags=-s -o bin/tools/ui-server github.com/temporalio/ui-server/v2/cmd/server
	go build -modfile=bin/tools/temporal.mod -mod=mod -ldflags=-s -o $@ go.temporal.io/server/cmd/server
