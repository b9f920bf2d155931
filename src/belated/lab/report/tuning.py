"""Which agents were tuned, over what, and with what budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from belated.lab.report import latex
from belated.lab.report.latex import Block, Layout, Texts
from belated.lab.report.outline import Problem, escape_controls
from belated.lab.runs.cell import tunings


@dataclass(frozen=True)
class Tuning:
    """The record of each agent that was tuned, in words, and the agents that were not."""

    tuned: dict[str, Texts]
    untuned: list[str]

    @property
    def notes(self) -> list[str]:
        """The sentences for a table that compares the agents, if any was tuned."""
        return [f"Tuned: {'; '.join(self.tuned)}.", self._others] if self.tuned else []

    @property
    def _others(self) -> str:
        return (
            f"Not tuned: {'; '.join(self.untuned)}." if self.untuned else "Every agent was tuned."
        )

    def files(self) -> dict[str, bytes]:
        """Return the records as LaTeX, if there are any."""
        if not self.tuned:
            return {}
        blocks = [
            Block({"agent": agent}, [{"tuning": key, "": text} for key, text in record.items()])
            for agent, record in self.tuned.items()
        ]
        layout = Layout({"tuning": False, "": False}, blocks, {})
        return {"tuning.tex": latex.table(layout, self._others).encode()}


def describe_tuning(problems: Sequence[Problem]) -> Tuning:
    """Return the tuning record of each tuned agent, and the names of the others."""
    cells = [cell for problem in problems for cell in problem.cells]
    tuned = {agent: _record(words) for agent, words in tunings(cells).items()}
    agents = dict.fromkeys(cell.agent for cell in cells)
    return Tuning(tuned, [agent for agent in agents if agent not in tuned])


def _record(words: Texts) -> Texts:
    record = {
        "searched": words["grid"],
        "chosen": f"{words['chosen']}, which had the {words['criterion']}",
        "budget": f"{words['budget']}, on {words['seeds']}",
        "problems": words["problems"],
        "delays": words["delays"],
    }
    return {key: escape_controls(text) for key, text in record.items()}
