#!/usr/bin/env bash
# Builds the wheel, installs it in a clean environment outside the checkout, and runs ruff, mypy
# and pytest. Then it installs the last commit from a git URL.
#
# The tests use the command that WDRO_BIN names; without that, it is built here.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
config=$root/python/pyproject.toml
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR PIP_DISABLE_PIP_VERSION_CHECK=1
if [[ -z ${WDRO_BIN:-} ]]; then
    cargo build --quiet --locked --manifest-path "$root/Cargo.toml" --bin wdro
    WDRO_BIN=$CARGO_TARGET_DIR/debug/wdro
fi
WDRO_BIN=$(realpath "$(command -v "$WDRO_BIN")")
export WDRO_BIN

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv venv
PATH=$work/venv/bin:$PATH
unset PYTHONPATH

echo "== the wheel"
pip wheel --quiet --no-deps --wheel-dir wheels "$root/python"
wheel=$(ls wheels/wdro-*-abi3-*.whl)
pip install --quiet "${wheel}[test]"
pytest --quiet -p no:cacheprovider "$root/python/tests"

echo "== pip install from a git URL"
pip uninstall --quiet --yes wdro
# A setting of its own builds sooner, and keeps cargo from taking this build for the checkout's.
MATURIN_PEP517_ARGS="--config profile.release.package.wdro.opt-level=1" pip install --quiet \
    --no-cache-dir "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=python"
pytest --quiet -p no:cacheprovider "$root/python/tests/test_docs.py"

echo "== ruff and mypy"
python -m mypy.stubtest --mypy-config-file "$config" wdro._core
cd "$root"
ruff check --no-cache --config "$config" python benches
ruff format --no-cache --config "$config" --check python benches
mypy --cache-dir "$work/.mypy_cache" --config-file "$config" python/wdro benches
