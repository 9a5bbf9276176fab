import pytest

from reguise.models.catalogue import MINIFASNET


@pytest.fixture
def neural(engine_named):
    return engine_named("face-neural")


@pytest.fixture
def guarded(neural, use_models):
    """`face-neural` with its passive check."""
    use_models(MINIFASNET)
    return neural


@pytest.fixture(params=["face-neural", "face-builtin", "face-pixels"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.fixture(params=["face-neural", "face-builtin"])
def strong(request, engine_named):
    """The engines that are fit to guard something."""
    return engine_named(request.param)
