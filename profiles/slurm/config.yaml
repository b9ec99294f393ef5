# Name your site's partitions in partitions.yaml. See docs/clusters.md.
executor: slurm
slurm-partition-config: partitions.yaml
jobs: 100
local-cores: 1
retries: 2 # each with twice the memory and time
latency-wait: 60
keep-going: true
# default-resources:
#   slurm_account: my_account
