"""Penstock beside the databases' own tools. The method is in docs/performance.md."""
