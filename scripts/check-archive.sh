#!/bin/sh
# Validates cards as PDF/A-3b with veraPDF: both languages, many classes, and each kind of picture.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python - "$work" <<'END'
import pathlib, sys
from matplotlib.figure import Figure
import reportgen

folder = pathlib.Path(sys.argv[1])
figure = Figure(figsize=(3, 2))
figure.add_subplot().imshow([[0, 1], [2, 3]])
kinds = ("png", "jpg", "svg")
for kind in kinds:
    figure.savefig(folder / f"a.{kind}")
pictures = " ".join(f"![Importance](a.{kind})" for kind in kinds)
(folder / "card.toml").write_text(f'[card]\ndevelopers = "팀"\ndescription = "{pictures}"', "utf-8")
for lang, file in (("en", "tickets/forest.csv"), ("ko", "study/splits.csv")):
    report = reportgen.evaluate(f"sample_data/{file}", config=folder / "card.toml", lang=lang)
    report.save(folder / f"{lang}.pdf", "card")
END
verapdf=$(sh scripts/conda-tool.sh verapdf verapdf)
PATH="$(dirname "$verapdf"):$PATH" "$verapdf" --flavour 3b --format text --verbose "$work"/*.pdf
