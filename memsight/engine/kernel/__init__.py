"""The C kernel. This file only lets its source be packaged, for the shim is compiled with it."""
