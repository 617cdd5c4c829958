#!/bin/sh
# Installs what pip cannot, where it is missing: "pdf" (Pango and fonts) and "browser" (for tests).
# Where that would need a password, it prints the one line to run and fails.
set -eu

missing=""
need() { missing="$missing $*"; }
has() { command -v "$1" >/dev/null 2>&1; }
has_browser() { has chromium || has chromium-browser || has google-chrome; }
has_pango() { .venv/bin/python -c 'import weasyprint' >/dev/null 2>&1; }

for part in "$@"; do
    if [ "$part" = browser ]; then
        has_browser || need chromium
    elif has apt-get; then
        for package in libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation fonts-noto-cjk; do
            dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || need "$package"
        done
    elif ! has_pango; then
        if has brew; then need weasyprint; else need pango; fi
    fi
done
[ -n "$missing" ] || exit 0

if has apt-get; then
    install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends$missing"
elif has brew; then
    exec sh -c "brew install$missing"
elif has dnf; then
    install="dnf install -y$missing"
else
    echo "Install these with your system's package manager:$missing" >&2
    exit 1
fi

echo "Installing:$missing"
if [ "$(id -u)" = 0 ]; then
    sh -c "$install" >/dev/null
elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install" >/dev/null
else
    echo "That needs a password. Run: sudo sh -c '$install'" >&2
    exit 1
fi
