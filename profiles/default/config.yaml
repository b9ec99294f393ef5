# Snakemake applies this profile to every run, beside any that is named with --profile.
rerun-incomplete: true
# Without software-env, which would rerun everything when the device changes.
rerun-triggers: [mtime, params, input, code]
scheduler: greedy
