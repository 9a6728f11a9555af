"""The ASGI application: guards, every router in `routes/`, and the files in `static/`."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from shophand.discovery import declared_in
from shophand_gateway.access import GUEST_HEADER
from shophand_gateway.context import Context
from shophand_gateway.errors import ErrorBody, answer_errors
from shophand_gateway.guards import Door, Intake
from shophand_gateway.refusals import Refusals

STATIC = Path(__file__).with_name("static")


def new_app(context: Context) -> FastAPI:
    settings = context.settings
    origins = frozenset(settings.origins).union(*(shop.origins for shop in settings.shops.values()))
    app = FastAPI(
        title="Shophand gateway",
        version="1",
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"model": ErrorBody, "description": "Refused; nothing was changed"},
            "503": {"model": ErrorBody, "description": "Out of reach; send the same request again"},
        },
        # FastAPI's own logs would quote what people wrote.
        telemetry={
            "tracing": context.runtime.settings.telemetry.otlp_endpoint is not None,
            "metrics": False,
            "logs": False,
            "auto_configure": False,
        },
        middleware=[
            Middleware(Door, origins=origins, loopback_only=context.dev is not None),
            Middleware(
                CORSMiddleware,
                allow_origins=origins,
                allow_methods=["*"],
                allow_headers=["Authorization", "Last-Event-ID", GUEST_HEADER],
                expose_headers=["Retry-After"],
                max_age=7200,
            ),
            Middleware(Intake, settings=settings),
        ],
    )
    app.state.context = context
    app.state.refusals = Refusals(context.runtime)
    answer_errors(app)
    for router in declared_in("shophand_gateway.routes", APIRouter):
        app.include_router(router)
    if context.dev:
        app.add_api_route("/metrics", _metrics, include_in_schema=False)
    if STATIC.is_dir():
        app.frontend("/", directory=STATIC, fallback=None)
    return app


async def _metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
