"""The code behind tools/gpu-check. It needs only Python's standard library."""
