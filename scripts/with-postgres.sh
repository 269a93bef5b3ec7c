#!/usr/bin/env bash
# Runs a command with JUNE_TEST_POSTGRES_URL set to a throwaway Postgres server on loopback.
# JUNE_TEST_POSTGRES_RESTART is then a command that crashes the server and starts it again.
# If the URL is set already, the command gets that server instead.
set -euo pipefail

if [[ -n "${JUNE_TEST_POSTGRES_URL:-}" ]]; then exec "$@"; fi

find_programs() {
  local initdb
  initdb=$(ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1) ||
    initdb=$(command -v initdb) || return 1
  dirname "$initdb"
}

if ! programs=$(find_programs); then
  if [[ $EUID -ne 0 ]] || ! command -v apt-get >/dev/null; then
    echo "These tests need Postgres. Install it, or set JUNE_TEST_POSTGRES_URL." >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql >/dev/null
  programs=$(find_programs)
fi

folder=$(mktemp -d "${TMPDIR:-/tmp}/june-postgres.XXXXXX")
as_owner=()
# Postgres refuses to run as root.
if [[ $EUID -eq 0 ]]; then
  chown postgres "$folder"
  as_owner=(runuser -u postgres --)
fi
postgres() { (cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$programs/$1" -D "$folder/data" "${@:2}"); }

stop() {
  postgres pg_ctl stop --mode=immediate >/dev/null 2>&1 || true
  rm -rf "$folder"
}
trap stop EXIT

port=$("$(dirname "$0")/free-port")

postgres initdb --username=june --auth=trust --encoding=UTF8 --no-locale --no-sync >/dev/null
postgres pg_ctl start --wait --log="$folder/log" \
  -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories=''" >/dev/null ||
  { cat "$folder/log" >&2; exit 1; }

restart=$(printf '%q ' ${as_owner[@]+"${as_owner[@]}"} "$programs/pg_ctl" -D "$folder/data" \
  restart --mode=immediate --wait --log="$folder/log")

JUNE_TEST_POSTGRES_URL="postgres://june@127.0.0.1:$port/postgres" \
  JUNE_TEST_POSTGRES_RESTART="cd / && $restart" "$@"
