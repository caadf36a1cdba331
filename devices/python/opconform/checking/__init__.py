"""`opconform.check`: judges a Python function, which runs in a worker like any device."""
