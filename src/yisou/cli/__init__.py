"""The `yisou` command: a thin face over the library. Each module holds a group of commands."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from yisou.cli.options import Data
from yisou.cli.output import escape_what_cannot_be_shown, plain
from yisou.errors import InputError, YisouError

_COMMANDS = {
    "demo": "demo",
    "keeping": "add export info",
    "analysing": "analyze",
    "searching": "search",
    "similar": "similar tune",
    "doctors": "doctors",
    "cohorts": "cohort cohorts",
    "intents": "intents",
    "learning": "feedback",
    "graphs": "graph",
    "annotating": "annotate",
    "evaluating": "eval",
    "maintenance": "remove check rebuild backup restore",
    "serving": "serve",
    "accounts": "accounts tokens settings audit",
    "clusters": "init migrate",
    "dictionary": "concepts",
}
"""Each module, with its commands."""


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"yisou {version('yisou')}")
        raise typer.Exit


def _root(
    context: typer.Context,
    data: Data = None,
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """医搜: search that understands Chinese clinical language."""
    context.obj = data


def make_app(command: str | None = None) -> typer.Typer:
    """With only the module of `command`, if it is one: loading the others would slow its start."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for module in [module for module, names in _COMMANDS.items() if command in names.split()] or _COMMANDS:
        app.add_typer(import_module(f"yisou.cli.{module}").app)
    return app


def _check_encoding(words: list[str]) -> None:
    """Bytes that the locale cannot read arrive as surrogates. Only a file's name may hold them."""
    for word in words:
        if any("\ud800" <= each <= "\udfff" for each in word) and not _is_path(word):
            raise InputError("an argument is not valid text; check the terminal's encoding")


def _is_path(word: str) -> bool:
    """Whether it or its folder exists. A slash alone does not tell, as mmol/L has one."""
    path = word.partition("=")[2] if word.startswith("--") else word
    return any(map(os.path.exists, (path, os.path.split(path)[0])))


def main(arguments: list[str] | None = None) -> None:
    escape_what_cannot_be_shown()
    if arguments is None:
        # The process is this command's own, and most of what it makes at the start lasts until its end.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        words = sys.argv[1:] if arguments is None else arguments
        _check_encoding(words)
        command = words[2:3] if words[:1] == ["--data"] else words[:1]
        make_app(*command)(arguments, prog_name="yisou")
    except (YisouError, OSError) as error:
        typer.echo(f"error: {plain(error)}", err=True)
        sys.exit(1)
