"""The sides of benchmarks/speed.py. Each runs in its own process, and the peers' in their own
environments, so they share only `protocol` and the file that `workload` writes."""
