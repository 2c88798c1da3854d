"""Benchmarks against the fastest peers. `python -m bench --help` lists the options."""
