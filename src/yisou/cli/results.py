"""Shows search results to a person."""

from typer import echo

from yisou.cli.output import bold, counted, dim, highlight, plain
from yisou.documents.values import written_age
from yisou.graph.record import Subgraph
from yisou.library.hits import Hit
from yisou.library.results import Reading, Results

_MEANINGS = {
    "affirmed": "has or had it",
    "denied": "denied, and nowhere affirmed",
    "possible": "suspected",
    "family": "a relative's",
    "family-denied": "denied of relatives",
    "hypothetical": "only advised, planned or discussed",
    "mentioned": "mentioned",
    "stopped": "stopped",
    "taken": "not stopped",
}
_WORD_MEANINGS = {
    None: "these characters, however asserted",
    "affirmed": "not in the lexicon: these characters, not denied",
}


def show_results(results: Results, collection: str, offset: int = 0) -> None:
    echo(f"Read as: {bold(results.read_as)}")
    for reading in results.reading[:12]:
        if explanation := _explain(reading):
            echo(dim(f"  {reading.condition}: {explanation}"))
    shown = f", showing {offset + 1}–{offset + len(results.hits)}" if 0 < len(results.hits) < results.total else ""
    echo(f"{bold(counted(results.total, collection))}{shown}")
    for field, count in results.left_out.items():
        if count:
            echo(f"{count:,} more left out because the {field} is unknown.")
    if results.unlinked_total is not None:
        echo(f"{results.unlinked_total:,} have both, whether or not the text links them.")
    if results.steps:
        echo(plain(" → ".join(f"{step.condition}: {step.left:,}" for step in results.steps)))
        last = plain(results.steps[-1].condition)
        echo(
            f"{last} removed the last {results.steps[-2].left:,}."
            if len(results.steps) > 1
            else f"Nothing matches {last}."
        )
    _show_suggestions(results)
    for rank, hit in enumerate(results.hits, offset + 1):
        _show_hit(rank, hit)


def _show_suggestions(results: Results) -> None:
    if results.did_you_mean:
        echo(f"Did you mean: {' · '.join(map(bold, results.did_you_mean))}")
    if results.intents:
        shares = (f"{plain(each.name)} {dim(f'{each.probability:.0%}')}" for each in results.intents)
        echo(f"Narrow with --intent: {' · '.join(shares)}")
    if results.related:
        echo(f"Related, not searched for: {plain(' · '.join(each.concept for each in results.related))}")


def _show_hit(rank: int, hit: Hit) -> None:
    about = (hit.sex, written_age(hit.age), hit.department, hit.date, hit.patient)
    notes = " ".join(str(each) for each in about if each), hit.intent and f"→ {hit.intent}"
    feedback = f"feedback {hit.feedback:+.2f}" if round(hit.feedback, 2) else None
    echo(f"\n{rank}. {bold(hit.id)}  {dim('  '.join(filter(None, (*notes, feedback))))}")
    for each in hit.evidence:
        label = " · ".join(filter(None, (each.section, each.assertion, "past" if each.historical else "current")))
        start = each.start - each.sentence_start
        echo(f"   {highlight(each.sentence, start, start + len(each.text))}  {dim(f'[{label}]')}")
    if hit.subgraph and len(hit.subgraph.edges) > 1:
        echo(f"   {dim(_drawn(hit.subgraph))}")


def _drawn(subgraph: Subgraph) -> str:
    names = {node.id: node.name for node in subgraph.nodes}
    edges = (f"{names[each.source]} -{each.type} {each.weight:.2g}→ {names[each.target]}" for each in subgraph.edges)
    return f"weight {subgraph.weight:.3g}: {', '.join(edges)}"


def _explain(reading: Reading) -> str:
    if reading.assumed_unit:
        return f"the unit is taken to be {reading.assumed_unit}"
    if reading.kind == "words":
        return _WORD_MEANINGS.get(reading.status) or f"these characters, {_MEANINGS[reading.status or '']}"
    if not reading.status:
        return ""
    parts = [f"{reading.kind}, {'' if reading.wanted else 'not: '}{_MEANINGS[reading.status]}"]
    parts += [f"also written {' '.join(reading.names[:5])}"] * bool(reading.names)
    parts += [f"includes {' '.join(reading.narrower[:4])}{' …' * (len(reading.narrower) > 4)}"] * (
        bool(reading.narrower) and reading.status != "denied"
    )
    return "; ".join(parts)
