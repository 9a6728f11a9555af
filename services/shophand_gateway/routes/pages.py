"""The widget's script, the console and, under `shophand dev`, the demo storefront with its one-click sign-in."""

import gzip
import hashlib
from datetime import timedelta
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from shophand import tokens
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor, Role
from shophand_gateway.context import Wired
from shophand_gateway.errors import not_found

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    # Catalogs keep their pictures on other hosts. Model text is never drawn as an image.
    "img-src 'self' data: https:",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_FILES = files("shophand_gateway")
_SHELL = _FILES.joinpath("page.html").read_text(encoding="utf-8")
_DEMO_PEOPLE: dict[Role, Actor] = {
    "shopper": Actor(id="demo"),
    "staff": Actor(id="demo", role="staff", permissions=("*",)),
}


async def only_under_dev(context: Wired) -> None:
    if context.dev is None:
        raise not_found("page")


router = APIRouter(include_in_schema=False)
demo = APIRouter(include_in_schema=False, dependencies=[Depends(only_under_dev)])


class DemoSignIn(BaseModel):
    role: Role


@router.get("/widget.js")
async def widget_script(request: Request) -> Response:
    """Every page of a shop loads it, so it is compressed once and briefly cached."""
    name = "widget.js"
    headers = {"ETag": f'W/"{_version(name)}"', "Cache-Control": "max-age=300", "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_gzipped(name), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(_built(name), 200, headers, "text/javascript")


@router.get("/console")
async def console_page(context: Wired) -> Response:
    return _page("console", "Shophand console", dev=context.dev is not None)


@demo.get("/")
@demo.get("/product")
@demo.get("/checkout")
async def storefront_page() -> Response:
    return _page("storefront", "Shophand demo shop", "widget", dev=True)


@demo.post("/v1/demo-tokens", status_code=201)
async def issue_demo_token(request: Request, context: Wired, asked: DemoSignIn) -> dict[str, str]:
    """For our own pages only: an origin that may embed the widget must not become staff by asking."""
    if request.headers.get("origin") != f"http://{request.headers['host']}":
        raise Refusal("origin_not_allowed", "Only the demo's own pages sign in here. Use `shophand token`.")
    shop = context.runtime.settings.default_shop
    try:
        return {"token": tokens.sign(context.settings, shop, _DEMO_PEOPLE[asked.role], timedelta(hours=1))}
    except SetupError as error:
        raise Refusal("no_signing_key", str(error)) from None


def _page(app: str, title: str, *more_scripts: str, dev: bool) -> Response:
    scripts = "".join(
        f'<script src="{_address(name + ".js")}" defer></script>' for name in (*more_scripts, app)
    )
    html = _SHELL.format(styles=_address(f"{app}.css"), title=title, scripts=scripts, dev=str(dev).lower())
    return HTMLResponse(html, headers=_HEADERS)


def _address(name: str) -> str:
    """It changes with the file, so that no browser keeps an old one after an upgrade."""
    return f"/{name}?v={_version(name)}"


@cache
def _built(name: str) -> bytes:
    return _FILES.joinpath("static", name).read_bytes()


@cache
def _gzipped(name: str) -> bytes:
    return gzip.compress(_built(name), mtime=0)


@cache
def _version(name: str) -> str:
    return hashlib.sha256(_built(name)).hexdigest()[:16]
