"""The parts of benchmarks/truth.py."""
