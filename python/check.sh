#!/usr/bin/env bash
# Builds the wheel, installs it in a clean environment outside the checkout, and runs ruff, mypy
# and pytest. The tests use the command that WDRO_BIN names; without that, it is built here.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
config=$root/python/pyproject.toml
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
[[ $CARGO_TARGET_DIR = /* ]] || CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR
if [[ -z ${WDRO_BIN:-} ]]; then
    cargo build --manifest-path "$root/Cargo.toml" --bin wdro
    WDRO_BIN=$CARGO_TARGET_DIR/debug/wdro
fi
WDRO_BIN=$(command -v "$WDRO_BIN")
[[ $WDRO_BIN = /* ]] || WDRO_BIN=$PWD/$WDRO_BIN
export WDRO_BIN PYTHONDONTWRITEBYTECODE=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv venv
PATH=$work/venv/bin:$PATH

pip wheel --quiet --no-deps --wheel-dir wheels "$root/python"
wheel=$(ls wheels/wdro-*-abi3-*.whl)
pip install --quiet "${wheel}[test]"

(cd "$root" && ruff check --no-cache --config "$config" .)
(cd "$root" && ruff format --no-cache --config "$config" --check .)
mypy --config-file "$config" "$root/python/wdro"
python -m mypy.stubtest --mypy-config-file "$config" wdro._core
pytest --quiet -p no:cacheprovider "$root/python/tests"
