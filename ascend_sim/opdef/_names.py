"""Names as the vendor and users variously spell them."""


def plain(name: str) -> str:
    """Spell AddCustom and add_custom alike."""
    return name.lower().replace("_", "")
