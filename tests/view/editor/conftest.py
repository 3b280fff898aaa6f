import pytest


@pytest.fixture(autouse=True)
def own_drafts(drafts):
    """The gallery and the editor would offer the user's."""
