"""A station's recipes: every save a revision, and none in production until it is activated."""

from station.recipe.erp import UNSET_DB
from station.revisions.activation import Blocked, accept_hidden, activate, activations, roll_back, withdraw
from station.revisions.contents import MAX_FILE_BYTES, MAX_REVISION_BYTES, check_text, check_values
from station.revisions.drawing import SurfaceView, surface_view
from station.revisions.forecasting import Forecast, forecast
from station.revisions.lessons import StepLesson, keep_lessons, lessons_of
from station.revisions.library import Checkout, Library, Scratch
from station.revisions.listing import RecipeOverview, overview
from station.revisions.models import (
    Acceptance,
    Activation,
    Diff,
    Obstacle,
    RecipeInfo,
    Ref,
    Revision,
    RevisionInfo,
    Signature,
)
from station.revisions.reviewing import Review, review
from station.revisions.spreads import Spread, spread
from station.revisions.starting import NewPartType, create_part_type
from station.revisions.transfer import export_zip, import_recipe

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_REVISION_BYTES",
    "UNSET_DB",
    "Acceptance",
    "Activation",
    "Blocked",
    "Checkout",
    "Diff",
    "Forecast",
    "Library",
    "NewPartType",
    "Obstacle",
    "RecipeInfo",
    "RecipeOverview",
    "Ref",
    "Review",
    "Revision",
    "RevisionInfo",
    "Scratch",
    "Signature",
    "Spread",
    "StepLesson",
    "SurfaceView",
    "accept_hidden",
    "activate",
    "activations",
    "check_text",
    "check_values",
    "create_part_type",
    "export_zip",
    "forecast",
    "import_recipe",
    "keep_lessons",
    "lessons_of",
    "overview",
    "review",
    "roll_back",
    "spread",
    "surface_view",
    "withdraw",
]
