"""The integer rounding that tilings are written in."""


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple


def last_piece(total: int, piece: int) -> int:
    """Return the size of the last piece when `total` is cut into pieces; never 0."""
    return total - (ceil_div(total, piece) - 1) * piece
