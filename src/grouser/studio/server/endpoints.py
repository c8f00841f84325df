"""What routes are made of: the server's parts, a request's body as a model, and errors as JSON."""

import inspect
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from grouser.files import limits
from grouser.files.confinement import OutsideFolder
from grouser.files.errors import InputError, Refusal
from grouser.files.writing import remedy
from grouser.studio.server.folder import Conflict, Folder, Missing

if TYPE_CHECKING:
    from grouser.studio.jobs.jobs import JobPool


class RequestBody(BaseModel):
    """The fields of a request. Others are refused."""

    model_config = ConfigDict(extra="forbid")


class TooLarge(InputError):
    """A request is over its limit."""


_STATUSES: dict[type[Exception], int] = {OutsideFolder: 403, Missing: 404, Conflict: 409, TooLarge: 413}


def folder_of(connection: HTTPConnection) -> Folder:
    folder: Folder = connection.app.state.folder
    return folder


def jobs_of(connection: HTTPConnection) -> "JobPool":
    jobs: JobPool = connection.app.state.jobs
    return jobs


def get(path: str, function: Callable[..., Any]) -> Route:
    """Route `function(request)` or `function(request, query: SomeBody)`, which must change nothing."""
    return _route("GET", path, function)


def post(path: str, function: Callable[..., Any]) -> Route:
    """Route `function(request)` or `function(request, body: SomeBody)`."""
    return _route("POST", path, function)


def _route(method: str, path: str, function: Callable[..., Any]) -> Route:
    """A plain function runs in a thread. It returns a response, or a value that is sent as JSON."""
    names = list(inspect.signature(function).parameters)
    model = get_type_hints(function)[names[1]] if len(names) > 1 else None

    async def endpoint(request: Request) -> Response:
        arguments: list[Any] = [request]
        if model is not None:
            query = {key: value for key, value in request.query_params.items() if key != "token"}
            fields = query if method == "GET" else await _json_of(request)
            arguments.append(_validated(model, fields))
        if inspect.iscoroutinefunction(function):
            answer = await function(*arguments)
        else:
            answer = await run_in_threadpool(function, *arguments)
        return answer if isinstance(answer, Response) else JSONResponse(answer)

    return Route(path, endpoint, methods=[method])


async def _json_of(request: Request) -> Any:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limits.STUDIO_MESSAGE_BYTES:
            raise TooLarge(f"the request is over the limit of {limits.STUDIO_MESSAGE_BYTES / 1e6:g} MB")
    try:
        fields = json.loads(data)
        json.dumps(
            fields, ensure_ascii=False
        ).encode()  # Half a surrogate pair could not be written or sent back.
    except (ValueError, RecursionError):
        raise InputError("the request is not valid JSON") from None
    return fields


def _validated(model: type[BaseModel], fields: Any) -> BaseModel:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}") from None


def answer_error(request: Request, error: Exception) -> Response:
    """Every failure reaches the page as {"error": text}. A conflict adds the digest that is on the disk."""
    if isinstance(error, OSError) and error.filename:
        error = InputError(f"{error.filename}: {remedy(error, 'check the path and its permissions')}")
    if not isinstance(error, InputError | Refusal):
        return JSONResponse({"error": f"Grouser failed: {type(error).__name__}: {error}"}, 500)
    details = {"digest": error.digest} if isinstance(error, Conflict) else {}
    text = str(error).replace(f"{folder_of(request).root}/", "")
    return JSONResponse({"error": text, **details}, _STATUSES.get(type(error), 400))
