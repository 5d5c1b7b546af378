"""Keep the password of an address out of whatever is printed."""

import re

# A password may hold any character, so it is taken to end at the last @, or with the line.
_AFTER_USER = re.compile(r"(\w\w:/+[^\s:/]*:)[^\n]+@")
_AS_PARAMETER = re.compile(r"(?i)(\w\w:/\S*?[?&;]\w*(?:password|pwd)=).+")


def without_password(text: str) -> str:
    """
    >>> without_password("postgresql://ann:p@ss/word@host/shop")
    'postgresql://ann:***@host/shop'
    >>> without_password("postgresql://host:5432/shop?password=a@b&c")
    'postgresql://host:5432/shop?password=***'
    """
    return _AFTER_USER.sub(r"\1***@", _AS_PARAMETER.sub(r"\1***", text))
