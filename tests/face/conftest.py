import pytest

from reguise.engines.catalogue import ENGINES, load_engine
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


@pytest.fixture(params=["face-neural-1", "face-builtin-2", "face-builtin-1"])
def strong(request, use_models):
    """The engines that are fit to guard something, in every version."""
    name, _, version = request.param.rpartition("-")
    use_models(*ENGINES[name].models)
    return load_engine(name, int(version))
