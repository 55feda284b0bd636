"""What tests share: plain twins of the kernels, generated input, and the WMT22 data."""
