# Your site's partitions, by their names in `sinfo`. A job that asks for a GPU goes to one with
# max_gpu; any other job goes to one without.
partitions:
  cpu:
    max_nodes: 1
  gpu:
    max_nodes: 1
    max_gpu: 1
