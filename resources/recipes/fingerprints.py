"""Store what the models in REGUISE_MODELS compute for fixed inputs. From the `resources` folder:

python -m recipes.fingerprints
"""

import json

from reguise.models import parameters
from reguise.models.catalogue import MODELS
from reguise.models.fingerprints import fingerprint
from reguise.models.runtime import Network
from reguise_resources import FINGERPRINTS


def main() -> None:
    outputs = {
        model.name: fingerprint(Network(model.path), model.trial_input).round(5).tolist()
        for model in MODELS
        if model.trial_input
    }
    FINGERPRINTS.write_text(json.dumps(outputs) + "\n")
    parameters.record(FINGERPRINTS.name)


if __name__ == "__main__":
    main()
