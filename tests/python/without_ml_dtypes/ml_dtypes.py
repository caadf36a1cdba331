"""First on PYTHONPATH, it hides the real package."""

raise ModuleNotFoundError(name=__name__)
