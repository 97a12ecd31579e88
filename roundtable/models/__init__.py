"""One small interface to language models, and its providers."""
