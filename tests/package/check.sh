#!/bin/sh
# Installs the committed code outside the checkout, from a wheel and from a git URL, and runs it there.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

check() {
    echo "== From $1"
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "$2"
    for command in "init $1-workspace" "check --workspace $1-workspace" "init --manifest" demo; do
        # shellcheck disable=SC2086
        if ! env -i PATH="$PATH" HOME="$scratch" "$1/bin/relay" $command </dev/null >output 2>&1; then
            cat output
            echo "FAILED: relay $command"
            exit 1
        fi
        echo "ok: relay $command"
    done
}

"${PYTHON:-python3}" -m venv builder
git clone --quiet "$checkout" source
builder/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist ./source
rm -rf source
check wheel dist/*.whl
check git "git+file://$checkout"
