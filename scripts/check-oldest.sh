#!/bin/sh
# Runs the tests of reading, statistics and the command on the oldest versions that are allowed.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python - >"$work/oldest.txt" <<'END'
import pathlib, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text("utf-8"))["project"]
print("\n".join(needed.replace(">=", "==") for needed in project["dependencies"]))
END
.venv/bin/python -m venv "$work/env"
"$work/env/bin/pip" install --quiet --only-binary :all: -r "$work/oldest.txt" \
    hypothesis openpyxl playwright polars pytest scikit-learn
"$work/env/bin/pip" install --quiet --no-deps -e .
# Old libraries warn about each other's newer versions, so here a deprecation is no error.
"$work/env/bin/python" -m pytest -q -W ignore::DeprecationWarning \
    tests/test_against_sklearn.py tests/test_bad_input.py tests/test_blocks.py tests/test_cases.py \
    tests/test_command.py tests/test_formats.py tests/test_layouts.py tests/test_stored_formats.py
