#!/bin/sh
# The image's `relay` command: it first loads the secrets that `relay init` saved in the workspace.
set -ae
# Before entering a clone, where anyone who can push could put a .env.
if [ -f .env ]; then
    eval "$(tr -d '\r' < .env)"
fi
set +a
# A replica works in a folder below the volume's top, which root may own: git would refuse that as a repository.
if [ -n "${RELAY_CLONE_FROM:-}" ]; then
    if [ ! -d clone ]; then
        rm -rf clone.partial
        mkdir -m 700 clone.partial
        GIT_TERMINAL_PROMPT=0 git clone --quiet -- "$RELAY_CLONE_FROM" clone.partial
        if [ ! -f clone.partial/relay.toml ]; then
            echo "RELAY_CLONE_FROM has no relay.toml on its default branch. Push the workspace there." >&2
            exit 1
        fi
        mv clone.partial clone
    fi
    cd ./clone
fi
exec /opt/relay/bin/relay "$@"
