"""What the Snakefile and its scripts need: the config, the plan of a run, and a job's setting."""
