# With no input named, the workflow runs its demo. docs/configuration.md lists every key.
# Relative paths start at the folder in which Snakemake runs.

study: shotgun # or amplicon
samples: # the sample sheet, such as config/samples.tsv

# Where to start. A shotgun study takes one of the first three; amplicons need none.
genes: []
contigs: []
catalogue:
table: # an abundance table, for a network alone

out: results
until: report # or catalogue, index, abundance, network
device: auto # or gpu, cpu

cluster:
  identity: 0.95
  coverage: 0.9

amplicon:
  primers: [] # forward and reverse

network:
  alpha: 0.01
  covariates: [] # metadata columns to regress out
