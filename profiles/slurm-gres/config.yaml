# For a site that takes GPUs only as --gres=gpu:... Put in its partitions and its kind of GPU.
# A job whose gres names a GPU uses one, though its `gpu` is 0. See docs/clusters.md.
executor: slurm
jobs: 100
local-cores: 1
retries: 2 # each with twice the memory and time
latency-wait: 60
keep-going: true
default-resources:
  slurm_partition: cpu
set-resources:
  cluster: &on_a_gpu
    gpu: 0
    gres: "'gpu:1'" # or such as 'gpu:a100:1'; Snakemake needs both pairs of quotes
    slurm_partition: gpu
  dereplicate_genomes: *on_a_gpu
  name_genomes: *on_a_gpu
  index: *on_a_gpu
  index_host: *on_a_gpu
  align: *on_a_gpu
  dereplicate: *on_a_gpu
  pick_otus: *on_a_gpu
  count_amplicons: *on_a_gpu
  classify: *on_a_gpu
  network: *on_a_gpu
