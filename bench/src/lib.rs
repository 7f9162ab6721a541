//! Workload generators and benchmarks.
