"""Two masks are combined with `&` after they became floats, so the kernel does not compile."""

import jittor as jt

scores = jt.array([0.2, 0.6, 0.9])
above = (scores > 0.5).float32()
below = (scores < 0.8).float32()
print(above & below)
