"""Works out which expressions are Vars, Modules, Optimizers and Datasets."""
