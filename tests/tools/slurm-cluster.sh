#!/bin/sh
# Usage: slurm-cluster.sh COMMAND...
#
# Runs a command against a throwaway Slurm cluster of one node. The cluster has its own network and
# host name, so it can neither reach nor be reached by a real one. It needs root, and on Debian the
# packages slurmctld, slurmd, slurm-client, munge and iproute2.
set -eu

if [ "${1:-}" != --isolated ]; then
    exec unshare --net --uts "$0" --isolated "$@"
fi
shift
if [ "$(readlink /proc/self/ns/net)" = "$(readlink "/proc/$PPID/ns/net")" ]; then
    echo "--isolated is for this script's own use" >&2
    exit 2
fi

home=$(mktemp -d)
daemons=
stop() {
    for daemon in $daemons; do
        kill "$daemon" 2>/dev/null && wait "$daemon" || true
    done
    rm -rf "$home"
}
trap stop EXIT
trap 'exit 1' INT TERM

start() {
    "$@" >>"$home/log" 2>&1 &
    daemons="$! $daemons"
}

await() {
    tries=0
    until "$@" >/dev/null 2>&1; do
        tries=$((tries + 1))
        if [ "$tries" -gt 120 ]; then
            echo "the cluster did not start:" >&2
            cat "$home/log" >&2
            exit 2
        fi
        sleep 0.5
    done
}

is_idle() {
    [ "$(sinfo --noheader --format=%t)" = idle ]
}

hostname localhost
ip link set lo up
# Slurm looks names up with AI_ADDRCONFIG, which finds nothing while loopback is the only address.
ip link add near type veth peer name far
ip address add 198.51.100.1/32 dev near

export SLURM_CONF="$home/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=groundswell
SlurmctldHost=localhost
NodeName=localhost CPUs=1
PartitionName=all Nodes=ALL Default=YES
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home
SlurmdSpoolDir=$home
SlurmctldPidFile=$home/controller.pid
SlurmdPidFile=$home/node.pid
END

mungekey --create --keyfile="$home/munge.key"
start munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
await munge --no-input --socket="$home/munge.socket"
start slurmctld -D
start slurmd -D
await is_idle

timeout 300 "$@"
