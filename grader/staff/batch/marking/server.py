"""Serves the marking page on the loopback address.

Every path starts with a secret that is new for each run, so only someone with the printed address
can read or write. No cookie is used, since browsers share cookies between the ports of a host.
"""

from __future__ import annotations

import logging
import secrets
import threading
from typing import Any

import flask
import pydantic
from markupsafe import Markup
from werkzeug.serving import BaseWSGIServer, make_server

from grader.model.errors import Mistake
from grader.staff.batch.feedback.display import highlighting_css, pdf_html
from grader.staff.batch.marking.actions import Request, perform
from grader.staff.batch.marking.desk import Desk
from grader.staff.batch.rendering import prose, script_hash, template

_HOST = "127.0.0.1"


def open_server(desk: Desk) -> tuple[BaseWSGIServer, str]:
    """A server that listens on a free port, and the address of its page."""
    secret, one_at_a_time = secrets.token_urlsafe(24), threading.Lock()
    app = flask.Flask(__name__, static_folder=None)
    # Refusing other host names keeps out a website that points its own name at this address.
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"])

    @app.before_request
    def require_secret() -> None:
        request = flask.request
        given = request.path.split("/")[1]
        is_own_page = request.origin in (None, request.host_url.rstrip("/"))
        if not (secrets.compare_digest(given.encode(), secret.encode()) and is_own_page):
            flask.abort(403)

    @app.get(f"/{secret}/")
    def frame() -> str:
        title, colours = desk.snapshot.settings.title, Markup(highlighting_css())
        return template("marking.html").render(title=title, marker=desk.marker, colours=colours)

    @app.post(f"/{secret}/")
    def act() -> dict[str, Any]:
        try:
            with one_at_a_time:
                return perform(desk, Request.model_validate(flask.request.get_json()))
        except (Mistake, OSError, pydantic.ValidationError) as error:
            return {"error": prose(str(error))}

    @app.post(f"/{secret}/pdf")
    def draw() -> str:
        return pdf_html(flask.request.get_data())

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = (
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
            f"script-src 'sha256-{script_hash('marking.js')}'; connect-src 'self'; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(_HOST, 0, app, threaded=True)
    return server, f"http://{_HOST}:{server.port}/{secret}/"
