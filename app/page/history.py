"""What was said, as the page lists it. It lives in memory, and a tab is told only of changes."""

from threading import Condition
from time import time
from typing import Any

MOST = 5000  # sentences; the oldest then go

Entry = dict[str, Any]


class History:
    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}  # in the order of their last change
        self.version, self.changed = 0, Condition()

    def add(self, **facts: Any) -> int:
        """Gives the entry's number."""
        with self.changed:
            number = self.version + 1
            self.entries[number] = {"number": number, "time": time()}
            self.amend(number, **facts)
            if len(self.entries) > MOST:
                del self.entries[next(iter(self.entries))]
        return number

    def amend(self, number: int, **facts: Any) -> None:
        with self.changed:
            if entry := self.entries.pop(number, None):
                self.version += 1
                self.entries[number] = entry | facts | {"version": self.version}
                self.changed.notify_all()

    def since(self, version: int) -> tuple[int, list[Entry]]:
        """The present version, and the entries that have changed, in the order of their saying."""
        with self.changed:
            news = []
            for entry in reversed(self.entries.values()):
                if entry["version"] <= version:
                    break
                news.append(entry)
            return self.version, sorted(news, key=lambda entry: entry["number"])

    def wait(self, version: int, seconds: float) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.version > version, seconds)
