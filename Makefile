PYTHON ?= python3
SUPPORTED := 3.11 3.12 3.13 3.14
NEWEST := $(lastword $(SUPPORTED))
BIN := .venv/bin
FRAUD := sample_data/fraud
RELEASES := sample_data/releases
STUDY := sample_data/study

# Without cached bytecode, every process that a test starts would compile reportgen again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint wheel-check newest-check platforms-check recipes-check archive-check oldest-check benchmark

demo: .venv/.installed
	@sh scripts/system-packages.sh pdf || true
	$(BIN)/reportgen report $(FRAUD)/always_normal.csv $(FRAUD)/timid_logistic.csv \
		$(FRAUD)/boosted_trees.csv --slice region -o report/fraud
	$(BIN)/reportgen report sample_data/tickets/forest.csv -o report/tickets
	$(BIN)/reportgen report sample_data/payments/year.csv --discover --time date \
		--sensitive age:30,60 --mistakes 50 -o report/payments
	$(BIN)/reportgen report --dataset external=$(STUDY)/external.csv \
		--dataset internal=$(STUDY)/cross_validation.csv -o report/study
	$(BIN)/reportgen report sample_data/review/reviewed.csv -o report/reviewed
	$(BIN)/reportgen report sample_data/review/judged.csv --proxy judge -o report/judged
	$(BIN)/reportgen card $(RELEASES)/v2.csv --config $(RELEASES)/reportgen.toml -o report/card
	$(BIN)/reportgen notes $(RELEASES)/v2.csv --baseline $(RELEASES)/v1.csv --slice channel -o report/notes
	$(BIN)/reportgen zoo sample_data/zoo -o report/zoo
	$(BIN)/reportgen zoo sample_data/seeds --models "{model}/{dataset}_seed{run}.csv" \
		--facts sample_data/seeds/facts.csv -o report/seeds
	$(BIN)/reportgen render report/fraud/report.json --lang ko -o report/korean
	@cp sample_data/demo.html report/index.html
	@printf '\nOpen report/index.html, which links to every sample.\n'

test: .venv/.dev-installed
	@sh scripts/system-packages.sh pdf browser
	$(BIN)/pytest -n auto --dist worksteal -m 'not slow'

test-slow: .venv/.dev-installed
	@sh scripts/system-packages.sh pdf browser
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

wheel-check: .venv/.dev-installed
	sh scripts/check-wheel.sh $(BIN)/python

newest-check: .venv/.dev-installed
	python=$$(sh scripts/conda-tool.sh python$(NEWEST) python=$(NEWEST)) && sh scripts/check-wheel.sh "$$python"

platforms-check: .venv/.dev-installed
	sh scripts/check-platforms.sh $(SUPPORTED)

recipes-check: .venv/.dev-installed
	sh scripts/check-recipes.sh

archive-check: .venv/.dev-installed
	@sh scripts/system-packages.sh pdf
	sh scripts/check-archive.sh

oldest-check: .venv/.dev-installed
	sh scripts/check-oldest.sh

benchmark: .venv/.dev-installed
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reportgen needs Python 3.11 or newer. Name one: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { echo "On Debian and Ubuntu, first: sudo apt-get install python3-venv"; exit 1; }

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e .
	@touch $@

.venv/.dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e '.[dev]'
	@touch $@ .venv/.installed
