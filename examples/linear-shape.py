"""A Linear layer that expects 128 features is given 256."""

import jittor as jt
from jittor import nn

model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(128, 10))
images = jt.rand(32, 784)
print(model(images).shape)
