"""The rules of a sitting, as functions of values: no I/O, clock or randomness."""
