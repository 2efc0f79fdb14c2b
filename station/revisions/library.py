"""A station's recipes and all their revisions."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from station.errors import BadInput, NotFound, StationFault
from station.reasons import Reason
from station.recipe.editing import with_values
from station.recipe.limits import Limits, with_limits
from station.recipe.loading import InvalidKeys, KeyFault, LoadedRecipe
from station.recipe.schema import Recipe
from station.records.store import Store
from station.revisions import rows
from station.revisions.blobs import put_blob, read_blob
from station.revisions.bundled import seed
from station.revisions.contents import SOURCE, STEM, belonging, check_files, check_text, clean_text, files_beside
from station.revisions.diffs import compare
from station.revisions.folders import Stamp, fill_folder, stamp
from station.revisions.models import Diff, FileInfo, RecipeInfo, Ref, Revision, RevisionInfo, Signature

LOCK_S = 60.0  # the longest wait for another's check-out
_READ = "read the recipes"


@dataclass(frozen=True)
class Checkout:
    number: int
    name: str
    revision: int
    loaded: LoadedRecipe


@dataclass(frozen=True)
class Scratch(Checkout):
    """A copy to teach in."""

    based_on: int  # the newest revision when it was made


class Library:
    """Calls block, and may come from any thread or process. A revision of None is the newest."""

    def __init__(self, store: Store, data_dir: Path) -> None:
        self.store = store
        self.data_dir = data_dir.absolute()
        self._folder = self.data_dir / "revisions"
        self._checkouts: dict[tuple[int, int], tuple[Checkout, Stamp | None]] = {}
        with self._locked("bundled"):
            seed(store)

    def recipes(self) -> list[RecipeInfo]:
        with self.store.reading(_READ) as connection:
            return rows.all_recipes(connection)

    def recipe(self, ref: Ref) -> RecipeInfo:
        with self.store.reading(_READ) as connection:
            return rows.find_recipe(connection, ref)

    def find(self, text: str) -> RecipeInfo:
        """By its name or else its number: a part type may be named by digits."""
        try:
            return self.recipe(text)
        except NotFound:
            if text.isdecimal() and len(text) < 10:
                return self.recipe(int(text))
            raise

    def revisions(self, ref: Ref) -> list[RevisionInfo]:
        """Newest first."""
        with self.store.reading(_READ) as connection:
            return rows.revision_infos(connection, rows.find_recipe(connection, ref))

    def saved(self, ref: Ref, revision: int | None = None) -> tuple[RecipeInfo, rows.Saved]:
        with self.store.reading(_READ) as connection:
            recipe = rows.find_recipe(connection, ref)
            return recipe, rows.find_revision(connection, recipe, revision)

    def revision(self, ref: Ref, revision: int | None = None) -> Revision:
        recipe, saved = self.saved(ref, revision)
        with self.store.reading(_READ) as connection:
            (info,) = rows.revision_infos(connection, recipe, saved.revision)
        values = check_text(saved.toml).model_dump(mode="json")
        diff = self.diff(ref, info.parent, saved.revision)
        return Revision(**dict(info), toml=saved.toml, values=values, files=saved.files, diff=diff)

    def diff(self, ref: Ref, old: int | None, new: int | None = None) -> Diff:
        """Here an `old` of None is nothing at all."""
        return compare(None if old is None else self.saved(ref, old)[1], self.saved(ref, new)[1])

    def file(self, ref: Ref, revision: int | None, name: str) -> bytes:
        for file in self.saved(ref, revision)[1].files:
            if file.name == name:
                return b"".join(read_blob(self.store, file))
        raise NotFound(f"the revision has no file {name!a:.100}")

    def active(self, ref: Ref) -> Checkout:
        """Asks the database each time, so an activation by another process counts from the next part on."""
        recipe = self.recipe(ref)
        if recipe.active is None:
            raise NotFound(f"the recipe {recipe.name!r} is not in production: activate a revision of it")
        return self._checkout(recipe, recipe.active)

    def checkout(self, ref: Ref, revision: int | None = None) -> Checkout:
        """The folder is only to be read. Whatever else is done to it, the next check-out undoes."""
        recipe = self.recipe(ref)
        return self._checkout(recipe, recipe.latest if revision is None else revision)

    def prune(self) -> None:
        """Removes the folders of revisions that are not active. Call it before anything is checked out."""
        active = {f"{recipe.number}-{recipe.active}" for recipe in self.recipes()}
        for folder in self._folder.glob("*-*"):
            if folder.is_dir() and folder.name not in active:
                with self._locked(folder.name):
                    shutil.rmtree(folder, ignore_errors=True)

    def create(
        self, toml: str, by: Signature, files: Mapping[str, bytes] | None = None, number: int | None = None
    ) -> Revision:
        """A new part type, as a draft. Its PLC number is by default one above the highest."""
        recipe = check_text(toml)
        if not recipe.name.strip():
            raise InvalidKeys(SOURCE, [KeyFault(("name",), "blank")])
        saved = rows.Saved(1, clean_text(toml), self._store_files(recipe, (), files or {}))
        with self.store.transaction("save the recipe") as connection:
            info = rows.add_recipe(connection, recipe.name, number)
            rows.add_revision(connection, info, saved, None, by)
        return self.revision(info.number, 1)

    def save(
        self,
        ref: Ref,
        by: Signature,
        *,
        based_on: int,
        toml: str | None = None,
        values: Mapping[str, object] | None = None,
        files: Mapping[str, bytes | None] | None = None,
        parent: int | None = None,
    ) -> Revision:
        """A new draft, unless someone has saved since `based_on`.

        It starts from `parent`, or else the newest revision, and takes new text or a form's values. That one's models,
        and the files that the recipe still names, carry over; `files` adds to them, and removes those given as None.
        """
        info, before = self.saved(ref, parent)
        rows.require_latest(info, based_on)
        if values is not None:
            if toml is not None:
                raise BadInput("give either the recipe's text or its values")
            toml = with_values(before.toml, values, SOURCE)
        toml = before.toml if toml is None else clean_text(toml)
        recipe = check_text(toml)
        if recipe.name != info.name:  # records, retest counts and PLC programs all go by it
            message = f"must stay {info.name!r}; import the recipe under its new name, as a new part type"
            raise InvalidKeys(SOURCE, [KeyFault(("name",), message)])
        saved = rows.Saved(based_on + 1, toml, self._store_files(recipe, before.files, files or {}))
        with self.store.transaction("save the recipe") as connection:
            rows.add_revision(connection, info, saved, before.revision, by)
        return self.revision(info.number, saved.revision)

    def apply_limits(
        self, ref: Ref, by: Signature, limits: Limits, *, based_on: int, parent: int | None = None
    ) -> Revision:
        """A new draft with the limits that teaching proposed."""
        toml = with_limits(self.saved(ref, parent)[1].toml, limits)
        return self.save(ref, by, based_on=based_on, toml=toml, parent=parent)

    @contextmanager
    def scratch(self, ref: Ref, revision: int | None = None) -> Iterator[Scratch]:
        recipe, saved = self.saved(ref, revision)
        with tempfile.TemporaryDirectory(prefix="eol-station-", ignore_cleanup_errors=True) as folder:
            loaded = fill_folder(self.store, Path(folder), saved.toml, saved.files)
            yield Scratch(recipe.number, recipe.name, saved.revision, loaded, recipe.latest)

    def save_scratch(self, scratch: Scratch, by: Signature) -> Revision:
        """The models that were taught in the copy become a draft.

        Teaching takes long, so an edit made meanwhile neither loses it nor is lost: the models are added to that edit.
        If they no longer fit it, activation says so.
        """
        had = {file.name: file for file in self.saved(scratch.number, scratch.revision)[1].files}
        taught = {
            name: data
            for name, data in files_beside(scratch.loaded).items()
            if name not in had or FileInfo.of(name, data) != had[name]
        }
        latest = self.recipe(scratch.number).latest
        parent = scratch.revision if latest == scratch.based_on else latest
        return self.save(scratch.number, by, based_on=latest, files=taught, parent=parent)

    def _store_files(
        self, recipe: Recipe, carried: tuple[FileInfo, ...], given: Mapping[str, bytes | None]
    ) -> tuple[FileInfo, ...]:
        new = {name: data for name, data in given.items() if data is not None}
        if strays := sorted(new.keys() - belonging(recipe, new)):
            raise BadInput(f"{strays[0]!a:.80} is neither named in the recipe nor a model ({STEM}.<step>.npz)")
        still_own = belonging(recipe, [file.name for file in carried if file.name not in given])
        kept = [file for file in carried if file.name in still_own]
        check_files(recipe, {file.name: file.size_bytes for file in kept} | {name: len(new[name]) for name in new})
        added = [put_blob(self.store, name, data) for name, data in new.items()]
        return tuple(sorted(kept + added, key=lambda file: file.name))

    def _checkout(self, recipe: RecipeInfo, revision: int) -> Checkout:
        folder = self._folder / f"{recipe.number}-{revision}"
        known = self._checkouts.get((recipe.number, revision))
        if known and known[1] and known[1] == stamp(folder):
            return known[0]
        saved = self.saved(recipe.number, revision)[1]
        with self._locked(folder.name):
            loaded = fill_folder(self.store, folder, saved.toml, saved.files)
            checkout = Checkout(recipe.number, recipe.name, revision, loaded)
            self._checkouts[recipe.number, revision] = checkout, stamp(folder)
        return checkout

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / f"{name}.lock", timeout=LOCK_S):
                yield
        except OSError as error:
            raise StationFault(f"cannot use {self._folder}: {error}", Reason.STORAGE_FAULT) from error
