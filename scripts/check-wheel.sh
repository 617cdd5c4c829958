#!/bin/sh
# Builds a wheel by way of the sdist, and runs the main job from it, away from the checkout.
# The argument is the Python to run it on.
set -eu
root=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python -m build --outdir "$work/dist" >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
"$1" -m venv "$work/env"
cd "$work"
env/bin/pip install --quiet dist/*.whl
env/bin/reportgen report "$root"/sample_data/fraud/*.csv -f html,pdf,md,json >verdict.txt
grep -q "finds 0 of 100" verdict.txt
for suffix in html pdf md json; do test -s "report/report.$suffix"; done
env/bin/reportgen zoo "$root/sample_data/zoo" -f html -o site >/dev/null
echo "The wheel runs the main job on $(env/bin/python --version)."
