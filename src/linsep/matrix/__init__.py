"""The layouts of a data matrix, their compiled kernels, row blocks and the thread pool."""
