"""An index Var reaches far past the end of a table. Jittor does not check it."""

import jittor as jt

table = jt.rand(100, 64)
tokens = jt.array([3, 17, 30_000_000])
print(table[tokens].sum())
