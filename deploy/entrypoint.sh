#!/bin/sh
# The image's `relay` command: it first loads the secrets that `relay init` saved in the workspace.
set -ae
if [ -f .env ]; then
    eval "$(tr -d '\r' < .env)"
fi
exec /opt/relay/bin/relay "$@"
