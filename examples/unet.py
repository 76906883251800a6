"""A small U-Net whose decoder forgets the channels that the skip connection adds."""

import jittor as jt
from jittor import nn


class Block(nn.Module):
    def __init__(self, cin, cout):
        super().__init__()
        self.conv = nn.Conv2d(cin, cout, 3, padding=1)

    def execute(self, x):
        return nn.relu(self.conv(x))


class Up(nn.Module):
    def __init__(self, cin, cout):
        super().__init__()
        self.upsample = nn.Upsample(scale_factor=2)
        self.fuse = Block(cin, cout)

    def execute(self, x, skip):
        x = self.upsample(x)
        return self.fuse(jt.concat([x, skip], dim=1))


class UNet(nn.Module):
    def __init__(self, base, classes):
        super().__init__()
        self.down1 = Block(3, base)
        self.pool = nn.MaxPool2d(2)
        self.down2 = Block(base, base * 2)
        self.up1 = Up(base * 2, base)
        self.head = nn.Conv2d(base, classes, 1)

    def execute(self, x):
        skip = self.down1(x)
        x = self.down2(self.pool(skip))
        return self.head(self.up1(x, skip))


model = UNet(base=8, classes=4)
print(model(jt.rand(2, 3, 16, 16)).shape)
