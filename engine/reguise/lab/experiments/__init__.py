"""The experiments on accuracy and changeability, and the papers' formulas beside simulations."""
