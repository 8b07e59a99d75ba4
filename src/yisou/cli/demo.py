"""`yisou demo`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from yisou.cli.output import bold, counted, dim
from yisou.cli.results import show_results
from yisou.documents import COLLECTIONS
from yisou.library import Library

DEMO_DATA = Path(__file__).with_name("demo_data")

_SEARCHES = {
    "发热": "The patients who really had a fever, under any of its names.",
    "老年男性胸闷不伴发热": "Running text is read as conditions. A denial follows its list.",
    "房颤 -在用:抗凝药": "Classes of drugs, whether they were stopped, and traditional script.",
    "糖尿病 二甲双胍 HbA1c>8 -肾脏病": "Brand names, lab values and narrower concepts.",
    "家族:乳腺癌": "A relative's disease is not the patient's, and a denied family history is neither.",
    "卡托普利 导致 咳嗽": "Links that the text states.",
    "发热 肺栓塞": "With no result, the condition that removed the last records is named.",
}

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve/--no-serve", help="In a terminal, open the web pages too.")] = True,
) -> None:
    """Try fictional records, consultations and doctors in the browser. Your own data folder is not touched."""
    # Windows cannot delete an index file that is still mapped.
    with TemporaryDirectory(prefix="yisou-demo-", ignore_cleanup_errors=True) as folder, Library(folder) as library:
        added = [counted(library.add(each, DEMO_DATA / f"{each}.jsonl").added, each) for each in COLLECTIONS]
        literal = library.search('"发热"', limit=0, log=False).total
        typer.echo(f"Added {', '.join(added)}, all fictional. A keyword search finds 发热 in {literal} records.")
        for query, point in _SEARCHES.items():
            command = bold(f'$ yisou search "{query}"')
            typer.echo(f"\n{command}\n{dim(point)}")
            show_results(library.search(query, limit=3, log=False), "records")
        typer.echo(f'\nTo search them yourself: yisou add records "{DEMO_DATA / "records.jsonl"}"')
        if serve and sys.stdin and sys.stdin.isatty():
            from yisou.web import serving

            serving.serve(library, port=0, open_browser=True, announce=_announce)
        else:
            typer.echo(
                "To see the web pages, run `yisou demo` in a terminal, or add the records and run `yisou serve`."
            )


def _announce(link: str) -> None:
    typer.echo(f"\nThe web pages are at {bold(link)}\nCtrl+C stops the demo and deletes its data.")
