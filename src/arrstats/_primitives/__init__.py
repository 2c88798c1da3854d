"""The hot loops. Each is defined by an array-API reference; backends register kernels."""
