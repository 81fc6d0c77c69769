"""What kernels are built from: the compiler's cache, vectors, aligned arrays and randomness."""
