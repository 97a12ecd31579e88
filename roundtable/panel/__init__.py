"""Holds a sitting: the dossier, the prompts and the calls to the seats."""
