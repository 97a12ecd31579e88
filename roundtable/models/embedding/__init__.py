"""Text as vectors, from a small model run by ONNX Runtime.

The daemon imports `embedder`, and `encoder` once it has a model. Downloading and converting happen in a child process,
which starts in `fetching`: it can be killed, and its memory is given back.
"""
