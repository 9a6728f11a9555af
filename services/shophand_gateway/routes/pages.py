"""The widget's script, the console and, under `shophand dev`, the demo storefront with its one-click sign-in."""

import gzip
import hashlib
from datetime import timedelta
from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from shophand import tokens
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor, Role
from shophand.packs import in_use, pack_named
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
@router.get("/console.js")
async def script(request: Request, context: Wired) -> Response:
    """Every page of a shop loads the widget's, so it is compressed once and briefly cached."""
    body = _built(request.url.path.rpartition("/")[2], _pack_scripts(context))
    headers = {"ETag": f'W/"{_version(body)}"', "Cache-Control": "max-age=300", "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_gzipped(body), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(body, 200, headers, "text/javascript")


@router.get("/console")
async def console_page(context: Wired) -> Response:
    return _page(context, "console", "Shophand console")


@demo.get("/")
@demo.get("/product")
@demo.get("/checkout")
async def storefront_page(context: Wired) -> Response:
    return _page(context, "storefront", "Shophand demo shop", "widget")


@demo.post("/v1/demo-tokens", status_code=201)
async def issue_demo_token(request: Request, context: Wired, asked: DemoSignIn) -> dict[str, str]:
    """For our own pages only: an origin that may embed the widget must not become staff by asking."""
    if request.headers.get("origin") != f"http://{request.headers['host']}":
        raise Refusal("origin_not_allowed", "Only the demo's own pages sign in here. Use `shophand token`.")
    if not _is_only_a_demo(context):
        raise Refusal("forbidden", "This shop is on a real backend. Sign in with `shophand token`.")
    shop = context.runtime.settings.default_shop
    try:
        return {"token": tokens.sign(context.settings, shop, _DEMO_PEOPLE[asked.role], timedelta(hours=1))}
    except SetupError as error:
        raise Refusal("no_signing_key", str(error)) from None


def _is_only_a_demo(context: Wired) -> bool:
    """Any program on this machine can ask for a demo token, so one must never reach a shop's own systems."""
    settings = context.runtime.settings
    backends = {settings.adapters[name].backend for name in settings.shops[settings.default_shop].adapters}
    return context.dev is not None and backends == {"builtin"}


def _page(context: Wired, app: str, title: str, *more_scripts: str) -> Response:
    def address(name: str) -> str:
        """It changes with the file, so that no browser keeps an old one after an upgrade."""
        return f"/{name}?v={_version(_built(name, _pack_scripts(context)))}"

    scripts = "".join(
        f'<script src="{address(name + ".js")}" defer></script>' for name in (*more_scripts, app)
    )
    demo = str(_is_only_a_demo(context)).lower()
    html = _SHELL.format(styles=address(f"{app}.css"), title=title, scripts=scripts, demo=demo)
    return HTMLResponse(html, headers=_HEADERS)


def _pack_scripts(context: Wired) -> tuple[Path, ...]:
    settings = context.runtime.settings
    scripts = [pack_named(name).browser for name in in_use(settings)]
    return tuple(dict.fromkeys(filter(None, [*scripts, *(shop.cards for shop in settings.shops.values())])))


@cache
def _built(name: str, pack_scripts: tuple[Path, ...]) -> bytes:
    """A bundle that draws cards finds the packs' scripts in a scope around it, so the page gets no global."""
    built = _FILES.joinpath("static", name).read_bytes()
    if not (pack_scripts and name in ("widget.js", "console.js")):
        return built
    functions = b",".join(b"function(shophand){%b\n}" % path.read_bytes() for path in pack_scripts)
    return b"((shophandPacks)=>{%b\n})([%b]);" % (built, functions)


@cache
def _gzipped(body: bytes) -> bytes:
    return gzip.compress(body, mtime=0)


@cache
def _version(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:16]
