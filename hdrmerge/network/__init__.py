"""AHDRNet: the model, its weights, inference and training. Only this package imports torch."""
