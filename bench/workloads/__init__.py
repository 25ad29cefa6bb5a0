"""One module for each group of workloads; `--only MODULE` runs it."""
