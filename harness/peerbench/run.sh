#!/usr/bin/env bash
# Usage: run.sh [-duration 5s] [-runs 1] PEER... [WORKLOAD...]    (see README.md)
# Installs and builds what the named peers need, then runs them with only a loopback network.
set -euo pipefail

RESTATE_VERSION=1.7.12
POSTGRES_VERSION=18.6

if [[ -z ${BENCH_WORK:-} ]]; then
	BENCH_WORK=$(mktemp -d)
	chmod 755 "$BENCH_WORK" # under root, PostgreSQL runs as nobody
fi
mkdir -p "$BENCH_WORK/bin"
BENCH_WORK=$(realpath "$BENCH_WORK")
export BENCH_WORK
echo "work folder: $BENCH_WORK" >&2
here=$(dirname "$(realpath "$0")")

build() { go build -C "$here" -trimpath -ldflags='-s -w' -o "$BENCH_WORK/bin/" "./cmd/$1"; }

conda() { # folder, program, package
	[[ -x $BENCH_WORK/$1/bin/$2 ]] ||
		micromamba create -y -q -p "$BENCH_WORK/$1" --override-channels -c conda-forge "$3" >&2
}

build driver
for arg; do
	case $arg in
	restate | restate-default)
		if [[ ! -x $BENCH_WORK/restate/restate-server ]]; then
			# --ignore-scripts also keeps the package's install-time analytics from running.
			npm install --prefix "$BENCH_WORK/restate" --ignore-scripts --no-audit --no-fund \
				"@restatedev/restate-server@$RESTATE_VERSION" >&2
			ln -sf "$BENCH_WORK"/restate/node_modules/@restatedev/restate-server-linux-*/bin/restate-server \
				"$BENCH_WORK/restate/restate-server"
		fi
		build restate-service
		;;
	postgres)
		conda postgres postgres "postgresql=$POSTGRES_VERSION"
		build postgres-gateway
		;;
	floor-http)
		build floor-gateway
		;;
	inturn)
		INTURN_BIN=$(realpath -e "${INTURN_BIN:?set it to the inturn binary}")
		export INTURN_BIN
		;;
	esac
done

namespace=(--net)
((EUID == 0)) || namespace+=(--map-current-user --keep-caps)
exec unshare "${namespace[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$BENCH_WORK/bin/driver" "$@"
