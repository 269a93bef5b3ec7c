#!/usr/bin/env bash
# Usage: with-node.sh <version> <command>...
# Runs a command with JUNE_NODE_<major> set to a folder that has that Node, from conda-forge.
# If the variable is set already, the command gets that folder instead.
set -euo pipefail

version=$1
variable=JUNE_NODE_${version%%.*}
shift
if [[ -n "${!variable:-}" ]]; then exec "$@"; fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/june/node-$version
if [[ ! -x $cache/bin/node ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "These tests need Node $version. Install micromamba, or set $variable to the folder that has it." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$cache" --channel conda-forge "nodejs=$version" >/dev/null
fi

exec env "$variable=$cache/bin" "$@"
