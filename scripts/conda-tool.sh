#!/bin/sh
# Prints the path of a program: conda-tool.sh PROGRAM PACKAGE. One on the PATH is used as it is.
set -eu
command -v "$1" >/dev/null && "$1" --version >/dev/null 2>&1 && exec sh -c "command -v $1"
home="$(pwd)/.venv/tools/$1"
if [ ! -x "$home/bin/$1" ]; then
    command -v micromamba >/dev/null || { echo "Install $1, or micromamba to fetch it." >&2; exit 1; }
    micromamba create --quiet --yes --prefix "$home" --channel conda-forge "$2" >&2
fi
echo "$home/bin/$1"
