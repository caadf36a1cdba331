"""Writes a script that shows a framework's failure without opconform."""
