def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def same_words(one: str, other: str) -> bool:
    """Whatever their case and spacing."""
    return one.casefold().split() == other.casefold().split()
