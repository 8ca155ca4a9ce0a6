#!/bin/sh
# Starts claudechic in an empty folder, with its analytics off.
app=$(cd "$(dirname "$0")" && pwd)/venv/bin/claudechic
echo 'analytics: {enabled: false}' >"$HOME/.claude/.claudechic.yaml"
mkdir "$HOME/work" && cd "$HOME/work" && exec "$app"
