"""The cases of limits.py, by feature. Each says whether a server takes an input of some size."""
