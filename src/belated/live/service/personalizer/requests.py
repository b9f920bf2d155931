"""The bodies that Personalizer's clients send, translated into a learner's requests.

Personalizer's features are a list of objects, and a learner's are one object.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from belated.core.errors import quote
from belated.live.api.contexts import checked_context
from belated.live.api.fields import Amount, Flag, Id, Text, checked_by
from belated.live.api.names import MOST_ACTIONS, MOST_SLOTS, check_once, check_room
from belated.live.api.requests import Decide, Rank, Request, parse
from belated.live.rules.entries import DecisionEntry


def features(given: Any) -> dict[str, Any]:
    """Merge a list of objects into one checked context, whatever their order.

    >>> features([{"user": {"tier": "gold"}}, {"tag": "b"}, {"user": {"age": 30}, "tag": "a"}])
    {'tag': ['a', 'b'], 'user': {'age': 30, 'tier': 'gold'}}
    """
    objects = [one for one in (given if isinstance(given, list) else [given]) if one is not None]
    for one in objects:
        if not isinstance(one, dict):
            raise ValueError(f"should be a list of objects, but holds {quote(one)}")
    return checked_context(_merged(objects))


def _merged(objects: list[dict[str, Any]]) -> dict[str, Any]:
    values = defaultdict[str, list[Any]](list)
    for one in objects:
        for key, value in one.items():
            if value is not None:
                values[key] += value if _is_list_of(dict, value) else [value]
    return {key: _joined(values[key]) for key in sorted(values)}


def _joined(values: list[Any]) -> Any:
    """Return a key's one value, or else all of them in a fixed order."""
    parts = [one for one in values if not isinstance(one, dict)]
    if objects := [one for one in values if isinstance(one, dict)]:
        parts.append(_merged(objects))
    if len(parts) == 1 or len({*map(repr, parts)}) == 1:
        return parts[0]
    items = (item for one in parts for item in (one if _is_list_of(str, one) else [one]))
    distinct = {repr(item): item for item in items}
    return [distinct[text] for text in sorted(distinct)]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and {*map(type, value)} == {kind}


Features = Annotated[dict[str, Any], checked_by(features, list[dict[str, Any]])]


class _Body(Request):
    """Ignores unknown fields, since Personalizer's schema allows them."""

    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _respelled(cls, content: Any) -> Any:
        """Drop nulls, and match names in any case, so that no known field is ignored."""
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
        check_once([one.id for one in self.actions], "the action", "give each once")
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
    """The actions to choose among. The holdout gets the first that is not excluded."""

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
    """The actions to fill some slots with."""

    slots: Annotated[list[EventSlot], Field(min_length=1, max_length=MOST_SLOTS)]

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        names = {one.id for one in self.offered}
        check_room(len(self.slots), [*names])
        check_once([slot.id for slot in self.slots], "the slot", "give each once")
        baselines = [slot.baseline_action for slot in self.slots]
        check_once(baselines, "the baselineAction", "give each once")
        for slot in self.slots:
            if slot.baseline_action not in names.difference(slot.excluded_actions):
                raise ValueError(
                    f"the slot {quote(slot.id)} has the baselineAction "
                    f"{quote(slot.baseline_action)}, which is excluded or not among the actions; "
                    "give one that it may show"
                )
        return self

    def ask(self) -> DecisionEntry:
        """Return the learner's entry."""
        baselines = [slot.baseline_action for slot in self.slots]
        body = parse(Rank, self._translated() | {"slots": len(baselines), "default": baselines})
        names = {*body.names}
        wanted = [names.difference(slot.excluded_actions) for slot in self.slots]
        places = [
            {"id": slot.id, "excluded": sorted(names - allowed), "features": slot.features}
            for slot, allowed in zip(self.slots, reserving(wanted, baselines), strict=True)
        ]
        return DecisionEntry.of_ranking(body, places)


def reserving(allowed: Sequence[set[str]], baselines: Sequence[str]) -> list[set[str]]:
    """Return what each slot may take, so that the slots above can never leave it nothing.

    Where they could, its baseline is reserved for it. That narrows the slots above in turn, so the
    slots are handled from the last up.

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


class EventReward(_Body):
    """What an event earned."""

    value: Amount


class SlotReward(EventReward):
    """What one slot earned."""

    slot_id: Text


class SlotRewards(_Body):
    """What some of an event's slots earned."""

    reward: list[SlotReward]
