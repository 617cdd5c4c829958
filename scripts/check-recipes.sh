#!/bin/sh
# Runs actionlint on each GitHub workflow in the manual.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python - "$work" <<'END'
import pathlib, sys
from tests.promises.manual import blocks
texts = [text for page in pathlib.Path("docs").glob("*.md") for _, text in blocks(page)]
for at, text in enumerate(text for text in texts if "runs-on:" in text):
    pathlib.Path(sys.argv[1], f"{at}.yml").write_text(text, "utf-8")
END
"$(sh scripts/conda-tool.sh actionlint actionlint)" "$work"/*.yml
echo "The workflows pass actionlint."
