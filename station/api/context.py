"""What a route can ask for by the type of a parameter, and the values that several routes take.

A route that blocks is a plain `def`, which runs in a thread. One that touches the controller is `async def`.
"""

from typing import Annotated

from fastapi import Depends, Form, Path, Request
from pydantic import AfterValidator, Field, StringConstraints

from station.access.door import Door
from station.api.gate import Caller
from station.errors import NotFound
from station.records.fields import Frozen
from station.revisions import Ref, Signature
from station.service.station import Station

MAX_NUMBER = 2**31 - 1
MULTIPART = Form(media_type="multipart/form-data")


async def _station(request: Request) -> Station:
    return request.app.state.station


async def _door(request: Request) -> Door:
    return request.app.state.door


def _number_or_name(text: str) -> Ref:
    return int(text) if text.isascii() and text.isdecimal() and int(text) <= MAX_NUMBER else text


TheStation = Annotated[Station, Depends(_station)]
TheDoor = Annotated[Door, Depends(_door)]

Count = Annotated[int, Field(ge=1, le=MAX_NUMBER)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Why = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
RecipeRef = Annotated[Line, Path(description="The recipe's number, or its name"), AfterValidator(_number_or_name)]


class Signed(Frozen):
    """A change that the audit log keeps."""

    reason: Why

    def by(self, who: Caller) -> Signature:
        return Signature(author=who.name, reason=self.reason)


def recipe_name(station: Station, recipe: str) -> str:
    """From its name or number. Records of `station cycle` may name a recipe that the station does not keep."""
    try:
        return station.library.find(recipe).name
    except NotFound:
        return recipe
