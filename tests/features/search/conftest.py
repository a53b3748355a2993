import pytest

from support.stored import StoredThreads
from threadhost.features.search.index import Index
from threadhost.features.search.words import Query


class Library(StoredThreads):
    """A store with its index, and no host."""

    def __init__(self, folder):
        super().__init__(folder)
        self.index = Index(folder / "search.db")

    def find(self, text):
        self.index.catch_up(self.reader)
        query = Query.parse(text)
        return [self.index.match(query, *hit) for hit in sorted(self.index.find(query).items())]


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path)
    yield library
    library.index.close()
    library.database.close()
