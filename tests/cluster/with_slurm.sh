#!/usr/bin/env bash
# Run a command beside a one-node SLURM cluster, with this checkout mounted read-only.
# Needs root, and Debian's slurm-wlm, munge and iproute2. Everything happens in namespaces of its
# own: only loopback exists, this machine's SLURM settings stay as they are, and no daemon is left.
set -euo pipefail

if [ "$$" -ne 1 ]; then
  for program in unshare ip munged slurmctld slurmd sbatch; do
    command -v $program >/dev/null || {
      echo "$program is missing. As root: apt-get install slurm-wlm munge iproute2" >&2
      exit 1
    }
  done
  exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
mkdir "$scratch"/{etc,munge,state,spool,home}

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # names do not resolve with 127.0.0.1 alone

echo CgroupPlugin=cgroup/v1 >"$scratch/etc/cgroup.conf"
cat >"$scratch/etc/slurm.conf" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$scratch/munge/socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/controller.pid
SlurmdPidFile=$scratch/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
AccountingStorageType=accounting_storage/none
MinJobAge=3600
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=localhost Default=YES State=UP
END
mount --bind "$scratch/etc" /etc/slurm # Snakemake's plugin drops SLURM_CONF
unset SLURM_CONF

mungekey --create --keyfile "$scratch/munge/key"
munged --key-file "$scratch/munge/key" --socket "$scratch/munge/socket" \
  --pid-file "$scratch/munge/pid" --log-file "$scratch/munge/log" --seed-file "$scratch/munge/seed"
slurmctld
slurmd -N localhost
timeout 60 bash -c 'until sinfo --noheader --format %t | grep --quiet idle; do sleep 1; done'

mount --bind -o ro "$PWD" "$PWD"
cd "$PWD"
HOME=$scratch/home XDG_CACHE_HOME=$scratch/home CORRNET_TEST_CLUSTER=1 "$@"
