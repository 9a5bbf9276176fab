import pytest

from reguise.engines.catalogue import ENGINES


@pytest.fixture(params=[name for name in ENGINES if name.startswith("voice")])
def engine(request, engine_named):
    return engine_named(request.param)
