"""Notes which references a teach-in has, so that a restart loses none. Their data is in the record store."""

from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from station.cycle.teaching import Classroom, Lesson
from station.errors import BadInput
from station.recipe.atomic import replacing
from station.revisions import Checkout, Library
from station.worker.interface import Worker

FOLDER = "teach-ins"

_NOTE = TypeAdapter(dict[str, dict[str, float]])  # each part's known values, by serial


class TeachIn:
    def __init__(self, library: Library, checkout: Checkout, room: Classroom) -> None:
        self.room = room
        self._store = library.store
        self._path = library.data_dir / FOLDER / f"{checkout.number}-{checkout.revision}.json"

    def resume(self) -> None:
        """Blocks. Without a note that can be read, the parts are simply measured."""
        with suppress(OSError, ValidationError):
            for serial, known in _NOTE.validate_json(self._path.read_bytes()).items():
                self.room.recall(self._store, serial, known)

    def note(self) -> None:
        """Blocks."""
        serials = [part.record.serial for part in self.room.parts]
        with replacing(self._path) as file:
            file.write(_NOTE.dump_json({serial: self.room.known(serial) for serial in serials}))

    async def learn(self, worker: Worker) -> Lesson:
        try:
            return await self.room.learn(worker)
        except BadInput:  # the same parts would be refused again
            self.forget()
            raise

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
