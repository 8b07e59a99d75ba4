"""`yisou feedback`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yisou.cli.options import AsJson, Data, Encoding, In, open_library
from yisou.cli.output import bold, counted, plain, print_json
from yisou.documents import COLLECTIONS, as_collection
from yisou.errors import InputError

if TYPE_CHECKING:
    from yisou.feedback.report import FeedbackReport

app = typer.Typer()
feedback = typer.Typer(no_args_is_help=True, help="Teach the ranking from what people open and rate.")
app.add_typer(feedback, name="feedback")

OnlyIn = Annotated[str | None, typer.Option("--in", metavar="COLLECTION", help="Only this collection.")]


@feedback.command()
def add(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="JSON Lines or CSV.")],
    collection: In,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out events about documents that are not there.")
    ] = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Add rows of user, query, id, and rating (1-5), opened, dwell, clicks, taps or scrolling: all of them or none."""
    library = open_library(context, data)
    added = library.add_feedback(as_collection(collection), files, encoding=encoding, skip_unknown=skip_unknown)
    if as_json:
        print_json({"added": added})
    else:
        typer.echo(f"Added {counted(added, 'events')}.")


@feedback.command()
def export(
    context: typer.Context,
    user: Annotated[str | None, typer.Option("--user", help="Only this user's events.")] = None,
    collection: OnlyIn = None,
    _: Annotated[bool, typer.Option("--json", help="The output is JSON in any case.")] = False,
    data: Data = None,
) -> None:
    """Print events as JSON Lines, which `feedback add` reads."""
    only = None if collection is None else as_collection(collection)
    for event in open_library(context, data).export_feedback(user=user, collection=only):
        print_json(event)


@feedback.command()
def erase(
    context: typer.Context,
    user: Annotated[str, typer.Option("--user", help="Whose events to erase.")],
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Erase a user's events in every collection, and all that was learned from them."""
    erased = open_library(context, data).erase_feedback(user)
    if as_json:
        print_json({"erased": erased})
    else:
        typer.echo(f"Erased {counted(erased, 'events')}.")


@feedback.command()
def report(context: typer.Context, collection: OnlyIn = None, as_json: AsJson = False, data: Data = None) -> None:
    """Show the learned model, and its rules in words."""
    library = open_library(context, data)
    names = [as_collection(collection)] if collection else list(filter(library.has_feedback, COLLECTIONS))
    if not names:
        raise InputError("there is no feedback; add some with `yisou feedback add`")
    for name in names:
        if as_json:
            print_json(library.feedback_report(name), collection=name)
        else:
            _show(name, library.feedback_report(name))


def _show(collection: str, model: "FeedbackReport") -> None:
    counts = (counted(getattr(model, noun), noun) for noun in ("events", "users", "tasks", "documents", "keywords"))
    typer.echo(f"{bold(collection)}: {', '.join(counts)}")
    fit = model.regression
    source = "Fitted to" if fit.fitted else "The published fit, as none that predicts comes from"
    regression = [str(fit), f"{source} {counted(fit.pairs, 'ratings')} with implicit signals."]
    if fit.r_squared is not None:
        regression.append(f"R-squared of the fit to these ratings, cross-validated by user: {fit.r_squared:.3f}")
    regression += [f"{name}: r = {r:+.2f}, p = {p_value:.2g}" for name, (r, p_value) in fit.correlations.items()]
    sections = {
        "Implicit signals": regression,
        "Rules of the user, task and document profiles": model.profile_rules,
        "Learned rules, the heaviest first": list(map(str, model.rules)),
        "Best liked, with their weightiest keywords": [
            f"{each.id}  {each.votes:+g} votes  " + " ".join(f"{word} {x:.2f}" for word, x in each.keywords.items())
            for each in model.favourites
        ],
    }
    for heading, lines in sections.items():
        typer.echo("\n".join([f"\n{bold(heading)}", *(f"  {plain(line)}" for line in lines)]))
