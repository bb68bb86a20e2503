#!/usr/bin/env bash
# A throw-away PostgreSQL and PgBouncer on loopback, in a temporary folder, for tests and benchmarks.
#
#   postgres.sh run [--durable] COMMAND...   starts them, runs the command, then stops and removes them
#   postgres.sh restart fast|immediate       from inside that command: restarts PostgreSQL
#
# The command finds their URLs in TASKWELL_TEST_POSTGRES and TASKWELL_TEST_PGBOUNCER. Without --durable,
# commits are not synced. PG_BIN names the folder of the server's programs.
set -euo pipefail

bin=${PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1 | xargs dirname)}
[[ -x $bin/initdb ]] || bin=$(pg_config --bindir)
PATH=$PATH:/usr/sbin

# Neither server runs as root.
as_owner() {
  if ((EUID == 0)); then
    (cd "$folder" && setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@")
  else
    "$@"
  fi
}

control() { as_owner "$bin/pg_ctl" --silent --wait --timeout 300 -D "$folder/data" -l "$folder/log" "$@"; }

start_postgres() {
  echo "port = $1" >>"$folder/data/postgresql.conf"
  control start 2>/dev/null
}

start_pgbouncer() {
  echo "\"postgres\" \"$password\"" >"$folder/users"
  cat >"$folder/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=$postgres_port
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $1
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $folder/users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 1
logfile = $folder/pgbouncer.log
pidfile = $folder/pgbouncer.pid
END
  rm -f "$folder/pgbouncer.log"
  as_owner pgbouncer --daemon --quiet "$folder/pgbouncer.ini"
  until grep -qsE 'process up|FATAL' "$folder/pgbouncer.log"; do sleep 0.05; done
  grep -q 'process up' "$folder/pgbouncer.log"
}

# Prints the port on which the function $1 could start its server. These are below those that clients get.
on_a_free_port() {
  local port
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 12000))
    if "$1" $port >&2; then
      echo $port
      return
    fi
  done
  tail "$folder"/*log >&2
  return 1
}

clean_up() {
  [[ ! -s $folder/pgbouncer.pid ]] || kill -KILL "$(<"$folder/pgbouncer.pid")" || true
  [[ ! -e $folder/data/postmaster.pid ]] || control stop --mode immediate || true
  rm -rf "$folder"
}

case ${1:-} in
  run)
    shift
    command -v pgbouncer >/dev/null || { echo "pgbouncer is not installed" >&2 && exit 1; }
    folder=$(mktemp -d -t taskwell-postgres.XXXXXX)
    trap clean_up EXIT
    ((EUID != 0)) || chown nobody "$folder"
    password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
    echo "$password" >"$folder/password"
    as_owner "$bin/initdb" -D "$folder/data" -U postgres --pwfile "$folder/password" -A scram-sha-256 \
      -E UTF8 --no-locale --no-sync >/dev/null
    printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" >>"$folder/data/postgresql.conf"
    if [[ $1 == --durable ]]; then shift; else echo "fsync = off" >>"$folder/data/postgresql.conf"; fi
    postgres_port=$(on_a_free_port start_postgres)
    pgbouncer_port=$(on_a_free_port start_pgbouncer)
    export TASKWELL_TEST_SERVER=$folder
    export TASKWELL_TEST_POSTGRES=postgres://postgres:$password@127.0.0.1:$postgres_port/postgres
    export TASKWELL_TEST_PGBOUNCER=postgres://postgres:$password@127.0.0.1:$pgbouncer_port/postgres
    "$@"
    ;;
  restart)
    folder=$TASKWELL_TEST_SERVER
    control restart --mode "$2"
    ;;
  *)
    sed -n '2,8s/^# \?//p' "$0" >&2
    exit 2
    ;;
esac
