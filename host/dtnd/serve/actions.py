"""The methods that the page may call. Their annotations check what it sends."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict

from dtnd.board.errors import NeedsForceError
from dtnd.errors import DtndError
from dtnd.serve.problems import ProblemError, insisting, refusal_of

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])
_REQUESTS: dict[object, type[msgspec.Struct]] = {}


def action(method: Method) -> Method:
    """Offer a method as POST /api/AREA/NAME, with its arguments as one JSON object."""
    fields: list[Any] = [
        (one.name, one.annotation, msgspec.NODEFAULT if one.default is one.empty else one.default)
        for one in list(inspect.signature(method).parameters.values())[1:]
    ]
    _REQUESTS[method] = msgspec.defstruct(method.__name__, fields, forbid_unknown_fields=True)
    return method


def find_action(
    area: object, area_name: str, name: str
) -> Callable[[bytes], Awaitable[Any]] | None:
    method: Any = vars(type(area)).get(name)
    if not (inspect.isfunction(method) and method in _REQUESTS):
        return None

    async def run(body: bytes) -> Any:
        try:
            request = msgspec.json.decode(body or b"{}", type=_REQUESTS[method])
        except (msgspec.DecodeError, RecursionError) as error:
            raise DtndError(f"The request is malformed: {error}.") from error
        try:
            return await method(area, **asdict(request))
        except NeedsForceError as error:
            insist = insisting(f"{area_name}/{name}", **asdict(request))
            raise ProblemError(
                refusal_of(error, insist if hasattr(request, "force") else None)
            ) from error

    return run
