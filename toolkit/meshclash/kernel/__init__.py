"""The building blocks of compiled code: decorators, vectors, SIMD lanes and threads."""
