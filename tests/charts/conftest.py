from tests.analysis.conftest import scripted, store  # noqa: F401
