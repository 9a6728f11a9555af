"""The one shape of an error, and the status that each exception gets."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from shophand import metrics
from shophand.errors import Outage, Refusal, explain
from shophand.events.tools import Problem
from shophand.store import is_outage
from shophand.telemetry import log

STATUSES = {
    "invalid_json": 400,
    "missing_token": 401,
    "invalid_token": 401,
    "token_expired": 401,
    "forbidden": 403,
    "origin_not_allowed": 403,
    "host_not_allowed": 403,
    "not_found": 404,
    "unsupported": 404,
    "request_timeout": 408,
    "too_large": 413,
    "invalid_input": 422,
    "rate_limited": 429,
    "too_many_streams": 429,
}
"""A refusal with any other code is a 409: the request was understood, and the state of things forbids it."""


class ErrorBody(BaseModel):
    """Every answer with a status of 400 or more. `code` is stable; `message` says what to do."""

    error: Problem


class ComeBackLater(Refusal):
    def __init__(self, code: str, message: str, seconds: int) -> None:
        super().__init__(code, message)
        self.seconds = seconds


def not_found(what: str) -> Refusal:
    """For what is missing and for what is someone else's alike."""
    return Refusal("not_found", f"There is no such {what}.")


def response_to(error: Exception) -> JSONResponse:
    if isinstance(error, Refusal):
        status = STATUSES.get(error.code, 409)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if isinstance(error, ComeBackLater):
            headers["Retry-After"] = str(error.seconds)
        return _ErrorResponse(status, error.code, error.message, headers)
    if isinstance(error, RequestValidationError):
        return _ErrorResponse(422, "invalid_input", _explain_request(error))
    if isinstance(error, HTTPException):
        return _ErrorResponse(
            error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers
        )
    if isinstance(error, Outage | TimeoutError) or is_outage(error):
        log.warning("a request met an outage", error=repr(error)[:200])
        message = "The service is out of reach for now. Send the same request again."
        return _ErrorResponse(503, "unavailable", message, {"Retry-After": "2"})
    log.error("a request failed", exc_info=error)
    return _ErrorResponse(500, "internal_error", "Something went wrong on our side.")


def answer_errors(app: FastAPI) -> None:
    """Replace FastAPI's own shapes. Every other exception reaches `guards.Intake`."""

    async def handle(_: Request, error: Exception) -> JSONResponse:
        return response_to(error)

    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handle)


def _explain_request(error: RequestValidationError) -> str:
    faults = [
        {
            "type": "value_error",
            "loc": fault["loc"][1:] or fault["loc"],
            "ctx": {"error": fault["msg"].removeprefix("Value error, ")},
        }
        for fault in error.errors()[:5]
    ]
    return explain(ValidationError.from_exception_data("request", faults))  # type: ignore[arg-type]


class _ErrorResponse(JSONResponse):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__({"error": {"code": code, "message": message}}, status, headers)
        self._code = code

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        metrics.HTTP_ERRORS.labels(self.status_code).inc()
        if self.status_code < 500:
            scope["app"].state.refusals.note(scope, self._code)
        await super().__call__(scope, receive, send)
