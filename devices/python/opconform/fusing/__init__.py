"""Turns a PyTorch function into the spec of a fused op."""
