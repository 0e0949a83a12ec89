PENSTOCK_TOOLS ?= $(HOME)/.cache/penstock
CARGO_TARGET_DIR ?= target
PENSTOCK_BINARY ?= $(abspath $(CARGO_TARGET_DIR))/debug/penstock
RELEASE_BINARY := $(abspath $(CARGO_TARGET_DIR))/release/penstock
export PENSTOCK_TOOLS PENSTOCK_BINARY
VENV := $(PENSTOCK_TOOLS)/venv/bin
LINTS := $(PENSTOCK_TOOLS)/lints/bin

.PHONY: help setup demo lint test dist chaos fuzz memory bench toolchain checks compile

help:
	@echo 'make demo    two private MariaDB servers, a simulated Oracle, busy samples, and the console'
	@echo 'make test    every check and test'
	@echo 'make lint    the checks alone'
	@echo 'make dist    a release build, packed in dist/'
	@echo 'make chaos   the long fault suite'
	@echo 'make fuzz    the long fuzzing run'
	@echo 'make memory  measure the peak memory under large loads'
	@echo 'make bench   measure the speed beside dump tools and replicas'
	@echo 'make setup   only install what is missing, as the others do first'

# Whatever compiles waits for this, and for no other installation.
toolchain:
	@scripts/setup build

setup: toolchain
	@scripts/setup

# `exec`, so that Ctrl-C leaves make waiting for the demo to stop its servers.
demo:
	@scripts/setup demo
	cargo build --locked
	@exec "$(VENV)/python" -m devtools.demo $(DEMO_FLAGS)

# Clippy runs as the compiler of the project's crates: for the server, the tests and the browser's side.
CARGO_WITH_CLIPPY := RUSTC_WORKSPACE_WRAPPER="$(CURDIR)/scripts/clippy-rustc" cargo

# The test tools are installed while the compiler works.
lint:
	@$(MAKE) --no-print-directory --jobs 2 checks compile

checks: setup
	cargo fmt --all --check
	"$(VENV)/ruff" check
	"$(VENV)/ruff" format --check
	"$(VENV)/mypy"
	shellcheck scripts/* .ci/run
	"$(LINTS)/cargo-machete"
	"$(LINTS)/cargo-deny" --locked check --hide-inclusion-graph licenses bans sources

# With --all-targets the binary shares its dependencies' features with the tests, so nothing is compiled twice.
compile: toolchain
	MAKEFLAGS= $(CARGO_WITH_CLIPPY) build --locked --workspace --all-targets

test: lint
	$(CARGO_WITH_CLIPPY) test --locked --workspace --all-targets
	"$(VENV)/pytest" --numprocesses 5 --dist worksteal

dist:
	@scripts/setup dist
	cargo build --locked --release --package penstock
	scripts/dist "$(RELEASE_BINARY)"

# Eight runs of 45 faults for each of three sources and both consistencies.
CHAOS_RUNS ?= 8
chaos: setup compile
	PENSTOCK_CHAOS_RUNS=$(CHAOS_RUNS) "$(VENV)/pytest" --numprocesses 3 tests/chaos

FUZZ_ROUNDS ?= 50000
fuzz: compile
	PENSTOCK_FUZZ_ROUNDS=$(FUZZ_ROUNDS) $(CARGO_WITH_CLIPPY) test --locked --workspace --all-targets -- panics

memory: setup
	cargo build --locked --release
	PENSTOCK_BINARY="$(RELEASE_BINARY)" "$(VENV)/python" -m devtools.memory

bench:
	@scripts/setup bench
	cargo build --locked --release --package penstock --package penstock-control --bins --examples
	PENSTOCK_BINARY="$(RELEASE_BINARY)" "$(VENV)/python" -m devtools.bench $(BENCH_FLAGS)
