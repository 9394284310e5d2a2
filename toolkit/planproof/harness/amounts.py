"""Sums of money as reports write them."""

_UNITS = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k"))


def short_dollars(amount: float) -> str:
    """To three figures, such as $4.06M."""
    rounded = float(f"{abs(amount):.3g}")
    size, unit = next(((size, unit) for size, unit in _UNITS if rounded >= size), (1, ""))
    return f"{'-' * (amount < 0)}${rounded / size:g}{unit}"
