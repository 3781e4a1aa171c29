#!/bin/sh
# Starts Redis with EVALQ_REDIS_PASSWORD, else with the password that it had, else with a new random one.
set -eu

file=/run/evalq/redis-password
password=${EVALQ_REDIS_PASSWORD:-$(cat "$file" 2>/dev/null || true)}
[ -n "$password" ] || password=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')

case $password in
  *[!A-Za-z0-9._~-]*)
    echo 'EVALQ_REDIS_PASSWORD goes into a URL: use only letters, digits and . _ ~ -' >&2
    exit 2
    ;;
esac
echo "$password" >"$file.new"
mv "$file.new" "$file"

# The spend ledger lives here: no write may be lost, and no key evicted. On stdin, to keep the password out of `ps`.
exec redis-server - <<CONFIG
requirepass $password
dir /data
appendonly yes
appendfsync always
maxmemory-policy noeviction
save ""
CONFIG
