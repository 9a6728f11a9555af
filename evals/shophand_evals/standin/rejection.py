"""How a request is refused."""

from collections.abc import Set
from typing import Any

Json = dict[str, Any]


class Rejected(Exception):
    """The real API would refuse this request. The message starts with the path of the field at fault."""

    def __init__(self, message: str, status: int = 400, type: str = "invalid_request_error") -> None:
        super().__init__(message)
        self.status = status
        self.type = type


def check_fields(value: object, path: str, required: Set[str], optional: Set[str] = frozenset()) -> None:
    """Rejects anything but an object with all the required fields and no unknown one."""
    if not isinstance(value, dict):
        raise Rejected(f"{path or 'body'}: Input should be an object")
    for name in value:
        if name not in required and name not in optional:
            raise Rejected(f"{path}.{name}: Extra inputs are not permitted".lstrip("."))
    for name in required:
        if value.get(name) is None:
            raise Rejected(f"{path}.{name}: Field required".lstrip("."))


def listed(value: object, path: str) -> list[Json]:
    """The value, if it is a list of objects."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise Rejected(f"{path}: Input should be a list of objects")
    return value
