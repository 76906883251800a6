from jittor import Module, Var


class Linear(Module):
    def __init__(self, in_features, out_features, bias=True):
        self.in_features, self.out_features = in_features, out_features
        self.weight = Var(out_features, in_features)

    def execute(self, x):
        assert x.uncertain_shape[-1] == self.in_features, "sizes differ"
        return Var(x.uncertain_shape[0], self.out_features)


class Sequential(Module):
    def __init__(self, *layers):
        self.layers = {str(number): layer for number, layer in enumerate(layers)}

    def execute(self, x):
        for layer in self.layers.values():
            x = layer(x)
        return x
