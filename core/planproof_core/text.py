"""Text that someone else wrote, made safe to show."""


def printable(text: str) -> str:
    """The text on one line, with a space for each control character, so that it cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
