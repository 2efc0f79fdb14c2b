"""What a recipe may say. docs/reference/recipe-keys.md describes each key."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from station.errors import BadInput
from station.recipe.barkhausen import BarkhausenSpec
from station.recipe.erp import ErpSpec
from station.recipe.excitation import Excitation
from station.recipe.resonance import ResonanceSpec
from station.recipe.section import FileName, Length, Number, Position, Section

STEPS = ("erp", "resonance", "barkhausen")  # in the order in which they run
MAX_REGIONS = 1000

Name = Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
MeshUnit = Literal["m", "cm", "mm", "in"]
Side = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class Region(Section):
    """A box between two corners, or a sphere."""

    min_m: Position | None = Field(default=None, title="Box from", description="The least x, y and z, in m")
    max_m: Position | None = Field(default=None, title="Box to", description="The greatest x, y and z, in m")
    centre_m: Position | None = Field(default=None, title="Sphere's centre", description="Its x, y and z, in m")
    radius_m: Length | None = Field(default=None, title="Sphere's radius", description="Around the centre, in m")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if {key for key, value in self if value is not None} not in (
            {"min_m", "max_m"},
            {"centre_m", "radius_m"},
        ):
            raise ValueError("give either min_m and max_m (a box), or centre_m and radius_m (a sphere)")
        if self.min_m and self.max_m and any(a > b for a, b in zip(self.min_m, self.max_m, strict=True)):
            raise ValueError("min_m must not exceed max_m on any axis")
        return self


class SurfaceSpec(Section):
    """A rectangle or a mesh file. With neither, the surface comes from a scan."""

    width_m: Length | None = Field(default=None, title="Width", description="A rectangle's side along x, in m")
    height_m: Length | None = Field(default=None, title="Height", description="A rectangle's side along y, in m")
    mesh: FileName | None = Field(
        default=None, title="Mesh", description="Instead of a rectangle: an STL, OBJ or UFF file"
    )
    mesh_unit: MeshUnit | None = Field(
        default=None, title="Mesh unit", description="Of the mesh's coordinates; STL and OBJ files state none"
    )
    side: Side | None = Field(
        default=None, title="Side", description="For a closed solid: the mesh's axis that points at the laser"
    )
    node_pitch_m: Length | None = Field(
        default=None, title="Node pitch", description="Spacing of the surface's nodes, in m; else √area / 40"
    )
    placement_sd_m: Number = Field(
        default=0.0005,
        ge=0,
        le=0.1,
        title="Placement error",
        description="Standard deviation of the part's position in its fixture, in m",
    )
    unreachable: tuple[Region, ...] = Field(
        default=(),
        max_length=MAX_REGIONS,
        title="Unreachable regions",
        description="Where the laser cannot measure; these still count towards the levels",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.width_m is None) != (self.height_m is None):
            raise ValueError("a rectangle needs both width_m and height_m")
        if self.width_m and self.mesh:
            raise ValueError("give either width_m and height_m, or mesh")
        if (self.mesh_unit or self.side) and not self.mesh:
            raise ValueError(f"{'mesh_unit' if self.mesh_unit else 'side'} needs a mesh")
        return self


class SimulationSpec(Section):
    part: str | None = Field(
        default=None, title="Simulated part", description="The design that the simulated bench makes; else a plate"
    )


class Recipe(Section):
    name: Name = Field(title="Name", description="The part type, as operators and records name it")
    description: str = Field(default="", title="Description", description="Free text")
    max_retests: int = Field(
        default=1, ge=0, le=10, strict=True, title="Retests", description="How often a part may be tested again"
    )
    erp: ErpSpec | None = Field(
        default=None, title="ERP", description="Equivalent or true radiated power, by laser vibrometer"
    )
    resonance: ResonanceSpec | None = Field(
        default=None, title="Resonance", description="Natural frequencies, from a blow of the hammer"
    )
    barkhausen: BarkhausenSpec | None = Field(
        default=None, title="Barkhausen", description="Magnetic noise, for grinding burn and hardness"
    )
    surface: SurfaceSpec = Field(default=SurfaceSpec(), title="Surface", description="What radiates, and is measured")
    excitation: Excitation = Field(
        default=Excitation(), title="Excitation and timing", description="What makes the part vibrate"
    )
    simulation: SimulationSpec = Field(
        default=SimulationSpec(), title="Simulation", description="A real bench ignores this"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.steps:
            raise ValueError("a recipe needs a test step: " + ", ".join(f"[{step}]" for step in STEPS))
        return self

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(step for step in STEPS if getattr(self, step) is not None)

    def require_erp(self) -> ErpSpec:
        if self.erp is None:
            raise BadInput(f"the recipe {self.name!r} has no [erp] step")
        return self.erp
