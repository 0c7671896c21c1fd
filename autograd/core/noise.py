"""A random number that is a function of where it is drawn, so that compiled code can repeat it."""

from autograd.core.op import Op

_64_BITS = 2**64 - 1


def _noise(key: float, n: float) -> float:
    """Scramble two whole numbers into a fraction from 0 up to 1, with SplitMix64's mixer."""
    z = (int(key) * 0x9E3779B97F4A7C15 + int(n) * 0xD1B54A32D192ED03) & _64_BITS
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _64_BITS
    z = (z ^ z >> 27) * 0x94D049BB133111EB & _64_BITS
    return ((z ^ z >> 31) >> 12) * 2.0**-52


noise = Op("noise", _noise, lambda y, key, n: (0.0, 0.0), ("0",))
"""The `n`th number of the stream `key`. It stays out of the table: it is no formula of anything."""
