import platformdirs
import pytest


@pytest.fixture(autouse=True)
def drafts(tmp_path_factory, monkeypatch):
    """Where drafts go, in place of the user's own folder."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: state / "ecosim")
    return state / "ecosim" / "drafts"
