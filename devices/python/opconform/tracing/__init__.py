"""Records the calls of a model as a workload."""
