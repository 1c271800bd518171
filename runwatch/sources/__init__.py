"""Where bytes come from: files, pipes, remote hosts, Slurm and the GPU driver."""
