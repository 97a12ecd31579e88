"""A model on this machine, run by llama.cpp in a child process.

The daemon imports `auto`, `model` and `messages`. The rest runs in the child, which starts in `host`: a download can
then be killed, a crash costs one call, and the heavy libraries stay out of the daemon.
"""
