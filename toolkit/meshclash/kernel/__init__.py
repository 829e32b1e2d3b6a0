"""What compiled code is made of: the decorators, vectors, SIMD lanes and threads."""
