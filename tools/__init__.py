"""Benchmarks, long checks, fuzzers, and the scripts that make parts of the manual. See CONTRIBUTING.md."""
