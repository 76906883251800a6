"""A dataset worker opens a file that is not there."""

import numpy as np
from jittor.dataset import Dataset


class Samples(Dataset):
    def __init__(self):
        super().__init__()
        self.set_attrs(total_len=8, batch_size=4, num_workers=1)

    def __getitem__(self, index):
        return np.load(f"samples/{index}.npy")


for batch in Samples():
    print(batch.shape)
