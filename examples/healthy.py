"""Fit a line. Nothing goes wrong."""

import jittor as jt
from jittor import nn

jt.set_global_seed(0)
x = jt.rand(64, 1)
y = 3 * x + 1
model = nn.Linear(1, 1)
optimizer = nn.SGD(model.parameters(), lr=0.5)
for step in range(50):
    loss = nn.mse_loss(model(x), y)
    optimizer.step(loss)
    if step % 10 == 0:
        print(f"step {step} loss {loss.item():.4f}")
