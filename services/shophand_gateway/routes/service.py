"""The state of the process, and the description of its API."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from shophand_gateway.access import Anyone
from shophand_gateway.context import Wired

router = APIRouter(tags=["Service"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", response_model=Health)
async def readiness(context: Wired) -> Health | Response:
    """The process can reach MongoDB and the bus. If not, the answer is a 503 that says why."""
    if problems := await context.runtime.problems():
        return JSONResponse({"error": {"code": "not_ready", "message": "; ".join(problems)}}, 503)
    return Health()


@router.get("/openapi.json")
async def read_openapi(request: Request, _: Anyone) -> dict[str, Any]:
    """This document."""
    document: dict[str, Any] = request.app.openapi()
    return document
