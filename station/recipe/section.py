"""What every section of a recipe is made of."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _printable(name: str) -> str:
    if any(character < " " for character in name):  # TOML reads the \n of "cad\new.stl" as a line break
        raise ValueError("write a path with / in place of \\")
    return name


# Strict, so that `true` or "88" is not taken for a number.
Number = Annotated[float, Field(strict=True)]
Level = Annotated[Number, Field(ge=-200, le=300)]
Frequency = Annotated[Number, Field(ge=0, le=1e9)]
Length = Annotated[Number, Field(ge=1e-5, le=30)]
Risk = Annotated[Number, Field(gt=0, lt=0.5)]
Position = tuple[Number, Number, Number]
FileName = Annotated[str, Field(min_length=1, json_schema_extra={"format": "file-name"}), AfterValidator(_printable)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
