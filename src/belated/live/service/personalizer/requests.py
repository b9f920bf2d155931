"""The bodies that Personalizer's clients send, and what each asks of a learner."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from belated.core.errors import quote
from belated.live.entries import Ask
from belated.live.fields import Amount, Flag, Id, Text
from belated.live.names import MOST_ACTIONS, MOST_SLOTS
from belated.live.requests import Decide, Rank, Request, parse
from belated.live.service.personalizer.features import Features


class _Body(Request):
    """Personalizer's schema allows other fields, so a caller that sends some must go on working."""

    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _respelled(cls, content: Any) -> Any:
        """Leave out nulls, and match names in any case, or such a field would be ignored too."""
        if not isinstance(content, dict):
            return content
        names = _spellings(cls)
        return {names.get(key.lower()): one for key, one in content.items() if one is not None}


@cache
def _spellings(kind: type[_Body]) -> dict[str, str]:
    return {name.lower(): name for name in map(to_camel, kind.model_fields)}


class EventAction(_Body):
    """An action that may be chosen."""

    id: Text
    features: Features = Field(default_factory=dict)


class _Event(_Body):
    actions: Annotated[list[EventAction], Field(min_length=1, max_length=MOST_ACTIONS)]
    context_features: Features = Field(default_factory=dict)
    excluded_actions: list[Text] = Field(default_factory=list)
    event_id: Id | None = None
    defer_activation: Flag = False

    @property
    def offered(self) -> list[EventAction]:
        """The actions that are not excluded."""
        excluded = {*self.excluded_actions}
        return [one for one in self.actions if one.id not in excluded]

    @model_validator(mode="after")
    def _leaves_a_choice(self) -> Self:
        _check_once("the action", [one.id for one in self.actions])
        if not self.offered:
            raise ValueError("excludedActions holds every action; leave at least one")
        return self

    def _translated(self) -> dict[str, Any]:
        return {
            "actions": [{"id": one.id, "features": one.features} for one in self.offered],
            "context": self.context_features,
            "id": self.event_id,
            "deferred": self.defer_activation,
        }


class RankEvent(_Event):
    """Which of these actions? The holdout gets the first that is not excluded."""

    def decide(self) -> Decide:
        """Return the learner's request."""
        return parse(Decide, self._translated() | {"default": self.offered[0].id})


class EventSlot(_Body):
    """A place to fill. The holdout gets its baseline."""

    id: Text
    baseline_action: Text
    features: Features = Field(default_factory=dict)
    excluded_actions: list[Text] = Field(default_factory=list)


class RankSlots(_Event):
    """Which of these actions for each slot?"""

    slots: Annotated[list[EventSlot], Field(min_length=1, max_length=MOST_SLOTS)]

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        names = {one.id for one in self.offered}
        if len(self.slots) > len(names):
            raise ValueError(
                f"there are {len(self.slots)} slots and only {len(names)} actions; "
                "offer more, or fill fewer"
            )
        _check_once("the slot", [slot.id for slot in self.slots])
        _check_once("the baselineAction", [slot.baseline_action for slot in self.slots])
        for slot in self.slots:
            if slot.baseline_action not in names.difference(slot.excluded_actions):
                raise ValueError(
                    f"the slot {quote(slot.id)} has the baselineAction "
                    f"{quote(slot.baseline_action)}, which is excluded or not among the actions; "
                    "give one that it may show"
                )
        return self

    def ask(self) -> Ask:
        """Return the learner's entry."""
        baselines = [slot.baseline_action for slot in self.slots]
        body = parse(Rank, self._translated() | {"slots": len(baselines), "default": baselines})
        names = {*body.names}
        wanted = [names.difference(slot.excluded_actions) for slot in self.slots]
        places = [
            {"id": slot.id, "excluded": sorted(names - allowed), "features": slot.features}
            for slot, allowed in zip(self.slots, reserving(wanted, baselines), strict=True)
        ]
        return Ask.of_ranking(body, places)


def reserving(allowed: Sequence[set[str]], baselines: Sequence[str]) -> list[set[str]]:
    """Return what each slot may take, so that the slots above can never leave it nothing.

    Where they could, they lose its baseline. That may endanger them in turn, so the last is first.

    >>> [sorted(some) for some in reserving([{"a", "b", "c"}, {"b"}], ["a", "b"])]
    [['a', 'c'], ['b']]
    """
    left = [set(some) for some in allowed]
    for slot in reversed(range(len(left))):
        rivals = [some for some in left[:slot] if not some.isdisjoint(left[slot])]
        if len(rivals) >= len(left[slot]):
            for some in rivals:
                some.discard(baselines[slot])
    return left


def _check_once(what: str, names: list[str]) -> None:
    [(name, times)] = Counter(names).most_common(1)
    if times > 1:
        raise ValueError(f"{what} {quote(name)} is repeated; give each once")


class EventReward(_Body):
    """What an event earned."""

    value: Amount


class SlotReward(EventReward):
    """What one slot earned."""

    slot_id: Text


class SlotRewards(_Body):
    """What some of an event's slots earned."""

    reward: list[SlotReward]
