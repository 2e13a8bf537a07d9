"""How kernels are compiled.

Numba's cache notices changes only in a kernel's own file, so kernels never call across files.
The exceptions are `stats.vectors`, `models.algebra` and the SPLiT rules: delete the `__pycache__`
folders after editing those.
"""

import numba

# Division by zero gives NaN, as in NumPy; the check that would raise also stops vectorisation.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# A step of a kernel's innermost loop, where a call would cost more than the work.
inlined = numba.njit(error_model="numpy", forceinline=True)
# Sums may be reordered and fused, so that they vectorise. NaN and infinity keep their meaning.
summing = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
