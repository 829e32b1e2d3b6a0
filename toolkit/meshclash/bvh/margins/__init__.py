"""The error margins of the BVH's filters, each beside its forward error analysis.

A filter is a quick float32 test that may discard a candidate only if exact arithmetic would too.
Its margin is a bound on its rounding error. `tests/bvh/margins/` checks each against rationals.

The analyses follow Higham, "Accuracy and Stability of Numerical Algorithms", chapter 3:

- u = 2^-24 (`layout.F32_ROUNDOFF`) and eps = 2^-53 (`predicates.EPSILON`) are the unit roundoffs
  of float32 and float64. One rounding changes x by at most u |x|. If |x| <= 2^k, it also changes x
  by at most 2^k u / 2, so a local coordinate, which is within [-1, 1], is stored to within u / 2.
- n roundings in a row give a relative error of at most gamma_n = n u / (1 - n u). A dot product of
  n terms is off by at most gamma_n times the sum of its terms' magnitudes.
- Errors are counted to first order, so gamma_n is written n u. Each margin is larger than its
  count, which covers the terms in u^2 and the rounding of the margin itself.
- `multiply_add` rounds once on a CPU with fused multiply-add (FMA) and twice on others. It is
  always counted as twice. The compiler fuses and reorders nothing else.
- Rounding is monotonic: a <= b implies fl(a) <= fl(b). So the last rounding before a comparison
  cannot turn `<=` into `>`, if both sides are rounded to the same format.
- Underflow is gradual, and adds at most 2^-150 to a float32 result. An analysis mentions it only
  where the margin can be that small.
- |x| is the largest magnitude in a vector, and |A| is a matrix's largest sum of magnitudes in a row
  (the infinity norms), unless an analysis says otherwise.
"""
